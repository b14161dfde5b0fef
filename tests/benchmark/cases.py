"""What the benchmark measures. Each case yields the rows of one table."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median
from urllib.parse import urlsplit

import geant4
import numpy as np
import scenes
from case import Row, Setup
from client import Geometry, render_path, square
from fairness import fairness, store
from tracks import tracks

GEANT4_SIZE = 96  # pixels a side; its time is scaled up by the number of rays


def load_columns(geometry: Geometry) -> Row:
    return {
        "placements": geometry.placements,
        "load ms": geometry.load_ms,
        "host peak MB": geometry.peak_mb,
        "device MB": geometry.device_mb,
    }


def geant4_columns(setup: Setup, path: Path, geometry: Geometry, view: str, trace_ms: float) -> Row:
    if not setup.geant4:
        return {}
    query = f"{view}&{square(GEANT4_SIZE)}"
    ours = setup.client.render(geometry, f"{query}&format=f32")
    try:
        theirs = geant4.trace(setup.geant4, path, f"{query}&window={ours.headers['X-Xray-Window']}")
    except geant4.Failed as error:
        print(f"Geant4 failed on {path.name}: {error}", file=sys.stderr)
        return {}
    scaled_ms = theirs.trace_ms * (setup.size / GEANT4_SIZE) ** 2
    alike = np.isclose(np.frombuffer(ours.body, "<f4"), theirs.density.ravel(), rtol=1e-3, atol=1e-12)
    return {
        "Geant4 load ms": theirs.load_ms,
        "Geant4 trace ms": scaled_ms,
        "Geant4 cores": scaled_ms / trace_ms,
        "% within 1e-3": 100 * float(alike.mean()),
    }


def views(setup: Setup) -> Iterator[Row]:
    """Each file in each view"""
    for path in setup.files:
        with setup.client.uploaded(path.read_bytes()) as geometry:
            for view in setup.views:
                query = f"{view}&{square(setup.size)}"
                floats = setup.client.time_render(geometry, f"{query}&format=f32", setup.runs)
                picture = setup.client.time_render(geometry, query, setup.runs)
                yield {
                    "file": path.name,
                    "view": view,
                    **load_columns(geometry),
                    "trace ms": floats.trace_ms,
                    "f32 ms": floats.whole_ms,
                    "png ms": picture.whole_ms,
                    **geant4_columns(setup, path, geometry, view, floats.trace_ms),
                }


def pixels(setup: Setup) -> Iterator[Row]:
    """More pixels: the first file in the first view"""
    with setup.client.uploaded(setup.files[0].read_bytes()) as geometry:
        for halvings in range(4, -1, -1):
            size = setup.largest >> halvings
            runs = setup.runs if halvings > 1 else 1
            query = f"{setup.views[0]}&{square(size)}"
            picture = setup.client.time_render(geometry, query, runs)
            floats = setup.client.time_render(geometry, f"{query}&format=f32", runs)
            yield {
                "size": size,
                "trace ms": picture.trace_ms,
                "png ms": picture.whole_ms,
                "f32 ms": floats.whole_ms,
                "trace ns/pixel": 1e6 * picture.trace_ms / size**2,
            }


def budget(setup: Setup) -> Iterator[Row]:
    """The first file's material budget in 100 bins, as JSON"""
    rays = max(1000, round(1e6 * setup.scale))
    with setup.client.uploaded(setup.files[0].read_bytes()) as geometry:
        path = f"/v1/geometries/{geometry.id}/budget?{setup.budget}&bins=100&rays={rays}"
        times = setup.client.time_get(path, setup.runs)
        yield {"rays": rays, "trace ms": times.trace_ms, "whole ms": times.whole_ms}


def generated_columns(setup: Setup, data: bytes) -> Row:
    with setup.client.uploaded(data) as geometry:
        query = f"{scenes.VIEW}&{square(setup.size)}&format=f32"
        times = setup.client.time_render(geometry, query, setup.runs)
        return {**load_columns(geometry), "trace ms": times.trace_ms}


def placements(setup: Setup) -> Iterator[Row]:
    """Ten times the placements, in one mother and by nesting"""
    for count in (3_000, 30_000, 300_000):
        yield {"tree": "flat", **generated_columns(setup, scenes.flat(max(1, round(count * setup.scale))))}
    for levels in (4, 5, 6, 7):
        yield {"tree": "nested", **generated_columns(setup, scenes.nested(levels))}


def mesh(setup: Setup) -> Iterator[Row]:
    """One mesh"""
    for count in (100_000, 1_000_000):
        triangles = max(50, round(count * setup.scale))
        yield {"triangles": triangles, **generated_columns(setup, scenes.mesh(triangles))}


def queueing(setup: Setup) -> Iterator[Row]:
    """A 64 x 64 PNG of the first file alone, behind a huge render, and after that one's client has left"""

    def time_small(geometry: Geometry, when: str) -> Row:
        times = [setup.client.render(geometry, f"{setup.views[0]}&{square(64)}").ms for _ in range(15)]
        return {"when": when, "median ms": median(times), "worst ms": max(times)}

    with setup.client.uploaded(setup.files[0].read_bytes()) as geometry:
        yield time_small(geometry, "alone")
        other = setup.client.another()
        other.send("GET", render_path(geometry, f"{setup.views[0]}&{square(setup.largest)}&samples=8"))
        time.sleep(0.1)
        yield time_small(geometry, "behind")
        other.connection.close()
        time.sleep(0.3)
        yield time_small(geometry, "after")


def throughput(setup: Setup) -> Iterator[Row]:
    """256 x 256 PNGs of the first file, over keep-alive connections"""
    address = urlsplit(setup.client.url)
    if address.scheme != "http":
        print("The load client speaks plain HTTP only.", file=sys.stderr)
        return
    with (
        tempfile.TemporaryDirectory() as folder,
        setup.client.uploaded(setup.files[0].read_bytes()) as geometry,
    ):
        program = setup.load_client or f"{folder}/load_client"
        if not setup.load_client:
            source = Path(__file__).with_name("load_client.c")
            subprocess.run(["cc", "-O2", "-D_GNU_SOURCE", "-pthread", str(source), "-o", program], check=True)
        lines = [f"GET {render_path(geometry, square(256))} HTTP/1.1", f"Host: {address.netloc}"]
        lines += [f"Authorization: Bearer {setup.client.token}"] if setup.client.token else []
        request = "\r\n".join([*lines, "", ""]).encode()
        for clients in (1, 16):
            target = [str(address.hostname), str(address.port or 80)]
            command = [program, *target, str(clients), str(max(0.2, 3 * setup.scale))]
            done = subprocess.run(command, input=request, stdout=subprocess.PIPE, check=True)
            yield {"clients": clients, **json.loads(done.stdout)}


CASES: dict[str, Callable[[Setup], Iterator[Row]]] = {
    case.__name__: case
    for case in (views, pixels, budget, tracks, placements, mesh, queueing, fairness, throughput, store)
}
