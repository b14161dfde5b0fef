"""Starts real daemons, talks to them, and writes small GDML files."""

from __future__ import annotations

import http.client
import io
import json
import os
import re
import signal
import socket
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"
XRAYD = Path(os.environ.get("XRAYD", ROOT / "build" / "xrayd")).resolve()
PATIENCE = 120  # seconds; only ends a test that hangs


def wait_until(condition, what="a condition"):
    """Polls until condition() is true, and returns its value."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.005)
    return value


def clean_environment(extra=None):
    """This process's environment without the user's xrayd settings."""
    return {key: value for key, value in os.environ.items() if not key.startswith("XRAYD_")} | (extra or {})


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def text(self):
        return self.body.decode()

    def json(self):
        return json.loads(self.body)

    def expect(self, *statuses):
        assert self.status in statuses, f"{self.status}, not {statuses}: {self.body[:600]!r}"
        return self

    def problem(self, status):
        """The document of an error that must have this status."""
        self.expect(status)
        assert self.headers["Content-Type"] == "application/problem+json"
        assert self.json()["status"] == status
        return self.json()


class Client:
    """Makes a connection for each request, so threads may share it. Keywords become query parameters."""

    def __init__(self, url, token=None, tls=None):
        self.url, self.token, self.tls = url, token, tls

    def connect(self):
        address = urlsplit(self.url).netloc
        if self.tls:
            return http.client.HTTPSConnection(address, timeout=PATIENCE, context=self.tls)
        return http.client.HTTPConnection(address, timeout=PATIENCE)

    def request(self, method, target, /, body=None, headers=None, **query):
        if query := {key: value for key, value in query.items() if value is not None}:
            target += ("&" if "?" in target else "?") + urlencode(query)
        authorization = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        connection = self.connect()
        try:
            body = body.encode() if isinstance(body, str) else body
            connection.request(method, target, body, authorization | (headers or {}))
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())
        finally:
            connection.close()

    def get(self, target, /, headers=None, **query):
        return self.request("GET", target, headers=headers, **query)

    def post(self, body, /, headers=None, **query):
        """The reply to an upload, whatever its status."""
        return self.request("POST", "/v1/geometries", body, headers, **query)

    def upload(self, body, /, **query):
        """The description of a geometry that must be accepted."""
        return self.post(body, **query).expect(200, 201).json()

    def delete(self, geometry):
        return self.request("DELETE", f"/v1/geometries/{geometry}")

    def ask(self, geometry, endpoint, /, **query):
        """The reply to a request, whatever its status. `endpoint` may carry a query: "render?view=x"."""
        return self.get(f"/v1/geometries/{geometry}/{endpoint}", **query)

    def image(self, geometry, text="", /, **query):
        """A render that must succeed, as an array. Parameters come as a query string, keywords or both."""
        reply = self.ask(geometry, f"render?{text}" if text else "render", format="npy", **query)
        return np.load(io.BytesIO(reply.expect(200).body))

    def raw(self, text=b""):
        """A socket on which these bytes have been sent, for what http.client would not do."""
        address = urlsplit(self.url)
        connection = socket.create_connection((address.hostname, address.port), PATIENCE)
        connection.sendall(text.encode() if isinstance(text, str) else text)
        return connection

    def wait_for_metric(self, series, value):
        wait_until(lambda: self.metric(series) == value, f"{series} to be {value}")

    def metric(self, series):
        """The value of one line of /metrics, such as 'xrayd_queue_waiting{queue="render"}'; 0 if absent."""
        match = re.search(rf"^{re.escape(series)} (\S+)$", self.get("/metrics").expect(200).text, re.M)
        return float(match[1]) if match else 0.0


class Daemon(Client):
    """A daemon on a free port, and a client of it. Its log and, by default, its data are in `folder`."""

    def __init__(self, folder, *flags, data_dir=None, env=None, program=XRAYD, token=None, tls=None):
        folder.mkdir(parents=True, exist_ok=True)
        self.data_dir = data_dir or folder / "data"
        self.log_path = folder / "log"
        command = [program, "--port", "0", "--data-dir", self.data_dir, *flags]
        with self.log_path.open("wb") as log:
            self.process = subprocess.Popen(
                [str(word) for word in command], stdout=log, stderr=log, env=clean_environment(env)
            )
        try:
            super().__init__(wait_until(self._announced_url, "the daemon to listen"), token, tls)
        except BaseException:
            self.kill()
            raise

    def _announced_url(self):
        running = self.process.poll() is None
        match = re.search(r"listening on (https?://[^\s\"/]+)", self.log)
        assert match or running, f"the daemon exited with {self.process.returncode}:\n{self.log}"
        return match and match[1].replace("0.0.0.0", "127.0.0.1")

    @property
    def log(self):
        return self.log_path.read_text(errors="replace")

    def wait(self):
        """The exit status, for a test that expects the daemon to end."""
        return self.process.wait(PATIENCE)

    def kill(self):
        self.process.kill()
        self.wait()

    def stop(self):
        """Ends it with SIGTERM. Any exit but a clean one fails, so a sanitizer's finding fails the test."""
        if self.process.returncode is None:
            self.process.send_signal(signal.SIGTERM)
            try:
                assert self.wait() == 0, (
                    f"the daemon exited with {self.process.returncode}:\n{self.log[-6000:]}"
                )
            finally:
                self.kill()


