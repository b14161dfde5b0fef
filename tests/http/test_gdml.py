"""Files that Geant4 refuses or misreads, held to closed forms; and how refusals reach a client."""

import gzip
import io
import math
import zipfile

import numpy as np
import pytest
from harness import cube, gdml, physvol, volume

VIEW = "direction=3,2,5&window=-90.3,90,-90,90.7&width=24&height=24"
BALL = '<orb name="Ball" r="80"/>'


def along_x(daemon, text, y=0.0, z=0.0):
    """The mm of water that one ray sees."""
    geometry = daemon.upload(text)["id"]
    window = f"{y - 1},{y + 1},{z - 1},{z + 1}"
    return 10 * float(daemon.image(geometry, view="x", window=window, width=1, height=1)[0, 0])


def picture(daemon, text):
    return daemon.image(daemon.upload(text)["id"], VIEW)


def replica(number, axis, width, unit, offset=0):
    return (
        f'<replicavol number="{number}"><volumeref ref="Cell"/><replicate_along_axis><direction {axis}="1"/>'
        f'<width value="{width}" unit="{unit}"/><offset value="{offset}" unit="{unit}"/>'
        "</replicate_along_axis></replicavol>"
    )


def division(axis, attributes):
    return f'<divisionvol axis="{axis}" {attributes}><volumeref ref="Cell"/></divisionvol>'


CONE = '<cone name="S" rmin1="9" rmax1="80" rmax2="40" z="120" startphi="10" deltaphi="300" aunit="deg"/>'
TUBE = '<tube name="S" rmin="20" rmax="80" z="120" deltaphi="360" aunit="deg"/>'
TRAP = '<trap name="S" z="120" theta=".2" phi="1" y1="60" x1="50" x2="70" y2="90" x3="80" x4="110"/>'
PLANES = (
    '<zplane z="-60" rmax="50"/><zplane z="7" rmax="80"/><zplane z="7" rmax="30"/><zplane z="60" rmax="9"/>'
)
BITTEN = (
    BALL + '<subtraction name="S"><first ref="Ball"/><second ref="Ball"/><position x="90"/></subtraction>'
)


@pytest.mark.parametrize(
    ("solid", "slicing"),
    [
        (BITTEN, replica(8, "y", 20, "mm")),
        (BITTEN, replica(4, "rho", 20, "mm")),
        (BITTEN, replica(5, "phi", 72, "deg", 11)),
        (CONE, replica(6, "z", 20, "mm")),
        (CONE, replica(5, "rho", 16, "mm")),
        (CONE, replica(3, "phi", 100, "deg", 10)),
        (CONE, replica(4, "phi", 90, "deg")),
        (TUBE, division("kRho", 'width="1.5" unit="cm"')),
        (TUBE, division("kPhi", 'number="8" width="45" offset="-360" unit="deg"')),
        (TRAP, division("kZAxis", 'number="5"')),
        (f'<polycone name="S">{PLANES}</polycone>', division("kZAxis", 'width="30" unit="mm"')),
        (f'<polyhedra name="S" numsides="5">{PLANES}</polyhedra>', division("kZAxis", 'number="3"')),
        (f'<polyhedra name="S" numsides="5">{PLANES}</polyhedra>', replica(3, "phi", 120, "deg")),
    ],
)
def test_cells_fill_their_mother(daemon, solid, slicing):
    """Cells of water in a mother of lead must look like a mother of water."""
    sliced = gdml(solid, volume("Cell", "S") + volume("M", "S", "G4_Pb", slicing), physvol("M"))
    whole = picture(daemon, gdml(solid, volume("M", "S"), physvol("M")))
    assert whole.max() > 5
    np.testing.assert_allclose(picture(daemon, sliced), whole, atol=5e-3)


def test_roots_phi_cells_keep_their_daughters_whole(daemon):
    solids = TUBE + (
        '<tube name="Wedge" rmin="20" rmax="80" z="120" startphi="315" deltaphi="90" aunit="deg"/>'
        '<orb name="Pea" r="10"/>'
    )
    slicing = division("kPhi", 'number="4" width="90" offset="-360" unit="deg"')
    volumes = (
        volume("Pea", "Pea")
        + volume("Cell", "Wedge", "G4_Galactic", physvol("Pea", x=50))
        + volume("M", "S", "G4_Galactic", slicing)
    )
    assert along_x(daemon, gdml(solids, volumes, physvol("M")), y=50 / math.sqrt(2)) == pytest.approx(
        40, 1e-5
    )


