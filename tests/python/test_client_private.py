"""The private daemon: who can reach it, and how long it lives."""

import gc
import os
import signal
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
import xrayd
from harness import PATIENCE, Client, cube, wait_until

PRELUDE = f"""
import os, sys, time, xrayd
CUBE = {cube().encode()!r}
def depth(geometry):
    return round(geometry.ray(eta=0).total["density"])
"""


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


@pytest.fixture
def script(tmp_path):
    """Starts Python in a process group of its own, with tmp_path for its temporary files."""
    started = []

    def start(code):
        started.append(
            subprocess.Popen(
                [sys.executable, "-u", "-c", PRELUDE + textwrap.dedent(code)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
                env=os.environ | {"TMPDIR": str(tmp_path)},
                start_new_session=True,
            )
        )
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


def output(process):
    text = process.communicate(timeout=PATIENCE)[0]
    assert process.returncode == 0
    return text.split()


def test_only_its_owner_gets_in(monkeypatch, tmp_path):
    (tmp_path / "token").write_text("shared")
    for key, value in {
        "BIND": "127.0.0.2",
        "READ_TOKEN_FILE": tmp_path / "token",
        "DATA_DIR": tmp_path,
    }.items():
        monkeypatch.setenv(f"XRAYD_{key}", str(value))
    with xrayd.start() as client, xrayd.start() as other:
        assert client.url.startswith("http://127.0.0.1:")
        for token in (None, "shared", other.token):
            Client(client.url, token).get("/v1/geometries").problem(401)
        Client(client.url, client.token).get("/v1/geometries").expect(200)

        command, environment = (
            Path(f"/proc/{client.pid}/{name}").read_text() for name in ("cmdline", "environ")
        )
        assert client.token not in command + environment + repr(client)
        folder = Path(command.split("\0")[-2]).parent
        assert (folder.stat().st_mode & 0o777, os.listdir(folder)) == (0o700, ["data"])
    assert os.listdir(tmp_path) == ["token"] and not folder.exists()


def test_settings(monkeypatch):
    monkeypatch.setenv("XRAYD_MAX_PIXELS", "100")
    with xrayd.start(backend="cpu", threads=1) as client:
        assert client.readiness()["device"].startswith("1 thread")
        with pytest.raises(xrayd.Error, match="100"):
            client.upload(cube().encode()).render(width=11, height=10)
    with pytest.raises(xrayd.Error, match=r"could not start.*cuda\|cpu"):
        xrayd.start(backend="abacus")
    with pytest.raises(TypeError, match="no setting bind"):
        xrayd.start(bind="127.0.0.2")


def test_it_lives_as_long_as_its_geometries():
    geometry = xrayd.start().upload(cube().encode())
    pid = geometry.client.pid
    gc.collect()
    assert geometry.describe()["volumes"] == 2
    del geometry
    gc.collect()
    assert not is_running(pid)


def test_open_replaces_a_daemon_that_died():
    old = xrayd.open(cube().encode())
    assert xrayd.open(cube(50).encode()).client is old.client
    os.kill(old.client.pid, signal.SIGKILL)
    wait_until(lambda: not old.client._daemon.is_running(), "the daemon to end")
    with pytest.raises(xrayd.Error, match="has ended"):
        old.describe()
    assert xrayd.open(cube().encode()).describe()["volumes"] == 2


@pytest.mark.parametrize(
    "end",
    [
        "sys.exit()",
        "os._exit(0)",
        "os.kill(os.getpid(), 9)",
        "os.killpg(0, 9)",
        "os.execvp('cat', ['cat'])",
        "os.fork() and os.kill(os.getpid(), 9); sys.stdin.read()",  # the child keeps the daemon's pipes open
    ],
)
def test_it_ends_with_its_parent_and_leaves_nothing(script, tmp_path, end):
    process = script(f"print(xrayd.open(CUBE).client.pid); input(); {end}")
    pid = int(process.stdout.readline())
    assert is_running(pid) and os.listdir(tmp_path)
    print(file=process.stdin, flush=True)
    wait_until(lambda: not is_running(pid), "the daemon to end")
    wait_until(lambda: not os.listdir(tmp_path), "its folder to go")


def test_threads_share_one_that_outlives_them(script):
    code = """
        from concurrent.futures import ThreadPoolExecutor
        with ThreadPoolExecutor(8) as pool:
            opened = list(pool.map(xrayd.open, [CUBE] * 8))
        time.sleep(0.5)
        print(len({geometry.client.pid for geometry in opened}), depth(opened[0]))
    """
    assert output(script(code)) == ["1", "5"]


def test_forked_processes_use_it_and_do_not_end_it(script):
    code = """
        import multiprocessing
        geometry = xrayd.open(CUBE)
        if os.fork() == 0:
            print(depth(geometry), xrayd.open(CUBE).client.pid == geometry.client.pid)
            sys.exit()
        os.wait()
        with multiprocessing.get_context("fork").Pool(3) as pool:
            print(set(pool.map(depth, [geometry] * 30)))
        print(depth(geometry))
    """
    assert output(script(code)) == ["5", "True", "{5}", "5"]


def test_ctrl_c_stops_the_request_and_not_the_daemon(script):
    process = script("""
        import signal
        signal.signal(signal.SIGINT, signal.default_int_handler)
        detector = xrayd.open(xrayd.EXAMPLE)
        print(detector.client.url)
        try:
            detector.render(width=4096, samples=16)
        except KeyboardInterrupt:
            input()
            print(len(detector.materials()) > 0)
    """)
    watcher, active = Client(process.stdout.readline().strip()), 'xrayd_queue_active{queue="render"}'
    watcher.wait_for_metric(active, 1)
    os.killpg(process.pid, signal.SIGINT)
    watcher.wait_for_metric(active, 0)
    print(file=process.stdin, flush=True)
    assert output(process) == ["True"]
