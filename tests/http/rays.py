"""Makes rows for POST /rays, and sends them."""

import io
import json

import numpy as np

TURN = 0.299792458e-3  # radians a mm, for 1 T and 1 e/(GeV/c)


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def send(geometry, body, **query):
    body = npy(body) if isinstance(body, np.ndarray) else body
    body = json.dumps(body) if isinstance(body, list) else body
    return geometry.daemon.request("POST", f"/v1/geometries/{geometry.id}/rays", body, **query)


def trace(geometry, rows, **query):
    return np.load(io.BytesIO(send(geometry, rows, **query).expect(200).body))


def scattered(count, spread=30, seed=1):
    random = np.random.default_rng(seed)
    return np.hstack([random.normal(0, spread, (count, 3)), random.normal(0, 1, (count, 3))])


def with_charge(rows, length, charge):
    return np.column_stack([rows, np.broadcast_to(length, len(rows)), np.broadcast_to(charge, len(rows))])


def helix_points(row, field, arcs):
    d, angle = row[3:6] / np.linalg.norm(row[3:6]), -TURN * field * row[7] * arcs
    across = (d[0] + 1j * d[1]) * arcs * np.sinc(angle / 2 / np.pi) * np.exp(0.5j * angle)
    return row[:3] + np.column_stack([across.real, across.imag, d[2] * arcs])
