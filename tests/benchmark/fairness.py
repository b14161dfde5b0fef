"""The benchmark's cases for small requests beside large ones, and beside many stored geometries."""

import itertools
import json
import re
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http.client import HTTPException
from operator import methodcaller
from statistics import median

import scenes
from case import Row, Setup
from client import Client

GEOMETRIES = "/v1/geometries"
LARGE_REQUESTS = {
    "renders": "render?width=8192&height=8192&samples=16",
    "budgets": "budget?rays=1e9",
    "grids": "grid?axes=x,y,z&bins=400,400,400&samples=16",
    "masses": "mass?precision=0.00001",
    "overlap searches": "overlaps?samples=1000000",
}
serial_numbers = itertools.count(time.time_ns())


def new_cube() -> bytes:
    """A small geometry that the daemon has not seen."""
    return (
        f'<gdml><!-- {next(serial_numbers)} --><solids><box name="b" x="100" y="100" z="100"/></solids>'
        '<structure><volume name="v"><materialref ref="G4_WATER"/><solidref ref="b"/></volume></structure>'
        '<setup name="Default" version="1"><world ref="v"/></setup></gdml>'
    ).encode()


def upload(client: Client, data: bytes, query: str = "") -> tuple[str, float]:
    """The new geometry's path, and the time taken."""
    reply = client.request("POST", GEOMETRIES + query, data)
    return f"{GEOMETRIES}/{json.loads(reply.body)['id']}", reply.ms


def at_work(client: Client) -> int:
    metrics = client.request("GET", "/metrics").body.decode()
    return sum(map(int, re.findall(r"^xrayd_queue_active\S+ (\d+)", metrics, re.M)))


def columns(times: dict[str, list[float]]) -> Row:
    row: Row = {}
    for name, ms in times.items():
        row |= {f"{name} ms": median(ms), f"worst {name} ms": max(ms)}
    return row


def time_small_work(client: Client, cube: str, runs: int) -> dict[str, list[float]]:
    times: dict[str, list[float]] = {"render": [], "ray": [], "upload": []}
    for _ in range(runs):
        times["render"].append(client.request("GET", f"{cube}/render?width=256").ms)
        times["ray"].append(client.request("GET", f"{cube}/ray?origin=0,0,0&direction=0,0,1").ms)
        path, ms = upload(client, new_cube())
        times["upload"].append(ms)
        client.request("DELETE", path)
        time.sleep(0.05)
    return times


@contextmanager
def kept_busy(client: Client, count: int, request: Callable[[Client], object]) -> Iterator[None]:
    """So many clients repeat the request until the end of the block, and then hang up."""
    done, others = threading.Event(), [client.another() for _ in range(count)]

    def repeat(other: Client) -> None:
        while not done.is_set():
            with suppress(OSError, HTTPException):
                request(other)
                if other.connection.getresponse().status >= 400:
                    done.wait(1)
            other.connection.close()

    threads = [threading.Thread(target=repeat, args=(other,), daemon=True) for other in others]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        done.set()
        for other, thread in zip(others, threads):
            while thread.is_alive():
                with suppress(OSError, AttributeError):
                    other.connection.sock.shutdown(socket.SHUT_RDWR)
                thread.join(0.01)


def time_beside(setup: Setup, cube: str, count: int, request: Callable[[Client], object]) -> Row:
    with kept_busy(setup.client, count, request):
        time.sleep(min(1, 10 * setup.scale))
        times, active = time_small_work(setup.client, cube, 4 * setup.runs), at_work(setup.client)
        start = time.perf_counter()
    while at_work(setup.client):
        time.sleep(0.005)
    return {**columns(times), "at work": active, "stop ms": 1e3 * (time.perf_counter() - start)}


def stored(client: Client) -> set[str]:
    return {geometry["id"] for geometry in json.loads(client.request("GET", GEOMETRIES).body)["geometries"]}


@contextmanager
def tidied(client: Client) -> Iterator[None]:
    """Deletes what the block has stored."""
    before = stored(client)
    try:
        yield
    finally:
        for identity in stored(client) - before:
            client.request("DELETE", f"{GEOMETRIES}/{identity}")


def fairness(setup: Setup) -> Iterator[Row]:
    """A cube's 256 x 256 PNG, ray and upload beside large work on the first file; `stop` follows a hang-up"""
    client = setup.client
    mesh = scenes.mesh(max(50, round(2e6 * setup.scale)))

    def upload_mesh(other: Client) -> None:
        other.send("POST", GEOMETRIES, mesh + f"<!-- {next(serial_numbers)} -->".encode())

    with tidied(client):
        cube, large = upload(client, new_cube())[0], upload(client, setup.files[0].read_bytes())[0]
        yield {"beside": "nothing", **columns(time_small_work(client, cube, 4 * setup.runs))}
        for label, query in LARGE_REQUESTS.items():
            request = methodcaller("send", "GET", f"{large}/{query}")
            yield {"beside": f"20 {label}", **time_beside(setup, cube, 20, request)}
        yield {"beside": f"2 uploads of {len(mesh) >> 20} MiB", **time_beside(setup, cube, 2, upload_mesh)}


def store(setup: Setup) -> Iterator[Row]:
    """Requests about one geometry among many"""
    client, count = setup.client, 0
    with tidied(client):
        for wanted in (max(1, round(full * setup.scale)) for full in (100, 10_000)):
            for i in range(count, wanted):
                upload(client, new_cube(), f"?name=benchmark-{i}")
            count = wanted
            times: dict[str, list[float]] = {"describe": [], "upload": [], "delete": [], "page of 100": []}
            for _ in range(4 * setup.runs):
                path, ms = upload(client, new_cube(), "?name=benchmark")
                times["upload"].append(ms)
                times["describe"].append(client.request("GET", path).ms)
                times["delete"].append(client.request("DELETE", path).ms)
                times["page of 100"].append(client.request("GET", f"{GEOMETRIES}?limit=100").ms)
            yield {"stored": count, **columns(times)}
