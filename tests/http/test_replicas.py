"""Several daemons on one data directory."""

import shutil
import socket
import subprocess
import threading
from urllib.parse import urlsplit

import pytest
from harness import ROOT, Client, cube, cube_side, wait_until

NGINX = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")


@pytest.fixture
def pair(start_daemon):
    first = start_daemon()
    return first, start_daemon(data_dir=first.data_dir)


def test_each_sees_at_once_what_the_other_did(pair):
    first, second = pair
    older = first.upload(cube(100), name="shared")["id"]
    assert cube_side(second, "shared") == 100
    second.post(cube(100)).expect(200)
    first.upload(cube(200), name="shared")
    assert cube_side(second, "shared") == 200
    first.delete(older).expect(204)
    second.ask(older, "render").problem(404)
    second.wait_for_metric("xrayd_resident_geometries", 1)
    second.delete("shared").expect(204)
    assert first.get("/v1/geometries").json()["geometries"] == []


def test_the_same_upload_to_both_is_created_once(pair, background):
    replies = [background(pair[i % 2].post, cube(), name=f"n{i}") for i in range(10)]
    assert sorted(reply.result().status for reply in replies) == [200] * 9 + [201]
    assert pair[0].get("/v1/geometries/n0").json()["names"] == [f"n{i}" for i in range(10)]


@pytest.fixture
def proxy(pair, tmp_path):
    """A client of nginx, which runs deploy/nginx.conf in front of the pair."""
    if not NGINX:
        pytest.skip("nginx is not installed")
    with socket.create_server(("127.0.0.1", 0)) as free:
        client = Client(f"http://127.0.0.1:{free.getsockname()[1]}")
    site = (ROOT / "deploy" / "nginx.conf").read_text()
    for port, server in ((8080, client), (8081, pair[0]), (8082, pair[1])):
        site = site.replace(f"127.0.0.1:{port}", urlsplit(server.url).netloc)
    paths = "".join(
        f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (tmp_path / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; events {}\n"
        f"http {{ access_log off; {paths}\n{site} }}"
    )
    with subprocess.Popen([NGINX, "-p", tmp_path, "-c", "nginx.conf", "-e", "nginx.log"]) as nginx:
        try:
            wait_until((tmp_path / "nginx.pid").exists, "nginx")
            yield client
        finally:
            nginx.terminate()


@pytest.mark.parametrize("how", ["kill", "stop"])
def test_clients_of_nginx_lose_nothing_when_one_daemon_ends(pair, proxy, background, how):
    done, rounds = threading.Event(), []

    def work(worker):
        side = 100 * worker
        while not done.is_set():
            side = side % 900 + 1
            proxy.upload(cube(side), name=f"w{worker}")
            assert cube_side(proxy, f"w{worker}") == side
            rounds.append(worker)
        return side

    def wait_for_rounds(count):
        wait_until(
            lambda: (
                (len(rounds) >= count and len(set(rounds)) == 6) or any(worker.done() for worker in workers)
            )
        )

    workers = [background(work, worker) for worker in range(6)]
    try:
        wait_for_rounds(30)
        assert all(daemon.metric('xrayd_trace_duration_seconds_count{route="render"}') for daemon in pair)
        getattr(pair[0], how)()
        wait_for_rounds(len(rounds) + 30)
    finally:
        done.set()
    assert [worker.result() for worker in workers] == [cube_side(pair[1], f"w{i}") for i in range(6)]
    assert pair[1].get("/v1/geometries").json()["damaged"] == []
