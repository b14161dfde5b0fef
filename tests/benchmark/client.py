"""The few requests that the benchmark makes of a running daemon, timed."""

import http.client
import json
import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from statistics import median
from urllib.parse import urlsplit


class Refused(Exception):
    """The daemon answered with an error."""


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes
    ms: float

    @property
    def trace_ms(self) -> float:
        timing = ",".join(self.headers.get_all("Server-Timing", []))
        return float(re.findall(r"\btrace;[^,]*dur=([0-9.eE+-]+)", timing)[0])


@dataclass
class Geometry:
    id: str
    placements: int
    device_mb: float
    # Both are None if the daemon had the geometry already.
    load_ms: float | None  # from the upload to a first image
    peak_mb: float | None  # host memory beyond what the daemon held before


@dataclass
class Times:
    """Medians: the daemon's own tracing time, and the whole request as the client sees it."""

    trace_ms: float
    whole_ms: float


class Client:
    """One keep-alive connection. Not for two threads at once: see another()."""

    def __init__(self, url: str, token: str | None) -> None:
        self.url, self.token = url, token
        address = urlsplit(url)
        kind = http.client.HTTPSConnection if address.scheme == "https" else http.client.HTTPConnection
        self.connection = kind(address.netloc, timeout=600)

    def another(self) -> "Client":
        return Client(self.url, self.token)

    def send(self, method: str, path: str, body: bytes | None = None) -> None:
        headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        self.connection.request(method, path, body, headers)

    def request(self, method: str, path: str, body: bytes | None = None) -> Reply:
        try:
            return self._exchange(method, path, body)
        except ConnectionError:  # the daemon closes connections that lie idle
            self.connection.close()
            return self._exchange(method, path, body)

    def _exchange(self, method: str, path: str, body: bytes | None) -> Reply:
        start = time.perf_counter()
        self.send(method, path, body)
        response = self.connection.getresponse()
        data = response.read()
        if response.status >= 300:
            raise Refused(f"{method} {path}: {response.status} {data[:400].decode(errors='replace')}")
        return Reply(response.status, response.headers, data, 1e3 * (time.perf_counter() - start))

    def render(self, geometry: Geometry, query: str) -> Reply:
        return self.request("GET", render_path(geometry, query))

    def time_render(self, geometry: Geometry, query: str, runs: int) -> Times:
        return self.time_get(render_path(geometry, query), runs)

    def time_get(self, path: str, runs: int) -> Times:
        """The daemon keeps no results, so a repeated request is traced again. The first is not counted."""
        replies = (self.request("GET", path) for _ in range(runs + 1))
        traces, wholes = zip(*((reply.trace_ms, reply.ms) for reply in replies))
        return Times(median(traces[1:]), median(wholes[1:]))

    def host_mb(self) -> float:
        metrics = self.request("GET", "/metrics").body.decode()
        return float(re.findall(r"^process_resident_memory_bytes (\S+)", metrics, re.M)[0]) / 1e6

    @contextmanager
    def watching_memory(self) -> Iterator[list[float]]:
        """Yields a list that gains a reading of the daemon's memory every 10 ms."""
        watcher, done = self.another(), threading.Event()
        readings = [watcher.host_mb()]

        def watch() -> None:
            while not done.wait(0.01):
                readings.append(watcher.host_mb())

        thread = threading.Thread(target=watch)
        thread.start()
        try:
            yield readings
        finally:
            done.set()
            thread.join()
            watcher.connection.close()

    @contextmanager
    def uploaded(self, data: bytes) -> Iterator[Geometry]:
        """Deletes the geometry afterwards, unless the daemon had it before."""
        with self.watching_memory() as readings:
            reply = self.request("POST", "/v1/geometries", data)
        facts = json.loads(reply.body)
        geometry = Geometry(facts["id"], int(facts["placements"]), facts["device_bytes"] / 1e6, None, None)
        if reply.status != 201:
            yield geometry
            return
        try:
            geometry.load_ms = reply.ms + self.render(geometry, "width=8&height=8").ms
            geometry.peak_mb = max(readings) - readings[0]
            yield geometry
        finally:
            self.request("DELETE", f"/v1/geometries/{geometry.id}")


def render_path(geometry: Geometry, query: str) -> str:
    return f"/v1/geometries/{geometry.id}/render?{query}"


def square(size: int) -> str:
    return f"width={size}&height={size}"
