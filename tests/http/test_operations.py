"""Starting the program, and what it tells its operator: health, metrics and logs."""

import json
import re
import shutil
import subprocess
from urllib.parse import urlsplit

import pytest
from harness import ROOT, cube, run_xrayd, wait_until

MANUAL = ROOT / "docs" / "operations.md"


def test_version_and_help(daemon):
    assert run_xrayd("--version").stdout == f"xrayd {daemon.get('/readyz').json()['version']}\n"
    result = run_xrayd("--help")
    assert result.returncode == 0
    assert re.search(r"--port N .*\(default: 8080\)", result.stdout)


def test_the_manual_has_every_setting_with_its_default():
    text = re.sub(r"\n {20,}", " ", run_xrayd("--help").stdout)
    flags = dict(re.findall(r"^  (--[a-z-]+) (?:.*\(default: (\S+)\))?", text, re.M))
    rows = dict(re.findall(r"^\| `(--[a-z-]+)[^`]*` \| `?([^|`]*?)`? ?\|", MANUAL.read_text(), re.M))
    assert len(flags) > 30
    assert rows == flags


@pytest.mark.parametrize(("words", "env"), [(["--prot", 1], {}), ([], {"XRAYD_PROT": "1"})])
def test_an_unknown_setting_is_an_error(words, env):
    result = run_xrayd(*words, env=env)
    assert result.returncode == 2
    assert 'did you mean "port"' in result.stderr


def test_the_sample_settings_work(start_daemon):
    daemon = start_daemon("--config", ROOT / "config" / "xrayd.json", env={"XRAYD_HOST_MEMORY": "1M"})
    assert daemon.metric("xrayd_host_limit_bytes") == 1 << 20


def test_a_taken_port_or_a_bad_directory_stops_the_start(daemon, tmp_path):
    result = run_xrayd("--port", urlsplit(daemon.url).port, "--data-dir", tmp_path)
    assert (result.returncode, "already in use" in result.stderr) == (1, True)
    (tmp_path / "file").touch()
    result = run_xrayd("--port", 0, "--data-dir", tmp_path / "file")
    assert (result.returncode, str(tmp_path / "file") in result.stderr) == (1, True)


def test_without_a_gpu_auto_says_why_and_cuda_refuses(start_daemon, tmp_path):
    hidden = {"CUDA_VISIBLE_DEVICES": "-1"}
    daemon = start_daemon(env=hidden)
    ready = daemon.get("/readyz").expect(200).json()
    assert ready["backend"] == "cpu"
    assert ready["fallback"] in daemon.log
    assert "fallback" not in start_daemon("--backend", "cpu").get("/readyz").json()
    result = run_xrayd("--backend", "cuda", "--port", 0, "--data-dir", tmp_path, env=hidden)
    assert result.returncode == 1
    assert "listening" not in result.stderr


@pytest.fixture
def used_daemon(start_daemon):
    daemon = start_daemon()
    daemon.upload(cube(), name="a")
    for endpoint in ("render?width=8", "render?width=9", "render?width=none", "materials"):
        daemon.ask("a", endpoint)
    wait_until(lambda: daemon.log.count(" request ") == 5)
    return daemon


def test_metrics_count_what_happened(used_daemon):
    for series, value in {
        'xrayd_requests_total{route="upload",status="201"}': 1,
        'xrayd_requests_total{route="render",status="200"}': 2,
        'xrayd_requests_total{route="render",status="400"}': 1,
        'xrayd_request_duration_seconds_count{route="render"}': 3,
        'xrayd_queue_duration_seconds_count{route="render"}': 2,
        'xrayd_trace_duration_seconds_bucket{route="render",le="+Inf"}': 2,
        'xrayd_encode_duration_seconds_count{route="render"}': 2,
        "xrayd_resident_geometries": 1,
    }.items():
        assert used_daemon.metric(series) == value, series
    for name in re.findall(r"^# TYPE (\S+)", used_daemon.get("/metrics").text, re.M):
        assert f"`{name}`" in MANUAL.read_text()


@pytest.mark.skipif(not shutil.which("promtool"), reason="promtool is not installed")
def test_metrics_pass_promtool(used_daemon):
    page = used_daemon.get("/metrics").text
    result = subprocess.run(
        ["promtool", "check", "metrics"], input=page, check=False, capture_output=True, text=True
    )
    assert (result.returncode, result.stdout + result.stderr) == (0, "")


AWKWARD = b'GET /v1/geometries/%0aforged?x="\x1b[2J\xff\\' + b"\xfe" * 3000 + b" HTTP/1.0\r\n\r\n"


def log_of_two_requests(daemon):
    identity = daemon.upload(cube())["id"]
    with daemon.raw(AWKWARD) as connection:
        connection.makefile("rb").read()
    daemon.stop()
    assert all(line.isascii() and line.isprintable() for line in daemon.log.splitlines())
    return identity, daemon.log.splitlines()


def test_the_text_log_has_one_line_a_request(start_daemon):
    identity, lines = log_of_two_requests(start_daemon())
    assert all(re.match(r"\d{4}-\d\d-\d\dT[\d:.]+Z (info|warning) ", line) for line in lines)
    awkward, upload = sorted((line for line in lines if " request " in line), key=lambda line: "POST" in line)
    assert f"client=127.0.0.1 method=POST target=/v1/geometries status=201 received={len(cube())} " in upload
    assert upload.endswith(f"geometry={identity}")
    assert " status=400 " in awkward


def test_the_json_log_is_json(start_daemon):
    identity, lines = log_of_two_requests(start_daemon("--log-format", "json"))
    requests = {event["status"]: event for event in map(json.loads, lines) if event["message"] == "request"}
    assert (requests[201]["method"], requests[201]["geometry"]) == ("POST", identity)
    assert requests[400]["target"].startswith(r'/v1/geometries/%0aforged?x="\x1b[2J\xff')


def test_a_higher_log_level_leaves_requests_out(start_daemon):
    _, lines = log_of_two_requests(start_daemon("--log-level", "error"))
    assert len(lines) == 1
