"""Errors, retries, progress, proxies and TLS."""

import json
import pickle
import socket
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import xrayd
from harness import Daemon, cube
from xrayd import _transport

BUSY = (503, {"Retry-After": "2", "Content-Type": "application/problem+json"}, b'{"detail": "busy"}')
STORED = (201, {}, json.dumps({"id": "0" * 32, "warnings": []}).encode())


def padded(megabytes):
    return cube().encode() + b" " * (megabytes << 20)


@pytest.fixture
def mock():
    """A server that gives its `replies` in turn, and keeps each request's target and body."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.requests.append((self.path, self.rfile.read(int(self.headers.get("Content-Length", 0)))))
            status, headers, body = server.replies.pop(0)
            self.send_response_only(status)
            for key, value in ({"Content-Length": len(body)} | headers).items():
                self.send_header(key, value)
            self.end_headers()
            self.wfile.write(body)

        do_GET = do_POST

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.replies, server.url = [], [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def naps(monkeypatch):
    """The client's sleeps, which pass on a clock of its own."""

    class Clock(list):
        sleep = list.append

        def monotonic(self):
            return sum(self)

    monkeypatch.setattr(_transport, "time", Clock())
    return _transport.time


def test_an_error_is_the_problem(toy, client, daemon):
    with pytest.raises(xrayd.Error, match='did you mean "quantity"') as caught:
        toy.render(quantiy="x0")
    assert (caught.value.status, caught.value.file, caught.value.line) == (400, None, None)

    text = cube(material="Unobtainium")
    with pytest.raises(xrayd.Error) as caught:
        client.upload(text.encode())
    error, problem = pickle.loads(pickle.dumps(caught.value)), daemon.post(text).problem(422)
    assert (error.status, error.detail, error.file, error.line) == (422, problem["detail"], "upload.gdml", 6)
    assert str(error) == f"upload.gdml:6: {problem['detail']}"


@pytest.mark.parametrize("name", ["absent", "", "..", "a/render"])
def test_no_such_geometry(client, name):
    with pytest.raises(xrayd.Error) as caught:
        client.geometry(name)
    assert caught.value.status == 404


@pytest.mark.parametrize(("token", "megabytes", "status"), [("wrong", 10, 401), ("secret\n", 30, 413)])
def test_a_refusal_arrives_in_the_middle_of_an_upload(daemon, token, megabytes, status):
    with pytest.raises(xrayd.Error) as caught:
        xrayd.connect(daemon.url, token).upload(padded(megabytes))
    assert caught.value.status == status


def test_a_large_upload_shows_progress(daemon, client, capsys):
    client.upload(padded(1))
    xrayd.connect(daemon.url, daemon.token, progress=False).upload(padded(9))
    assert capsys.readouterr().err == ""
    assert client.upload(padded(10)).description["size"] == len(padded(10))
    assert "Uploading: 100%" in capsys.readouterr().err


def test_a_503_is_retried_with_the_whole_body(mock, naps):
    mock.replies += [BUSY, BUSY, STORED]
    assert xrayd.connect(f"{mock.url}/user/proxy/").upload(padded(9), name="a").id == "0" * 32
    assert mock.requests == [("/user/proxy/v1/geometries?name=a", padded(9))] * 3
    assert naps == [2, 2]


def test_retries_end(mock, naps):
    mock.replies += [BUSY] * 4
    with pytest.raises(xrayd.Error, match="busy") as caught:
        xrayd.connect(mock.url, retry_for=5).geometries()
    assert (caught.value.status, naps) == (503, [2, 2])
    with pytest.raises(xrayd.Error, match="busy"):
        xrayd.connect(mock.url).readiness()
    assert naps == [2, 2]


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        ((502, {"Content-Type": "text/html"}, b"<h1>No</h1>"), "502 Bad Gateway"),
        ((200, {"Content-Type": "text/html"}, b"<h1>Log in</h1>"), "text/html, and not JSON"),
        ((200, {"Content-Length": 1000}, b'{"status": "alive"}'), "no answer"),
    ],
)
def test_what_is_not_the_daemons_reply(mock, reply, words):
    mock.replies.append(reply)
    with pytest.raises(xrayd.Error, match=words):
        xrayd.connect(mock.url).health()


def test_nobody_listens():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        with pytest.raises(xrayd.Error, match=r"no answer from .*refused"):
            xrayd.connect(f"127.0.0.1:{unheard.getsockname()[1]}").health()


def test_a_proxy_gets_all_but_loopback(mock, daemon, monkeypatch, tmp_path):
    (tmp_path / "netrc").write_text("default login someone password other")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    for key in ("http_proxy", "HTTP_PROXY", "all_proxy"):
        monkeypatch.setenv(key, mock.url)
    for key in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(key, raising=False)
    for host in ("127.0.0.1", "localhost"):
        xrayd.connect(daemon.url.replace("127.0.0.1", host), daemon.token).geometries()
    with xrayd.start() as private:
        private.upload(cube().encode())
    assert mock.requests == []

    mock.replies.append((200, {}, b"{}"))
    xrayd.connect("http://xrayd.invalid").health()  # a name that only the mock ever sees
    assert mock.requests == [("http://xrayd.invalid/healthz", b"")]


def test_tls(tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*make.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    tls = ssl.create_default_context(cafile=certificate)
    daemon = Daemon(tmp_path, "--tls-cert", certificate, "--tls-key", key, tls=tls)
    try:
        assert xrayd.connect(daemon.url, verify=certificate).health() == {"status": "alive"}
        with pytest.raises(xrayd.Error, match="CERTIFICATE_VERIFY_FAILED"):
            xrayd.connect(daemon.url).health()
    finally:
        daemon.stop()