class FaultyDaemon(Daemon):
    """One that fails on demand. tests/faults/faults.c lists the switches."""

    PROGRAM = XRAYD.parent / "tests" / "xrayd_faulty"

    def __init__(self, folder, *flags, switches=None, **options):
        self.switches = folder / "faults"
        self.switches.mkdir(parents=True)
        for name, value in (switches or {}).items():
            self.switch_on(name, value)
        super().__init__(folder, *flags, env={"FAULTS": str(self.switches)}, program=self.PROGRAM, **options)

    def switch_on(self, name, value=""):
        (self.switches / "new").write_text(str(value))
        (self.switches / "new").rename(self.switches / name)

    def switch_off(self, name):
        (self.switches / name).unlink(missing_ok=True)

    def stop(self):
        self.switch_off("hold_render")
        self.switch_off("hold_parse")
        super().stop()


def run_xrayd(*words, env=None):
    """Runs the program to its end."""
    command = [str(word) for word in (XRAYD, *words)]
    return subprocess.run(
        command, check=False, capture_output=True, text=True, timeout=PATIENCE, env=clean_environment(env)
    )


def upload_head(length, query="", headers=""):
    """The start of an upload, for Client.raw()."""
    line = f"POST /v1/geometries{query} HTTP/1.1"
    return f"{line}\r\nHost: localhost\r\nContent-Length: {length}\r\n{headers}\r\n"


def read_reply(connection):
    """The next reply on a socket from Client.raw()."""
    response = http.client.HTTPResponse(connection)
    response.begin()
    return Reply(response.status, response.headers, response.read())


def cube_side(client, geometry):
    """Which cube() of water a geometry is, going by a render through its centre."""
    return round(10 * float(client.image(geometry, "window=-1,1,-1,1&width=1&height=1")[0, 0]))


def gdml(solids="", volumes="", daughters="", define="", materials="", world=1000, fill="G4_Galactic"):
    """A file whose world is a cube of side `world` mm. The other arguments are XML for each section."""
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<gdml>
<define>{define}</define>
<materials>{materials}</materials>
<solids><box name="WorldBox" x="{world}" y="{world}" z="{world}"/>{solids}</solids>
<structure>{volumes}
<volume name="World"><materialref ref="{fill}"/><solidref ref="WorldBox"/>{daughters}</volume>
</structure>
<setup name="Default" version="1.0"><world ref="World"/></setup>
</gdml>
"""


def volume(name, solid, material="G4_WATER", daughters=""):
    return (
        f'<volume name="{name}"><materialref ref="{material}"/><solidref ref="{solid}"/>{daughters}</volume>'
    )


def physvol(name, x=0, y=0, z=0):
    return f'<physvol><volumeref ref="{name}"/><position name="at" x="{x}" y="{y}" z="{z}"/></physvol>'


def cube(side=100, material="G4_WATER"):
    """The volume Cube at the centre of an empty world. Through water, a ray sees side / 10 g/cm2."""
    solid = f'<box name="CubeBox" x="{side}" y="{side}" z="{side}"/>'
    return gdml(solid, volume("Cube", "CubeBox", material), physvol("Cube"))