def stacked(tag, *planes, attributes=""):
    rows = "".join(f'<zplane z="{z}" rmin="{rmin}" rmax="{rmax}"/>' for z, rmin, rmax in planes)
    return f'<{tag} name="S" {attributes}>{rows}</{tag}>'


def cone(rmin1, rmax1, rmin2, rmax2):
    radii = f'rmin1="{rmin1}" rmax1="{rmax1}" rmin2="{rmin2}" rmax2="{rmax2}"'
    return f'<cone name="S" {radii} z="80" deltaphi="2*pi"/>'


MUSHROOM = [(-40, 5, 10), (20, 5, 10), (0, 5, 40), (40, 5, 40)]


@pytest.mark.parametrize(
    ("solid", "z", "length"),
    [
        (stacked("polycone", *MUSHROOM), 10, 2 * (5 + 15)),
        (stacked("polycone", *MUSHROOM[::-1]), 30, 2 * 35),
        (stacked("polyhedra", *MUSHROOM, attributes='numsides="4" startphi="pi/4"'), 10, 2 * (5 + 15)),
        (stacked("polycone", (0, 0, 10), (-30, 0, 10), (-30, 0, 40), (40, 0, 40)), -5, 2 * 30),
        (cone(30, 20, 10, 50), -30, 0),
        (cone(30, 20, 10, 50), 0, 2 * 15),
        (cone(-10, 20, 70, 60), -35, 2 * 22.5),
        (cone(-10, 20, 70, 60), 0, 2 * 10),
        ('<ellipsoid name="S" ax="50" by="9" cz="50" zcut1="-9e99" zcut2="9e99"/>', 30, 2 * 40),
        ('<elcone name="S" dx="0.5" dy="1" zmax="40" zcut="9e99"/>', -20, 2 * 30),
    ],
)
def test_odd_solids_that_geant4_takes(daemon, solid, z, length):
    text = gdml(solid, volume("V", "S"), physvol("V"))
    assert along_x(daemon, text, z=z) == pytest.approx(length, abs=1e-3)


def test_a_paramvol_keeps_a_solid_that_has_no_dimensions(daemon):
    copies = "".join(
        f'<parameters><position x="{x}"/><box_dimensions x="1" y="1" z="1"/></parameters>' for x in (-30, 30)
    )
    paramvol = f'<paramvol><volumeref ref="Rod"/>{copies}</paramvol>'
    volumes = volume("Rod", "S") + volume("M", "Ball", "G4_Galactic", paramvol)
    text = gdml(BALL + '<eltube name="S" dx="7" dy="9" dz="9"/>', volumes, physvol("M"))
    assert along_x(daemon, text) == pytest.approx(28, 1e-5)


def test_blanks_are_no_part_of_a_constants_name_or_a_matrixs_values(daemon):
    define = '<matrix name="M" coldim="2" values="1&#9;2&#10;30 4"/><constant name=" size " value="M[2,1]"/>'
    text = gdml('<orb name="S" r="size"/>', volume("V", "S"), physvol("V"), define)
    assert along_x(daemon, text) == pytest.approx(60, 1e-5)


@pytest.mark.parametrize("order", [("first", "second"), ("second", "first")])
def test_a_union_of_a_thousand_operands_is_exact(daemon, order):
    """Plates of 0.25 mm, 0.45 mm apart. The chain may grow on either side."""
    grows_first = order[0] == "first"
    solids = f"""<box name="U_0" x="0.25" y="9" z="9"/><loop for="i" from="1" to="999" step="1">
        <union name="U[i+1]"><{order[0]} ref="U[i]"/><{order[1]} ref="U_0"/>
        <position x="{"0.45*i" if grows_first else 0.45}"/></union></loop>"""
    assert along_x(daemon, gdml(solids, volume("Comb", "U_999"), physvol("Comb"))) == pytest.approx(250, 1e-4)


