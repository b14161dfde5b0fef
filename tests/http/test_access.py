"""Tokens, other sites' pages, CORS and TLS."""

import shutil
import ssl
import subprocess

import pytest
from harness import Client, cube, cube_side, run_xrayd

WRITER, READER = "w-5f0c1e9a7d", "r-83b2aa41c6"
FRIEND, STRANGER = "https://friend.example", "https://stranger.example"


@pytest.fixture
def token_flags(tmp_path):
    (tmp_path / "token").write_text(WRITER + "\n")
    (tmp_path / "read-token").write_text(READER + "\r\n")
    return "--token-file", tmp_path / "token", "--read-token-file", tmp_path / "read-token"


def statuses(client, headers=None):
    """Of an upload, a list, a render and a delete."""
    return [
        client.post(cube(), headers, name="a").status,
        client.get("/v1/geometries", headers).status,
        client.get("/v1/geometries/a/render?width=4", headers).status,
        client.request("DELETE", "/v1/geometries/a", headers=headers).status,
    ]


def test_each_token_has_its_rights_and_is_never_logged(start_daemon, token_flags):
    daemon = start_daemon(*token_flags, "--log-level", "debug", token=WRITER)
    daemon.upload(cube(), name="a")
    stranger = Client(daemon.url)
    for wrong in (
        "",
        "Bearer",
        "Bearer ",
        f"Basic {WRITER}",
        WRITER,
        f"Bearer {WRITER}x",
        f"Bearer {WRITER[:-1]}",
    ):
        assert statuses(stranger, {"Authorization": wrong}) == [401] * 4, wrong
    refused = stranger.get("/v1/anything", access_token=WRITER)
    assert "Bearer" in refused.problem(401)["detail"]
    assert refused.headers["WWW-Authenticate"].startswith("Bearer")
    stranger.post(b" " * (8 << 20)).problem(401)
    assert statuses(stranger, {"Authorization": f"bearer {READER}"}) == [403, 200, 200, 403]
    assert statuses(daemon, {"Host": "any.example", "Origin": STRANGER}) == [200, 200, 200, 204]
    for target in ("/healthz", "/readyz", "/metrics", "/openapi.yaml", "/"):
        assert WRITER not in stranger.get(target).expect(200).text
    daemon.stop()
    assert WRITER[:-1] not in daemon.log
    assert READER not in daemon.log


@pytest.mark.parametrize("content", [None, "", " \n", "two words", "one\ntwo\n", "a\0b"])
def test_a_bad_token_file_stops_the_start(tmp_path, content):
    if content is not None:
        (tmp_path / "token").write_text(content)
    result = run_xrayd("--port", 0, "--data-dir", tmp_path, "--token-file", tmp_path / "token")
    assert result.returncode == 1
    assert "token file" in result.stderr


def test_beyond_loopback_needs_a_token_or_consent(start_daemon, token_flags, tmp_path):
    result = run_xrayd("--bind", "0.0.0.0", "--port", 0, "--data-dir", tmp_path)
    assert result.returncode == 1
    assert "--allow-unauthenticated" in result.stderr
    start_daemon("--bind", "0.0.0.0", *token_flags).get("/v1/geometries").problem(401)
    start_daemon("--bind", "0.0.0.0", "--allow-unauthenticated").get("/v1/geometries").expect(200)


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": STRANGER},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Host": "rebound.example"},
        {"Host": "rebound.example:8080", "Origin": "http://rebound.example:8080"},
        {"Host": "localhost.rebound.example"},
        {"Host": "127.0.0.1.rebound.example"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "iframe"},
    ],
    ids=str,
)
def test_without_a_token_another_site_is_kept_out(daemon, headers):
    daemon.upload(cube(), name="a")
    assert statuses(daemon, headers) == [403] * 4
    assert (
        "Access-Control-Allow-Origin"
        not in daemon.request("OPTIONS", "/v1/geometries", None, headers).headers
    )
    daemon.get("/healthz", headers).expect(200)


def test_without_a_token_its_own_pages_and_names_work(start_daemon):
    daemon = start_daemon("--allowed-host", "xray.example")
    for host in ("localhost:9", "LOCALHOST", "[::1]:8080", "127.0.0.1", "xray.example:443"):
        assert statuses(daemon, {"Host": host, "Origin": f"http://{host}"}) == [201, 200, 200, 204], host
    link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    daemon.get("/?geometry=a", link).expect(200)
    daemon.post(cube(), link).problem(403)


@pytest.mark.parametrize("with_token", [False, True])
def test_cors_lets_in_the_sites_that_are_named(start_daemon, token_flags, with_token):
    daemon = start_daemon("--cors-origin", FRIEND, *(token_flags if with_token else ()), token=WRITER)
    preflight = (
        Client(daemon.url).request("OPTIONS", "/v1/geometries", headers={"Origin": FRIEND}).expect(204)
    )
    assert preflight.headers["Access-Control-Allow-Origin"] == FRIEND
    assert "Authorization" in preflight.headers["Access-Control-Allow-Headers"]
    daemon.post(cube(), {"Origin": FRIEND}, name="a").expect(201)
    image = daemon.get("/v1/geometries/a/render?width=4", {"Origin": FRIEND}).expect(200)
    assert {"ETag", "X-Xray-Window"} <= set(image.headers["Access-Control-Expose-Headers"].split(", "))
    assert image.headers["Vary"] == "Origin"
    assert "Access-Control-Allow-Origin" not in daemon.get("/v1/geometries", {"Origin": STRANGER}).headers


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is not installed")
def test_tls(start_daemon, tmp_path):
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -days 2"
    extra = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", cert, "-keyout", key]
    subprocess.run(request.split() + extra, check=True, capture_output=True)
    daemon = start_daemon("--tls-cert", cert, "--tls-key", key, tls=ssl.create_default_context(cafile=cert))
    assert daemon.url.startswith("https://")
    assert cube_side(daemon, daemon.upload(cube() + " " * 500000)["id"]) == 100
    with pytest.raises(ConnectionError):
        Client(daemon.url).get("/healthz")
    result = run_xrayd("--port", 0, "--data-dir", tmp_path, "--tls-cert", cert, "--tls-key", cert)
    assert result.returncode == 1
    assert "cannot start TLS" in result.stderr
