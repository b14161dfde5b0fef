"""The benchmark's case for POST /rays, /grid and /mass."""

import io
import json
from collections.abc import Iterator
from statistics import median

import numpy as np
from case import Row, Setup

FIELD = 3.8  # tesla


def collisions(count: int, curved: bool) -> bytes:
    """Tracks of 1 GeV/c in no order, even in phi and in |eta| < 2.5, from a vertex that is 50 mm long."""
    random = np.random.default_rng(0)
    eta, phi = random.uniform(-2.5, 2.5, count), random.uniform(-np.pi, np.pi, count)
    columns = [*random.normal(0, [0.02, 0.02, 50], (count, 3)).T, np.cos(phi), np.sin(phi), np.sinh(eta)]
    if curved:
        columns += [np.full(count, np.inf), random.choice([-1.0, 1.0], count)]
    file = io.BytesIO()
    np.save(file, np.column_stack(columns).astype(np.float32))
    return file.getvalue()


def requests(scale: float) -> Iterator[tuple[str, str, bytes | None]]:
    many, some = max(1, round(1e6 * scale)), max(1, round(1e5 * scale))
    yield f"{many:,} lines", "rays?", collisions(many, False)
    yield f"{some:,} helices", f"rays?field={FIELD}&", collisions(some, True)
    yield f"{some:,} lines, by material", "rays?by=material&", collisions(some, False)
    yield f"{some:,} lines, segments", "rays?segments=true&", collisions(some, False)
    bins = [max(1, round(side * scale**0.5)) for side in (600, 240)]
    samples = "" if scale >= 1 else "samples=16&"
    yield f"r-z map, {bins[0]} x {bins[1]}", f"grid?quantity=x0&bins={bins[0]},{bins[1]}&{samples}", None
    precision = min(1, 0.001 / scale**0.5)
    yield f"mass to {precision:.2g}", f"mass?precision={precision}&", None


def tracks(setup: Setup) -> Iterator[Row]:
    """Many rays, a grid and the mass of each file"""
    for path in setup.files:
        with setup.client.uploaded(path.read_bytes()) as geometry:
            for name, request, body in requests(setup.scale):
                target = f"/v1/geometries/{geometry.id}/{request}{setup.tracks}".rstrip("?&")
                method = "POST" if body else "GET"
                first = setup.client.request(method, target, body)
                replies = (setup.client.request(method, target, body) for _ in range(setup.runs))
                traces, wholes = zip(*((reply.trace_ms, reply.ms) for reply in replies))
                yield {
                    "file": path.name,
                    "request": name,
                    "trace ms": median(traces),
                    "whole ms": median(wholes),
                    "reply MB": len(first.body) / 1e6,
                    "rays": json.loads(first.body)["rays"] if request.startswith("mass") else None,
                }