def tetrahedron(facets):
    corners = {"o": (0, 0, 0), "x": (90, 0, 0), "y": (0, 90, 0), "z": (0, 0, 90)}
    define = "".join(f'<position name="{n}" x="{x}" y="{y}" z="{z}"/>' for n, (x, y, z) in corners.items())
    mesh = "".join(f'<triangular vertex1="{a}" vertex2="{b}" vertex3="{c}"/>' for a, b, c in facets.split())
    return gdml(f'<tessellated name="T">{mesh}</tessellated>', volume("T", "T"), physvol("T"), define)


@pytest.mark.parametrize(
    ("facets", "kinds"),
    [
        ("oyx oxz ozy xyz", []),
        ("oyx oxz oyz xyz", ["inward-facet"]),
        ("oxy ozx oyz xzy", ["inward-facet"]),
        ("oyx oxz ozy", ["open-mesh"]),
    ],
)
def test_a_faulty_mesh_is_repaired_and_reported(daemon, facets, kinds):
    warnings = daemon.upload(tetrahedron(facets))["warnings"]
    assert [(w["kind"], w["file"], w["line"], w["count"]) for w in warnings] == [
        (kind, "upload.gdml", 5, 1) for kind in kinds
    ]
    assert along_x(daemon, tetrahedron(facets), 10, 20) == pytest.approx(60, 1e-5)


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, text in files.items():
            archive.writestr(path, text)
    return buffer.getvalue()


MAIN = gdml(daughters='<physvol><file name="pièces/cube.gdml" volname="Cube"/></physvol>')


def test_a_zip_from_a_mac_with_accents_in_its_names(daemon):
    archive = zipped(
        {
            "détecteur/main.gdml": MAIN.replace("\n", "\r\n").encode("utf-16"),
            "de\u0301tecteur/pie\u0300ces/cube.gdml": cube(70),
            "__MACOSX/détecteur/._main.gdml": b"\0\5\26\7",
        }
    )
    assert along_x(daemon, archive) == pytest.approx(70, 1e-5)


def test_a_missing_include_asks_for_an_archive(daemon):
    problem = daemon.post(MAIN).problem(422)
    assert "pièces/cube.gdml" in problem["detail"]
    assert "upload an archive" in problem["detail"]
    assert (problem["file"], problem["line"]) == ("upload.gdml", 7)


def test_a_file_that_asks_for_too_much_is_a_413(daemon):
    problem = daemon.post(gdml(daughters='<loop for="i" from="0" to="1e9" step="1"/>')).problem(413)
    assert "limit of 10000000 iterations" in problem["detail"]


def test_a_gzip_bomb_is_refused(start_daemon):
    daemon = start_daemon("--max-unpacked", "1M")
    assert "limit of 1048576 bytes" in daemon.post(gzip.compress(b" " * 50_000_000)).problem(413)["detail"]


def test_a_ray_through_too_many_cells_is_refused_with_the_place_of_the_volume(daemon):
    solids = '<box name="Bar" x="900" y="10" z="10"/>'
    volumes = volume("Cell", "Bar") + volume("Slab", "Bar", daughters=replica(3000, "x", 1e-4, "mm"))
    slabs = replica(3000, "x", 0.3, "mm").replace('"Cell"', '"Slab"')
    text = gdml(solids, volumes + volume("Stack", "Bar", daughters=slabs), 2 * physvol("Stack"))
    stacks, ray = daemon.upload(text)["id"], {"view": "x", "width": 1, "height": 1}
    problem = daemon.ask(stacks, "render", **ray, volume="Stack", quantity="steps").problem(422)
    assert "8388608 volumes" in problem["detail"]
    assert (problem["file"], problem["line"]) == ("upload.gdml", 6)
    assert "8388608 volumes" in daemon.ask(stacks, "render", **ray, overlap="geant4").problem(422)["detail"]
    # The rasteriser has room for that many, and serves both rules where nothing overlaps.
    for rule in ("placed", "geant4"):
        assert daemon.image(stacks, **ray, volume="Stack", overlap=rule).item() == pytest.approx(90, rel=1e-4)
