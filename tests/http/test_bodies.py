"""An endpoint with a body, by the `echo` of tests/faults."""

import subprocess

import pytest
from harness import PATIENCE, Client, FaultyDaemon, clean_environment, cube

ECHO = "/v1/geometries/a/echo"
BODY = bytes(range(256)) * 1000


def test_a_body_reaches_its_endpoint(start_faulty):
    daemon = start_faulty("--max-upload", len(BODY))
    daemon.upload(cube(), name="a")
    reply = daemon.request("POST", ECHO, BODY, {"If-None-Match": "*"}).expect(200)
    assert reply.body == BODY
    assert "ETag" not in reply.headers
    assert "empty" in daemon.request("POST", ECHO, b"").problem(400)["detail"]
    assert "the body is larger" in daemon.request("POST", ECHO, BODY + b"x").problem(413)["detail"]
    daemon.request("POST", "/v1/geometries/b/echo", BODY).problem(404)
    assert daemon.get(ECHO).expect(405).headers["Allow"] == "POST, OPTIONS"
    refusal = daemon.request("POST", "/v1/geometries/a/render", BODY).expect(405)
    assert refusal.headers["Allow"] == "GET, HEAD, OPTIONS"


def test_the_read_only_token_may_send_a_body(start_faulty, tmp_path):
    for token in ("writer", "reader"):
        (tmp_path / token).write_text(token)
    flags = ("--token-file", tmp_path / "writer", "--read-token-file", tmp_path / "reader")
    daemon = start_faulty(*flags, token="writer")
    daemon.upload(cube(), name="a")
    assert Client(daemon.url, "reader").request("POST", ECHO, BODY).expect(200).body == BODY
    Client(daemon.url).request("POST", ECHO + "?typo=1", BODY).problem(401)


@pytest.mark.skipif(not FaultyDaemon.PROGRAM.exists(), reason=f"{FaultyDaemon.PROGRAM} is not built")
def test_the_command_line_takes_a_body(tmp_path):
    (tmp_path / "cube.gdml").write_text(cube())
    (tmp_path / "body").write_bytes(BODY)

    def echo(*words):
        command = [FaultyDaemon.PROGRAM, "echo", "cube.gdml", *words]
        environment = clean_environment({"FAULTS": str(tmp_path)})
        return subprocess.run(
            command,
            cwd=tmp_path,
            env=environment,
            input=BODY,
            capture_output=True,
            timeout=PATIENCE,
            check=False,
        )

    assert echo("--body", "body").stdout == BODY
    assert echo("--body", "-").stdout == BODY
    assert b"needs --body FILE" in echo().stderr
    assert b"would overwrite the body" in echo("--body", "body", "-o", "body").stderr
