"""Generated geometries that grow in one way at a time. Each fills a world of side SIDE."""

import gzip
import math
from collections.abc import Iterable, Iterator

import numpy as np

SIDE = 2000.0  # mm
VIEW = f"direction=3,2,5&window={-SIDE / 2},{SIDE / 2},{-SIDE / 2},{SIDE / 2}"


def document(define: Iterable[str], solids: Iterable[str], structure: Iterable[str]) -> bytes:
    text = "\n".join(
        [
            "<gdml><define>",
            *define,
            f'</define><solids><box name="World" x="{SIDE}" y="{SIDE}" z="{SIDE}"/>',
            *solids,
            "</solids><structure>",
            *structure,
            '</structure><setup name="Default" version="1"><world ref="World"/></setup></gdml>',
        ]
    )
    return gzip.compress(text.encode(), compresslevel=1)


def volume(name: str, material: str, daughters: Iterable[str] = ()) -> str:
    """Its solid has the same name."""
    inside = "\n".join(daughters)
    return f'<volume name="{name}"><materialref ref="{material}"/><solidref ref="{name}"/>{inside}</volume>'


def placed(name: str, x: float, y: float, z: float) -> str:
    position = f'<position name="p" x="{x:.9g}" y="{y:.9g}" z="{z:.9g}"/>'
    return f'<physvol><volumeref ref="{name}"/>{position}</physvol>'


def lattice(name: str, count: int) -> Iterator[str]:
    """Placements in the cells of the smallest cubic lattice that holds them."""
    across = math.ceil(count ** (1 / 3) - 1e-9)
    for i in range(count):
        cell = (i % across, i // across % across, i // across**2)
        yield placed(name, *(SIDE * ((k + 0.5) / across - 0.5) for k in cell))


def flat(count: int) -> bytes:
    """That many tubes in one mother."""
    size = 0.8 * SIDE / math.ceil(count ** (1 / 3) - 1e-9)
    tube = f'<tube name="Tube" rmin="{size / 4}" rmax="{size / 2}" z="{size}" deltaphi="360" aunit="deg"/>'
    return document([], [tube], [volume("Tube", "G4_Fe"), volume("World", "G4_AIR", lattice("Tube", count))])


def nested(levels: int) -> bytes:
    """10 ** levels boxes: each is cut into ten along x, y and z by turns, with gaps between."""
    size = [SIDE] * 3
    solids, volumes = [], []
    for level in range(levels):
        axis, name = level % 3, f"Level{level + 1}"
        offsets = [[size[axis] * (i - 4.5) / 10 * (k == axis) for k in range(3)] for i in range(10)]
        daughters = [placed(name, *offset) for offset in offsets]
        volumes.append(volume(f"Level{level}" if level else "World", "G4_AIR", daughters))
        size[axis] *= 0.095
        solids.append(f'<box name="{name}" x="{size[0]}" y="{size[1]}" z="{size[2]}"/>')
    return document([], solids, [volume(f"Level{levels}", "G4_Fe"), *reversed(volumes)])


def mesh(triangles: int) -> bytes:
    """A rippled torus of about that many triangles."""
    n = round(math.sqrt(triangles / 2))
    around, across = np.meshgrid(*[np.arange(n) * 2 * np.pi / n] * 2, indexing="ij")
    minor = SIDE * (0.15 + 0.02 * np.sin(9 * around) * np.cos(7 * across))
    r = 0.3 * SIDE + minor * np.cos(across)
    points = np.stack([r * np.cos(around), r * np.sin(around), minor * np.sin(across)], -1).reshape(-1, 3)
    positions = (
        f'<position name="v{i}" x="{x:.4f}" y="{y:.4f}" z="{z:.4f}"/>'
        for i, (x, y, z) in enumerate(points.tolist())
    )

    def facets() -> Iterator[str]:
        yield '<tessellated name="Mesh">'
        for a in range(n * n):
            b, d = (a + n) % (n * n), a - a % n + (a + 1) % n
            c = (d + n) % (n * n)
            yield f'<triangular vertex1="v{a}" vertex2="v{b}" vertex3="v{c}"/>'
            yield f'<triangular vertex1="v{a}" vertex2="v{c}" vertex3="v{d}"/>'
        yield "</tessellated>"

    world = volume("World", "G4_AIR", [placed("Mesh", 0, 0, 0)])
    return document(positions, facets(), [volume("Mesh", "G4_Al"), world])
