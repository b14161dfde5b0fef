"""An assembly has no solid, yet a request can name it as it would a volume."""

import numpy as np
import pytest
from harness import gdml, physvol, volume
from pytest import approx
from toy import DENSITY, Geometry, box

ALONG_X = "ray?direction=1,0,0&range=-inf,inf"
# The same ray, very nearly.
BUDGET = "budget?quantity=length&axis=phi&bins=1&span=-1e-4,1e-4&over=-1e-6,1e-6&rays=4&exclude=G4_Galactic"


def assembly(name, parts):
    return f'<assembly name="{name}">{parts}</assembly>'


@pytest.fixture
def bench(daemon):
    """Cubes of 10 mm along x. A Stave is a Chip at 0 and a Cable at 20; a Barrel is Staves at 0 and 50 and a
    Chip at 100. The world has a Chip at 100, a Stave at 200 and a Barrel at 300."""
    volumes = volume("Chip", "Cube", "G4_Si") + volume("Cable", "Cube", "G4_Pb")
    volumes += assembly("Stave", physvol("Chip") + physvol("Cable", x=20))
    volumes += assembly("Barrel", physvol("Stave") + physvol("Stave", x=50) + physvol("Chip", x=100))
    daughters = physvol("Chip", x=100) + physvol("Stave", x=200) + physvol("Barrel", x=300)
    return Geometry(daemon, gdml(box("Cube", 10), volumes, daughters, world=1000))


@pytest.mark.parametrize(
    ("query", "chips", "cables"),
    [
        ("hide=Barrel", [100, 200], [220]),
        ("hide=Stave", [100, 400], []),
        ("hide=Chip", [], [220, 320, 370]),
        ("hide=Bar*,Cable", [100, 200], []),
        ("volume=Stave", [0], [20]),
        ("volume=Barrel", [0, 50, 100], [20, 70]),
        ("volume=Barrel&hide=Stave", [100], []),
        ("volume=Barrel&hide=Barrel", [], []),
    ],
)
def test_it_can_be_hidden_or_rendered_alone(bench, query, chips, cables):
    segments = [s for s in bench.json(f"{ALONG_X}&{query}")["segments"] if s["counted"]]
    for name, places in (("Chip", chips), ("Cable", cables)):
        assert [s["from"] + 5 for s in segments if s["volume"] == name] == approx(places)
    pixel = bench.array(f"render?view=x&width=1&height=1&window=-1,1,-1,1&{query}").item()
    assert pixel == approx(len(chips) * DENSITY["G4_Si"] + len(cables) * DENSITY["G4_Pb"], rel=1e-5, abs=1e-9)


def test_there_is_nothing_between_its_parts(bench):
    assert [s["volume"] for s in bench.json(ALONG_X, volume="Stave")["segments"]] == ["Chip", "Cable"]
    assert bench.pixel(0, 0, view="x", volume="Barrel", quantity="length") == approx(50)
    assert bench.pixel(0, 0, view="x", volume="Barrel", quantity="steps") == 5
    names = {m["index"]: m["name"] for m in bench.json("materials")["materials"]}
    assert sorted(names.values()) == ["G4_Galactic", "G4_Pb", "G4_Si"] and sorted(names) == [0, 1, 2]
    row = bench.array("slice?volume=Stave&window=-5,25,-1,1&width=3&height=1")[0]
    assert [names.get(index) for index in row] == ["G4_Si", None, "G4_Pb"]


@pytest.mark.parametrize(
    ("query", "lengths"),
    [
        ("by=volume", {"Chip": 10, "Stave": 20, "Barrel": 50}),
        ("by=volume&hide=Cable", {"Chip": 10, "Stave": 10, "Barrel": 30}),
        ("mother=Barrel", {"Chip": 20, "Stave": 60}),
        ("parts=Barrel", {"World": 30, "Barrel": 50}),
        ("parts=Barrel,Stave,Cable", {"World": 10, "Barrel": 10, "Stave": 30, "Cable": 30}),
        ("parts=Chip&hide=Barrel", {"World": 10, "Chip": 20}),
        ("volume=Barrel&by=volume&origin=-10,0,0", {"Stave": 40, "Chip": 10}),
    ],
)
def test_it_is_a_part_of_a_budget(bench, query, lengths):
    parts = bench.json(f"{BUDGET}&{query}")["parts"]
    assert {name: values[0] for name, values in parts.items() if values[0] > 1e-6} == approx(lengths)


