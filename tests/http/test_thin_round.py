"""Single precision against double on drift tubes, straws and fibres, at any angle of incidence.

A picture is traced in single precision wherever that is thought to hold. A split of /rays by material is
always in double precision.
"""

import numpy as np
import pytest
from harness import gdml, physvol, volume
from rays import trace
from toy import Geometry, numbers

SIZE = 64
# The outer radius, the wall, the wire's radius and the length, in mm; the wall's material, and the filling.
KINDS = {
    "drift tubes": (15, 0.4, 0.025, 3000, "G4_Al", "G4_Ar"),
    "straws": (2.5, 0.015, 0.0125, 1200, "G4_MYLAR", "G4_Xe"),
    "fibres": (0.125, 0.015, 0.02, 2400, "G4_PLEXIGLASS", "G4_POLYSTYRENE"),
}


def chamber(random, kind, distance):
    """Three layers of 12 tubes, turned anyhow and about so far from the origin; its centre and axis."""
    radius, wall, wire, length, material, filling = KINDS[kind]
    solids = "".join(
        f'<tube name="{name}" rmin="{inner}" rmax="{outer}" z="{length}" deltaphi="360" aunit="deg"/>'
        for name, inner, outer in [
            ("wall", radius - wall, radius),
            ("gas", 0, radius - wall),
            ("wire", 0, wire),
        ]
    )
    solids += f'<box name="chamber" x="{28 * radius}" y="{8 * radius}" z="{length + 10}"/>'
    places = [
        ((2 * i - 11.5 + k % 2) * 1.01 * radius, (k - 1) * 1.8 * radius) for i in range(12) for k in range(3)
    ]
    volumes = volume("Wire", "wire", "G4_W") + volume("Gas", "gas", filling, physvol("Wire"))
    volumes += volume("Wall", "wall", material)
    tubes = "".join(physvol(name, x, y) for x, y in places for name in ("Wall", "Gas"))
    volumes += volume("Chamber", "chamber", "G4_AIR", tubes)
    centre, (a, b) = random.uniform(-distance, distance, 3), random.uniform(-np.pi, np.pi, 2)
    placed = physvol("Chamber", *centre).replace(
        "</physvol>", f'<rotation name="turn" x="{a}" y="{b}"/></physvol>'
    )
    axis = np.array([-np.sin(b), np.sin(a) * np.cos(b), np.cos(a) * np.cos(b)])
    return gdml(solids, volumes, placed, world=30000), centre, axis


def relative_errors(daemon, kind, seed):
    """Of the pixels that meet a tube, in views from nearly along the tubes to across them."""
    random = np.random.default_rng(seed)
    text, centre, axis = chamber(random, kind, 8 * 10 ** (seed % 4))
    geometry = Geometry(daemon, text)
    densities = np.array([material["density"] for material in geometry.json("materials")["materials"]])
    errors = []
    for tilt in (1e-3, 0.03, 0.5, 30):
        w = axis + tilt * np.cross(axis, random.normal(size=3))
        w /= np.linalg.norm(w)
        view = {"direction": ",".join(map(str, w)), "up": ",".join(map(str, random.normal(size=3)))}
        basis = geometry.ask("render", width=1, height=1, **view).headers["X-Xray-Basis"]
        u = np.cross(numbers(view["up"]), w)
        u /= np.linalg.norm(u)
        v = np.cross(w, u)
        assert numbers(basis)[:3] == pytest.approx(u, abs=1e-5)
        # Pixels that are closer together are traced in double precision throughout.
        half = max(14 * KINDS[kind][0], 4)
        window = [centre @ side + sign * half for side in (u, v) for sign in (-1, 1)]
        single = geometry.image(window=",".join(map(str, window)), width=SIZE, height=SIZE, **view)
        steps = (2 * np.arange(SIZE) + 1 - SIZE) / SIZE * half
        points = (centre @ u + steps)[None, :, None] * u + (centre @ v - steps)[:, None, None] * v
        rows = np.hstack([points.reshape(-1, 3) - 30000 * w, np.tile(w, (SIZE**2, 1))])
        lengths = trace(geometry, rows, by="material").astype(float)
        meets = lengths[:, densities > 0.5].sum(1) > 0
        errors.append(np.abs(single.ravel()[meets] / (lengths[meets] @ densities / 10) - 1))
    return np.concatenate(errors)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", KINDS)
def test_every_pixel_is_within_1e_4_of_double_precision(daemon, kind, seed):
    errors = relative_errors(daemon, kind, seed)
    assert len(errors) > 500
    assert errors.max() < 1e-4
