"""Times small requests beside large ones, and beside many stored geometries. Give it a daemon of its own.

    python3 tests/benchmark/fairness.py http://127.0.0.1:8080 [LARGE_GEOMETRY]

Each row has the median and the worst time of a small render (a cube, 256 pixels a side), a ray and a small
upload. `stop` runs from hanging up on the large requests until the daemon has none at work.
"""

import argparse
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
from pathlib import Path
from statistics import median

import scenes
from client import Client, Refused

EXAMPLE = Path(__file__).resolve().parents[2] / "api" / "examples" / "detector.gdml"
GEOMETRIES = "/v1/geometries"
LARGE_REQUESTS = {
    "renders": "render?width=8192&height=8192&samples=16",
    "budgets": "budget?rays=1e9",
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


def print_row(label: str, times: dict[str, list[float]], note: str = "") -> None:
    cells = (f"{name} {median(ms):.1f} ({max(ms):.1f})" for name, ms in times.items())
    print(f"{label:32}", *cells, note, sep="   ", flush=True)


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


def time_beside(
    client: Client, cube: str, runs: int, label: str, count: int, request: Callable[[Client], object]
) -> None:
    with kept_busy(client, count, request):
        time.sleep(1)
        times, active = time_small_work(client, cube, runs), at_work(client)
        start = time.perf_counter()
    while at_work(client):
        time.sleep(0.005)
    stop_ms = 1e3 * (time.perf_counter() - start)
    print_row(f"beside {count} {label}", times, f"at work {active}   stop {stop_ms:.0f}")


def time_fairness(client: Client, large_file: Path, runs: int, triangles: int) -> None:
    cube, large = upload(client, new_cube())[0], upload(client, large_file.read_bytes())[0]
    print_row("alone", time_small_work(client, cube, runs))
    for label, query in LARGE_REQUESTS.items():
        time_beside(client, cube, runs, label, 20, methodcaller("send", "GET", f"{large}/{query}"))
    mesh = scenes.mesh(triangles)

    def upload_mesh(other: Client) -> None:
        other.send("POST", GEOMETRIES, mesh + f"<!-- {next(serial_numbers)} -->".encode())

    time_beside(client, cube, runs, f"uploads of {len(mesh) >> 20} MiB", 2, upload_mesh)


def time_store(client: Client, most: int, runs: int) -> None:
    paths: list[str] = []
    for count in (100, most):
        paths += [upload(client, new_cube(), f"?name=stored-{i}")[0] for i in range(len(paths), count)]
        times: dict[str, list[float]] = {"describe": [], "upload": [], "delete": [], "page of 100": []}
        for _ in range(runs):
            path, ms = upload(client, new_cube(), "?name=timed")
            times["upload"].append(ms)
            times["describe"].append(client.request("GET", path).ms)
            times["delete"].append(client.request("DELETE", path).ms)
            with suppress(Refused):  # by a release without pages
                times["page of 100"].append(client.request("GET", f"{GEOMETRIES}?limit=100").ms)
        print_row(f"with {count:,} stored", {name: ms for name, ms in times.items() if ms})


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("url")
    add("file", nargs="?", type=Path, default=EXAMPLE, help="what the large requests are about")
    add("--case", choices=("fairness", "store"), help="default: both")
    add("--runs", type=int, default=20, help="timed requests for each figure (default: 20)")
    add("--triangles", type=int, default=2_000_000, help="of the large uploads (default: 2,000,000)")
    add("--stored", type=int, default=10_000, help="geometries to store (default: 10,000)")
    add("--token-file", type=Path)
    options = parser.parse_args()
    client = Client(options.url, options.token_file and options.token_file.read_text().strip())
    print("In ms: median (worst)")
    if options.case != "store":
        time_fairness(client, options.file, options.runs, options.triangles)
    if options.case != "fairness":
        time_store(client, options.stored, options.runs)


if __name__ == "__main__":
    main()
