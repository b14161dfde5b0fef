"""The daemon as a notebook's child, on a cluster, and behind a proxy."""

import gzip
import os
import re
import signal
import subprocess
import sys
import zlib
from urllib.parse import urljoin

import pytest
from harness import PATIENCE, XRAYD, Client, clean_environment, cube, read_reply, run_xrayd

PARENT = """
import os, subprocess, sys, time
child = subprocess.Popen(sys.argv[1:], stdin=subprocess.PIPE)
if os.fork() == 0:  # a worker, which keeps the pipe open
    os.close(1)
time.sleep(1000)
"""


def private_command(tmp_path):
    return [str(XRAYD), "--port=0", "--print-url", "--exit-with-parent", f"--data-dir={tmp_path}"]


def test_it_prints_its_url_and_ends_when_its_input_closes(tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(private_command(tmp_path), **pipes, text=True, env=clean_environment()) as child:
        try:
            Client(child.stdout.readline().strip()).get("/readyz").expect(200)
            child.stdin.close()
            assert child.wait(PATIENCE) == 0
        finally:
            child.kill()


def test_it_ends_when_its_parent_is_killed(tmp_path):
    command = [sys.executable, "-c", PARENT, *private_command(tmp_path)]
    parent = subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env=clean_environment(), start_new_session=True
    )
    try:
        Client(parent.stdout.readline().strip()).get("/readyz").expect(200)
        parent.kill()
        assert parent.communicate(timeout=PATIENCE)[0] == "", "the daemon held this pipe until it ended"
    finally:
        os.killpg(parent.pid, signal.SIGKILL)


@pytest.mark.parametrize("name", ["ROOT", "DIR", "HOME", "PREFIX", "VERSION", "BIN", "LIB", "PATH", "URL"])
def test_the_variables_of_an_environment_module_only_warn(tmp_path, name):
    (tmp_path / "a.gdml").write_text(cube())
    result = run_xrayd("materials", tmp_path / "a.gdml", env={f"XRAYD_{name}": "/opt/xrayd"})
    assert (result.returncode, f"XRAYD_{name} is no setting" in result.stderr) == (0, True)


def test_a_tilde_is_the_home_directory(start_daemon, tmp_path):
    (tmp_path / "a.gdml").write_text(cube())
    daemon = start_daemon("--preload", "a=~/a.gdml", data_dir="~/kept", env={"HOME": str(tmp_path)})
    assert (tmp_path / "kept/names/a").read_text().strip() == daemon.get("/v1/geometries/a").json()["id"]
    assert run_xrayd("--data-dir", "~no-such-user/x").returncode == 2


def test_a_file_system_without_locks_gets_advice(start_faulty):
    with pytest.raises(AssertionError, match="--data-dir on a local disk"):
        start_faulty(switches={"no_flock": ""})


def test_the_man_page_has_every_setting():
    flags = set(re.findall(r"^  (--[a-z-]+) ", run_xrayd("--help").stdout, re.M))
    page = run_xrayd("--help=man").stdout
    assert page.startswith(".TH XRAYD 1")
    assert len(flags) > 30
    assert all(flag.replace("-", r"\-") + " " in page for flag in flags)


def test_the_etag_depends_on_the_card_and_not_on_the_threads(start_faulty):
    def etag(card, threads):
        daemon = start_faulty("--threads", threads, switches={"card": card})
        return daemon.ask(daemon.upload(cube())["id"], "render?width=4").headers["ETag"]

    assert etag(-1, 1) == etag(-1, 2)
    assert etag(0, 1) != etag(1, 1)


def test_the_location_keeps_a_prefix(daemon):
    reply = daemon.post(cube())
    base = "https://hub.example/proxy/8080/v1/geometries"
    assert urljoin(base + "?name=a", reply.headers["Location"]) == f"{base}/{reply.json()['id']}"


def test_a_content_encoding_is_read_or_refused(daemon):
    text = cube().encode()
    daemon.post(gzip.compress(text), {"Content-Encoding": "gzip"}).expect(200, 201)
    daemon.post(text, {"Content-Encoding": "identity"}).expect(200)
    refused = daemon.post(zlib.compress(text), {"Content-Encoding": "deflate"})
    assert "deflate" in refused.problem(415)["detail"]
    assert "gzip" in refused.headers["Accept-Encoding"]
    form = {"Content-Encoding": "gzip", "Content-Type": "multipart/form-data; boundary=b"}
    daemon.post(gzip.compress(b"--b--"), form).problem(415)


def test_a_target_may_be_a_whole_url(daemon):
    with daemon.raw(f"GET {daemon.url}/v1/geometries?limit=1 HTTP/1.1\r\nHost: localhost\r\n\r\n") as socket:
        assert "total" in read_reply(socket).expect(200).json()