def test_the_tree_lists_it_and_the_counts_do_not(bench):
    rows = {row["name"]: row for row in bench.json("volumes")["volumes"]}
    assert {name: row["copies"] for name, row in rows.items()} == {
        "World": 1,
        "Chip": 5,
        "Stave": 3,
        "Barrel": 1,
        "Cable": 3,
    }
    barrel = rows["Barrel"]
    assert [barrel[key] for key in ("solid", "material", "daughters", "placements")] == [
        "assembly",
        None,
        3,
        5,
    ]
    assert barrel["placed_bounds"] == {"min": approx([295, -5, -5]), "max": approx([405, 5, 5])}
    assert rows["Cable"]["path"] == ["World", "Stave", "Cable"]
    assert rows["Cable"]["placed_bounds"]["min"] == approx([215, -5, -5])
    assert [row["name"] for row in bench.json("volumes?hide=Stave")["volumes"]] == ["World", "Chip", "Barrel"]
    described = bench.daemon.get(f"/v1/geometries/{bench.id}").json()
    assert [described[key] for key in ("volumes", "materials", "placements")] == [3, 3, 9]


def test_overlaps_in_a_hidden_one_are_left_out(daemon):
    volumes = volume("Peg", "Small") + volume("Holder", "Cube", "G4_Al", physvol("Peg", x=6))
    volumes += assembly("Pair", physvol("Holder") + physvol("Holder", x=16))
    daughters = physvol("Pair") + physvol("Holder", y=200)
    geometry = Geometry(daemon, gdml(box("Cube", 20) + box("Small", 10), volumes, daughters))

    def found(**query):
        return [(o["mother"], round(o["depth"], 3)) for o in geometry.json("overlaps", **query)["overlaps"]]

    assert found() == [("World", 4), ("Holder", 1)]
    assert found(volume="Pair") == [("Pair", 4), ("Holder", 1)]
    assert found(hide="Pair") == [("Holder", 1)]
    assert geometry.json("overlaps?hide=Pair")["overlaps"][0]["point"][1] == approx(200, abs=10)


def test_one_that_is_empty_or_named_like_a_volume_can_be_asked_for(daemon):
    volumes = volume("Twin", "Cube") + volume("Chip", "Cube", "G4_Si") + assembly("Empty", "")
    volumes += assembly("Twin", physvol("Chip"))
    geometry = Geometry(daemon, gdml(box("Cube", 10), volumes, physvol("Twin") + physvol("Empty")))
    assert [row["name"] for row in geometry.json("volumes")["volumes"]] == ["World", "Twin~2", "Chip"]
    assert geometry.pixel(0, 0, volume="Twin~2") == approx(DENSITY["G4_Si"])
    assert not geometry.image(volume="Empty", width=8).any()


def test_a_foil_at_its_far_edge_keeps_its_thickness(daemon):
    volumes = volume("Foil", "Thin", "G4_Pb")
    volumes += assembly("Pair", physvol("Foil", z=-7654.321) + physvol("Foil", z=12345.678))
    geometry = Geometry(daemon, gdml(box("Thin", 1000, 1000, 0.01), volumes, physvol("Pair"), world=40000))
    image = geometry.image(volume="Pair", window="-400,400,-400,400", width=16)
    assert image == approx(np.full((16, 16), 0.002 * DENSITY["G4_Pb"]), rel=1e-4)


def test_a_volume_counts_towards_the_limit_for_each_assembly_around_it(start_daemon):
    daemon = start_daemon("--load-memory", "4G")
    names = [f"Chip{i}" for i in range(21_000)]
    volumes = "".join(volume(name, "Cube") for name in names)
    volumes += assembly("Layer0", "".join(map(physvol, names)))
    volumes += "".join(assembly(f"Layer{i + 1}", physvol(f"Layer{i}")) for i in range(100))
    problem = daemon.post(gdml(box("Cube", 10), volumes, physvol("Layer100"))).problem(413)
    assert "assembly 'Layer98' there are more than the limit of 2097152 volumes" in problem["detail"]
