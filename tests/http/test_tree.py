"""The volume tree and the table of materials."""

import pytest
from harness import gdml, physvol, volume
from pytest import approx
from toy import TRACKER, WATER_LAMBDA, X0, Geometry, box


def test_a_description_counts_the_expanded_tree(daemon, toy):
    description = daemon.get(f"/v1/geometries/{toy.id}").json()
    assert (description["world"], description["volumes"], description["placements"]) == ("World", 6, 7)
    assert description["bounds"] == {"min": approx([-2000] * 3), "max": approx([2000] * 3)}


def test_a_volume_has_its_place_and_bounds(toy):
    (tank,) = toy.json("volumes?search=Tank")["volumes"]
    assert tank.pop("bounds") == {"min": approx([-50] * 3), "max": approx([50] * 3)}
    assert tank.pop("placed_bounds") == {"min": approx([150, -150, 1450]), "max": approx([250, -50, 1550])}
    counts = {"depth": 1, "copies": 2, "daughters": 0, "placements": 1}
    assert tank == {
        "name": "Tank",
        "material": "G4_WATER",
        "solid": "box",
        "path": ["World", "Tank"],
        **counts,
    }


@pytest.mark.parametrize(
    ("query", "total", "names"),
    [
        ("", 6, ["World", TRACKER, "Shield", "Tank", "Pipe", "Layer"]),
        ("offset=2&limit=3", 6, ["Shield", "Tank", "Pipe"]),
        ("offset=9", 6, []),
        ("depth=0", 1, ["World"]),
        ("volume=Tracker&depth=1", 3, [TRACKER, "Pipe", "Layer"]),
        ("search=ER", 2, [TRACKER, "Layer"]),
        ("search=T*r", 1, [TRACKER]),
        ("search=nothing", 0, []),
        ("only=G4_Si,G4_Pb", 2, ["Shield", "Layer"]),
        ("hide=Tracker", 3, ["World", "Shield", "Tank"]),
        ("within=50,1200", 3, ["World", TRACKER, "Pipe"]),
    ],
)
def test_the_tree_is_paged_searched_and_filtered(toy, query, total, names):
    page = toy.json(f"volumes?{query}")
    assert (page["total"], [entry["name"] for entry in page["volumes"]]) == (total, names)
    assert [row["name"] for row in toy.csv(f"volumes?{query}")] == names


def test_copies_count_every_level(daemon):
    volumes = volume("Screw", "Small") + volume(
        "Plate", "Large", daughters=physvol("Screw") + physvol("Screw", 5)
    )
    daughters = physvol("Plate", 100) + physvol("Plate", 200) + physvol("Plate", 300) + physvol("Screw")
    geometry = Geometry(daemon, gdml(box("Small", 1) + box("Large", 50), volumes, daughters))
    assert [entry["copies"] for entry in geometry.json("volumes")["volumes"]] == [1, 3, 7]
    assert [entry["copies"] for entry in geometry.json("volumes?depth=1")["volumes"]] == [1, 3, 1]


def test_cells_that_differ_in_shape_are_one_volume(daemon):
    rings = """<replicavol number="4"><volumeref ref="Ring"/><replicate_along_axis><direction rho="1"/>
        <width value="10" unit="mm"/><offset value="0" unit="mm"/></replicate_along_axis></replicavol>"""
    solid = '<tube name="Tube" rmax="40" z="100" deltaphi="360" aunit="deg"/>'
    volumes = volume("Ring", "Tube") + volume("Disc", "Tube", "G4_Pb", rings)
    geometry = Geometry(daemon, gdml(solid, volumes, physvol("Disc")))
    assert [(v["name"], v["copies"]) for v in geometry.json("volumes")["volumes"][1:]] == [
        ("Disc", 1),
        ("Ring", 4),
    ]
    assert geometry.pixel(25, 0) == approx(10, rel=1e-5)
    assert geometry.pixel(25, 0, hide="Ring") == approx(0, abs=1e-9)
    assert geometry.json("budget?bins=1&span=-1e-3,1e-3&rays=9&quantity=length&mother=Disc")["parts"][
        "Ring"
    ] == approx([40])


def test_a_material_has_its_lengths_and_composition(toy):
    (water,) = toy.json("materials?only=G4_WATER")["materials"]
    assert (water["density"], water["x0"], water["lambda"]) == approx((1, X0["G4_WATER"], WATER_LAMBDA))
    assert {part["element"]: part["fraction"] for part in water["composition"]} == approx(
        {"H": 0.1118985, "O": 0.8881015}
    )
    assert toy.csv("materials?only=G4_WATER")[0]["composition"] == "H 0.1119 O 0.8881"


@pytest.mark.parametrize(
    ("query", "names"),
    [
        ("volume=Tracker", {"G4_AIR", "G4_Be", "G4_Si"}),
        ("hide=Tracker&exclude=*Gal*", {"G4_Pb", "G4_WATER"}),
        ("within=50,1200", {"G4_Galactic", "G4_AIR", "G4_Be"}),
    ],
)
def test_materials_follow_the_filters(toy, query, names):
    assert {material["name"] for material in toy.json(f"materials?{query}")["materials"]} == names
