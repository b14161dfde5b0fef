"""STL, OBJ and PLY, alone and with parts.json."""

import gzip
import io
import json
import struct
import zipfile

import numpy as np
import pytest
from harness import cube
from meshfiles import U_SHAPE, binary_stl, obj, ply, prism, text_stl

CUBE = prism()
GRID = "window=-6,6,-6,6&width=12&height=12"
BOM = b"\xef\xbb\xbf"
WATER = {"material": "G4_WATER"}


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, json.dumps(content) if isinstance(content, dict) else content)
    return packed.getvalue()


def along_z(daemon, geometry):
    ray = daemon.ask(geometry["id"], "ray", origin="0.3,0.2,-100", direction="0,0,1").expect(200).json()
    return [
        (s["volume"], s["material"], round(s["to"] - s["from"], 3))
        for s in ray["segments"]
        if s["volume"] != "World"
    ]


CUBES = {
    "binary": binary_stl(CUBE),
    **{
        f"header {h!r}": binary_stl(CUBE, h)
        for h in (b"solid a facet", b"<stl unit=mm>", b"ply\n", b"root\0")
    },
    "padded": binary_stl(CUBE, b"solid") + bytes(100),
    "text": text_stl(CUBE),
    "capitals": text_stl(CUBE).upper(),
    "windows": BOM + text_stl(CUBE).replace(b"\n", b"\r\n") + b"\x1a",
    "one line": text_stl(CUBE).replace(b"\n", b" "),
    "odd normals": text_stl(CUBE, "").replace(b"normal 0 0 0", b"normal -1.#IND nan 0"),
    "a solid for each face": b"".join(text_stl((CUBE[0], [face])) for face in CUBE[1]),
    "obj": obj(CUBE, "# C:\\cad\\\nmtllib a.mtl", "{}//1", is_relative=False),
    "negative": obj(CUBE, corner="{}/1/1"),
    "continued": BOM + obj(CUBE).replace(b" -", b" \\\n-").replace(b"\n", b"\r\n"),
    "old mac": obj(CUBE).upper().replace(b"\n", b"\r"),
    "a group for each face": b"".join(obj((CUBE[0], [f]), f"g f{i}") for i, f in enumerate(CUBE[1])),
    **{f"ply{order}": ply(CUBE, order) for order in ("", "<", ">")},
    "faces first": ply(CUBE, ">", backwards=True),
    "strips": ply(CUBE, "<", strips=True),
    "ply crlf": ply(CUBE).replace(b"\n", b"\r\n"),
    "gzipped": gzip.compress(binary_stl(CUBE)),
    "zipped": zipped({"a.obj": obj(CUBE), "a.mtl": "newmtl a\n"}),
}


@pytest.mark.parametrize("name", CUBES)
def test_a_cube_however_it_is_written(daemon, name):
    geometry = daemon.upload(CUBES[name], **WATER)
    assert geometry["warnings"] == []
    np.testing.assert_allclose(daemon.image(geometry["id"], GRID), np.pad(np.ones((10, 10)), 1), atol=1e-5)


@pytest.mark.parametrize("write", [obj, ply])
@pytest.mark.parametrize("start", range(len(U_SHAPE)))
def test_a_concave_face_keeps_its_notch(daemon, write, start):
    geometry = daemon.upload(write(prism(U_SHAPE[start:] + U_SHAPE[:start])), **WATER)
    expected = np.pad(np.ones((10, 10)), 1)
    expected[:9, 3:9] = 0
    assert geometry["warnings"] == []
    np.testing.assert_allclose(daemon.image(geometry["id"], GRID), expected, atol=1e-5)


def test_options_are_part_of_the_id_and_outlast_a_restart(start_daemon):
    first = start_daemon()
    options = [WATER, WATER | {"unit": "inch"}, {"material": "G4_Al"}]
    geometries = [first.upload(binary_stl(CUBE), **given) for given in options]
    first.stop()
    second = start_daemon(data_dir=first.data_dir)
    assert [along_z(second, geometry) for geometry in geometries] == [
        [("upload", "G4_WATER", 10)],
        [("upload", "G4_WATER", 254)],
        [("upload", "G4_Al", 10)],
    ]


@pytest.mark.parametrize(
    ("body", "options", "status", "why"),
    [
        (obj(CUBE), {}, 422, "material=G4_Al"),
        (obj(CUBE), {"material": "Al"}, 400, 'did you mean "G4_Al"'),
        (obj(CUBE), WATER | {"unit": "kg"}, 400, "not a unit of length"),
        (obj(CUBE), WATER | {"object": "a"}, 400, "object: an OBJ file takes no"),
        (cube(), {"unit": "cm"}, 400, "unit: GDML takes no"),
        (zipped({"a.obj": obj(CUBE), "b.obj": obj(CUBE)}), WATER, 422, "add a parts.json"),
    ],
    ids=range(6),
)
def test_wrong_options(daemon, body, options, status, why):
    assert why in daemon.post(body, **options).problem(status)["detail"]


def with_count(count):
    return binary_stl(CUBE)[:80] + struct.pack("<I", count) + binary_stl(CUBE)[84:]


