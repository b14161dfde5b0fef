"""The files of deploy/, checked by the tools that read them. conda-forge has those that Debian lacks."""

import json
import shutil
import socket
import subprocess
from contextlib import ExitStack

import pytest
from harness import ROOT, XRAYD, Daemon, wait_until

DEPLOY = ROOT / "deploy"


def needs(*tools):
    missing = [tool for tool in tools if not shutil.which(tool)]
    return pytest.mark.skipif(bool(missing), reason=f"not installed: {', '.join(missing)}")


def run(*words, check=True):
    result = subprocess.run([str(word) for word in words], check=False, capture_output=True, text=True)
    assert not check or result.returncode == 0, result.stdout + result.stderr
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@needs("systemd-analyze")
def test_the_systemd_unit_is_valid_and_hardened(tmp_path):
    unit = tmp_path / "xrayd.service"
    unit.write_text((DEPLOY / "xrayd.service").read_text().replace("ExecStart=xrayd", f"ExecStart={XRAYD}"))
    assert "xrayd" not in run("systemd-analyze", "verify", "--man=no", unit).stderr
    run("systemd-analyze", "security", "--offline=true", "--threshold=20", unit)  # an exposure of 2.0 in 10


@needs("docker-compose")
def test_compose_reserves_a_gpu_unless_told_not_to():
    def service(*files):
        flags = [word for file in files for word in ("-f", DEPLOY / file)]
        return json.loads(run("docker-compose", *flags, "config", "--format", "json").stdout)["services"][
            "xrayd"
        ]

    [device] = service("compose.yaml")["deploy"]["resources"]["reservations"]["devices"]
    assert (device["driver"], device["capabilities"]) == ("nvidia", ["gpu"])
    assert "deploy" not in service("compose.yaml", "compose.cpu.yaml")


@pytest.fixture
def kubectl(tmp_path):
    """Runs kubectl against a control plane of the test's own, on loopback and without nodes."""
    store, peer, api = (f"127.0.0.1:{free_port()}" for _ in range(3))
    key, config = tmp_path / "accounts.key", tmp_path / "kubeconfig"
    run("openssl", "genrsa", "-out", key, 2048)
    (tmp_path / "tokens").write_text("test,admin,admin,system:masters\n")
    cluster = {"server": f"https://{api}", "certificate-authority": str(tmp_path / "apiserver.crt")}
    settings = {
        "clusters": [{"name": "test", "cluster": cluster}],
        "users": [{"name": "test", "user": {"token": "test"}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        "current-context": "test",
    }
    config.write_text(json.dumps(settings))

    def call(*words, check=True):
        return run("kubectl", "--kubeconfig", config, "--cache-dir", tmp_path / "cache", *words, check=check)

    with ExitStack() as stack:

        def start(command):
            log = stack.enter_context((tmp_path / f"{command.split()[0]}.log").open("w"))
            process = stack.enter_context(
                subprocess.Popen(command.split(), cwd=tmp_path, stdout=log, stderr=log)
            )
            stack.callback(process.kill)

        start(
            f"etcd --unsafe-no-fsync --listen-client-urls http://{store} "
            f"--advertise-client-urls http://{store} --listen-peer-urls http://{peer}"
        )
        start(
            f"kube-apiserver --etcd-servers http://{store} --cert-dir . --token-auth-file tokens "
            f"--bind-address 127.0.0.1 --advertise-address 127.0.0.1 --secure-port {api.split(':')[1]} "
            f"--service-account-key-file {key.name} --service-account-signing-key-file {key.name} "
            "--service-account-issuer test --service-cluster-ip-range 10.0.0.0/24 "
            "--endpoint-reconciler-type none"
        )
        wait_until((tmp_path / "apiserver.crt").exists, "the API server's certificate")
        wait_until(lambda: call("get", "--raw", "/readyz", check=False).returncode == 0, "the API server")
        start(f"kube-controller-manager --kubeconfig {config.name} --leader-elect=false --secure-port 0")
        yield call


@needs("etcd", "kube-apiserver", "kube-controller-manager", "kubectl", "openssl")
def test_kubernetes_admits_the_pods_and_rolls_without_a_spare_gpu(kubectl, tmp_path):
    def items(kind):
        return json.loads(kubectl("get", kind, "-o", "json").stdout)["items"]

    def pods(image):
        return [pod for pod in items("pods") if pod["spec"]["containers"][0]["image"] == image]

    kubectl("label", "namespace", "default", "pod-security.kubernetes.io/enforce=restricted")
    kubectl("create", "quota", "gpus", "--hard", "requests.nvidia.com/gpu=2")
    kubectl("apply", "--validate=strict", "--warnings-as-errors", "-k", DEPLOY / "kubernetes")
    container = items("deployments")[0]["spec"]["template"]["spec"]["containers"][0]
    wait_until(lambda: len(pods(container["image"])) == 2, "two pods")
    wait_until(
        lambda: items("poddisruptionbudgets")[0]["status"]["expectedPods"] == 2, "the budget to see them"
    )

    # There is no kubelet to say that a pod is ready, so the test does.
    def mark_ready(image):
        ready = {"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}}
        found = pods(image)
        for pod in found:
            kubectl("patch", "pod", pod["metadata"]["name"], "--subresource=status", "-p", json.dumps(ready))
        return len(found)

    mark_ready(container["image"])
    kubectl("set", "image", "deployment/xrayd", "xrayd=xrayd:next")
    wait_until(lambda: pods("xrayd:next"), "the first new pod")
    assert len(pods(container["image"])) == 1
    wait_until(lambda: mark_ready("xrayd:next") == 2, "the rollout")

    # The daemon takes the pods' settings, and answers their probes.
    [settings] = [each["data"] for each in items("configmaps") if "xrayd" in each["metadata"]["name"]]
    (tmp_path / "token").write_text("secret")
    flags = ("--backend", "cpu", "--token-file", tmp_path / "token", "--drain-delay", 0)
    daemon = Daemon(tmp_path, *flags, env=settings)
    try:
        for probe in ("startupProbe", "readinessProbe", "livenessProbe"):
            daemon.get(container[probe]["httpGet"]["path"]).expect(200)
    finally:
        daemon.stop()
