"""Writes small meshes as CAD programs do. As a program, it writes the fuzzer's seeds: FORMAT FOLDER."""

import json
import struct
import sys
from pathlib import Path

SQUARE = [(-5, -5), (5, -5), (5, 5), (-5, 5)]
# A fan from its first corner would cover the notch.
U_SHAPE = [(-5, 5), (-5, -5), (5, -5), (5, 5), (3, 5), (3, -3), (-3, -3), (-3, 5)]


def prism(outline=SQUARE, low=0, high=10):
    """Vertices, and faces that are wound outwards."""
    n = len(outline)
    vertices = [(x, y, z) for z in (low, high) for x, y in outline]
    sides = [[i, (i + 1) % n, (i + 1) % n + n, i + n] for i in range(n)]
    return vertices, [list(range(n))[::-1], list(range(n, 2 * n)), *sides]


def triangles(mesh):
    vertices, faces = mesh
    return [[vertices[k] for k in (f[0], f[i - 1], f[i])] for f in faces for i in range(2, len(f))]


def binary_stl(mesh, header=b""):
    records = [struct.pack("<12fH", 0, 0, 0, *a, *b, *c, 0) for a, b, c in triangles(mesh)]
    return header.ljust(80) + struct.pack("<I", len(records)) + b"".join(records)


def text_stl(mesh, name="part"):
    lines = [f"solid {name}"]
    for corners in triangles(mesh):
        lines += ["facet normal 0 0 0", " outer loop"]
        lines += [f"  vertex {x:e} {y:e} {z:e}" for x, y, z in corners]
        lines += [" endloop", "endfacet"]
    return "\n".join([*lines, f"endsolid {name}\n"]).encode()


def obj(mesh, heading="", corner="{}", is_relative=True):
    vertices, faces = mesh
    first = -len(vertices) if is_relative else 1
    lines = [heading] + [f"v {x} {y} {z}" for x, y, z in vertices]
    lines += ["f " + " ".join(corner.format(first + k) for k in face) for face in faces]
    return ("\n".join(lines) + "\n").encode()


def ply(mesh, order="", backwards=False, strips=False):
    """As text, or in the byte order "<" or ">", with properties and an element that are to be skipped."""
    vertices, faces = mesh

    def record(layout, *values):
        return struct.pack(order + layout, *values) if order else (" ".join(map(str, values)) + "\n").encode()

    kind = "tristrips" if strips else "face"
    if strips:
        faces = [[k for a, b, c, d in faces for k in (a, b, d, c, -1)]]
    elements = [
        (
            f"element vertex {len(vertices)}\nproperty uchar red\nproperty float x\nproperty double y\n"
            "property int16 z\n",
            b"".join(record("Bfdh", 10, *vertex) for vertex in vertices),
        ),
        ("element edge 1\nproperty list ushort float weights\n", record("Hff", 2, 0.5, 0.5)),
        (
            f"element {kind} {len(faces)}\nproperty list uchar int vertex_indices\nproperty uint flags\n",
            b"".join(record(f"B{len(face)}iI", len(face), *face, 7) for face in faces),
        ),
    ][:: -1 if backwards else 1]
    encoding = {"": "ascii", "<": "binary_little_endian", ">": "binary_big_endian"}[order]
    header = f"ply\nformat {encoding} 1.0\ncomment element of doubt\n" + "".join(text for text, _ in elements)
    return (header + "end_header\n").encode() + b"".join(data for _, data in elements)


def seeds(kind):
    cube, concave = prism(), prism(U_SHAPE)
    if kind == "stl":
        return [
            binary_stl(cube),
            binary_stl(concave, b"solid"),
            text_stl(cube),
            text_stl((cube[0], cube[1][:3])) * 2,
        ]
    if kind == "obj":
        return [
            obj(cube, "# cube\nmtllib a.mtl\no a \\\n b", "{}/1/1", is_relative=False),
            obj(concave, "g u #1") + obj(prism(low=5, high=20), "o lid").replace(b"\nf", b"\ng side\nf"),
        ]
    if kind == "ply":
        orders = ("", "<", ">")
        return [ply(concave, order) for order in orders] + [ply(cube, order, True, True) for order in orders]
    materials = {
        "A": {"density": 1.6, "fractions": {"C": 0.9, "B1": 0.05, "G4_AIR": 0.05}},
        "B1": {"density": 2},
    }
    parts = [
        {"file": "frame*.obj", "material": "G4_Al"},
        {"file": "shell.obj", "object": "lid", "material": "A"},
        {"file": "../outside.obj", "material": "B1"},
        {"file": "*", "material": "G4_Fe"},
    ]
    return [json.dumps({"unit": "cm", "materials": materials, "parts": parts}).encode()]


if __name__ == "__main__":
    for number, seed in enumerate(seeds(sys.argv[1])):
        Path(sys.argv[2], f"seed-{number}").write_bytes(seed)