DAMAGED = [
    (binary_stl(CUBE)[:400], "counts 12 triangles, but its 400 bytes hold 6", 1),
    (with_count(2**32 - 1), "counts 4294967295 triangles", 1),
    (with_count(11), "counts 11 triangles", 1),
    (binary_stl(CUBE)[:-6] + b"\xff" * 6, "triangle 12, at byte 634", 1),
    (text_stl(CUBE).split(b"endsolid")[0], "cut short", 86),
    (text_stl(CUBE).replace(b".", b","), "decimal points", 4),
    (obj(CUBE) + b"f 1 2 9\n", "vertex 9, but 8 come before", 16),
    (obj(CUBE) + b"f 0 1 2\n", "vertex 0", 16),
    (obj(CUBE) + b"f 1 2", "cut short", 16),
    (obj(CUBE) + b"v 1 nan 2\n", '"nan" is not a number', 16),
    (obj(CUBE) + b"surf 0 1 0 1 1 2\n", "NURBS", 16),
    (obj((CUBE[0], [])), "no faces", 1),
    (obj((CUBE[0], CUBE[1][:1])), "encloses no volume", 1),
    (ply(CUBE, "<").replace(b"vertex 8", b"vertex 99999999999"), "count of 99999999999", 4),
    (ply(CUBE).replace(b"face 6", b"face 5"), "follow the last element", 28),
    (ply(CUBE, ">")[:-3], "face 6 of 6, at byte", 14),
    (ply(CUBE)[:50], "end_header", 4),
]


@pytest.mark.parametrize(("body", "why", "line"), DAMAGED, ids=[why for _, why, _ in DAMAGED])
def test_damage_is_named_and_placed(daemon, body, why, line):
    problem = daemon.post(body, **WATER).problem(422)
    assert why in problem["detail"]
    assert problem["line"] == line


@pytest.mark.parametrize("name", ["binary", "header b'solid a facet'", "text", "ply<", "ply>"])
def test_a_file_that_is_cut_anywhere_is_refused(daemon, name):
    for length in range(1, len(CUBES[name]) - len("d part\n"), 7):
        daemon.post(CUBES[name][:length], **WATER).problem(422)


def test_an_open_mesh_is_closed_with_a_warning(daemon):
    geometry = daemon.upload(
        obj((CUBE[0], CUBE[1][1:]), "o a,b #1 # note").replace(b"a,b", b"\xe4,b"), **WATER
    )
    assert [warning["kind"] for warning in geometry["warnings"]] == ["open-mesh"]
    assert along_z(daemon, geometry) == [("__b #1", "G4_WATER", 10)]


MESHES = {
    "cad [1]/frame1.STL": binary_stl(prism(low=0, high=10)),
    "cad [1]/frame2.stl.gz": gzip.compress(text_stl(prism(low=40, high=50))),
    "cad [1]/shell.obj": obj(prism(low=20, high=30), "o base") + obj(prism(low=5, high=25), "o lid"),
}
PARTS = [
    {"file": "frame*.stl", "material": "G4_Al"},
    {"file": "shell.obj", "object": "lid", "material": "CFRP"},
    {"file": "*", "material": "G4_Fe"},
]
MATERIALS = {
    "CFRP": {"density": 1.6, "fractions": {"C": 0.5, "resin": 0.5}},
    "resin": {"density": 1, "fractions": {"G4_WATER": 1}},
}


def assembly(**changes):
    return zipped(MESHES | {"cad [1]/parts.json": {"materials": MATERIALS, "parts": PARTS} | changes})


def test_parts_are_named_and_placed_in_order(daemon):
    geometry = daemon.upload(assembly(unit="cm"))
    assert along_z(daemon, geometry) == [
        ("frame1", "G4_Al", 100),
        ("lid", "CFRP", 150),
        ("base", "G4_Fe", 50),
        ("frame2", "G4_Al", 100),
    ]
    x0 = daemon.image(geometry["id"], "window=0,1,0,2&width=1&height=1", quantity="x0", only="CFRP")
    assert x0[0, 0] == pytest.approx(15 * 1.6 * (0.5 / 42.70 + 0.5 / 36.08), rel=1e-3)


@pytest.mark.parametrize(
    ("changes", "why"),
    [
        ({"parts": PARTS[1:2]}, 'matches the mesh "frame1.STL"'),
        ({"parts": PARTS[:2]}, 'matches the object "base"'),
        ({"parts": [PARTS[0] | {"file": "shel.obj"}, *PARTS]}, 'parts[0]: no mesh matches "shel.obj"'),
        ({"parts": [PARTS[1] | {"object": "lids"}, *PARTS]}, 'has no object "lids"'),
        ({"parts": [PARTS[2] | {"material": "CFRB"}]}, 'did you mean "CFRP"'),
        ({"units": "cm"}, 'did you mean "unit"'),
        ({"materials": {"CFRP": {"fractions": {"C": 1}}}}, 'needs a "density"'),
        ({"materials": MATERIALS | {"resin": {"density": 1, "fractions": {"CFRP": 1}}}}, "made of itself"),
    ],
)
def test_a_fault_in_parts_json(daemon, changes, why):
    assert why in daemon.post(assembly(**changes)).problem(422)["detail"]
