"""`show`: only these volumes count, with all that is in them, where they stand."""

import numpy as np
import pytest
from harness import gdml, physvol, volume
from pytest import approx
from toy import DENSITY, Geometry, box, row_of_cubes, toy_gdml

ALONG_X = "ray?direction=1,0,0&range=-inf,inf"
# The same ray, very nearly.
BUDGET = "budget?quantity=length&axis=phi&bins=1&span=-1e-4,1e-4&over=-1e-6,1e-6&rays=4"


@pytest.fixture
def bench(daemon):
    """Along x, in air. A Module is 30 mm of aluminium about a Chip of 10. A Stave is an assembly of a Module
    at 0 and a Chip at 40; a Tank is 140 mm of water with a Stave at -20. The world has a Chip at 50, a Module
    at 100, a Stave at 200 and a Tank at 400."""
    volumes = volume("Chip", "Small", "G4_Si") + volume("Module", "Middle", "G4_Al", physvol("Chip"))
    volumes += f'<assembly name="Stave">{physvol("Module")}{physvol("Chip", x=40)}</assembly>'
    volumes += volume("Tank", "Large", "G4_WATER", physvol("Stave", x=-20))
    daughters = "".join(
        physvol(name, x=x) for name, x in {"Chip": 50, "Module": 100, "Stave": 200, "Tank": 400}.items()
    )
    solids = box("Small", 10) + box("Middle", 30) + box("Large", 140)
    return Geometry(daemon, gdml(solids, volumes, daughters, fill="G4_AIR"))


@pytest.mark.parametrize("overlap", ["placed", "geant4"])
@pytest.mark.parametrize(
    ("query", "chips", "aluminium", "water"),
    [
        ("show=Chip", [50, 100, 200, 240, 380, 420], 0, 0),
        ("show=Module", [100, 200, 380], 60, 0),
        ("show=Stave", [200, 240, 380, 420], 40, 0),
        ("show=Tank", [380, 420], 20, 100),
        ("show=T*k,Module", [100, 200, 380, 420], 60, 100),
        ("show=Tank&hide=Module", [420], 0, 100),
        ("show=Module&hide=Stave", [100], 20, 0),
        ("show=Stave&only=G4_Si", [200, 240, 380, 420], 0, 0),
        ("show=Module&hide=Module", [], 0, 0),
        ("show=Stave&within=300,inf", [200, 240], 20, 0),
        ("show=Module&volume=Tank&origin=-70,0,0", [50], 20, 0),
        ("show=Stave&volume=Stave&origin=-70,0,0", [70, 110], 20, 0),
    ],
)
def test_a_shared_volume_counts_only_in_what_is_shown(bench, query, chips, aluminium, water, overlap):
    query += f"&overlap={overlap}"
    lengths = {"G4_Si": 10 * len(chips), "G4_Al": aluminium, "G4_WATER": water}
    ray = bench.json(f"{ALONG_X}&{query}")
    counted = [segment for segment in ray["segments"] if segment["counted"]]
    assert [segment["from"] + 5 for segment in counted if segment["volume"] == "Chip"] == approx(chips)
    density = sum(mm * DENSITY[name] / 10 for name, mm in lengths.items())
    assert ray["total"]["density"] == approx(density)
    pixel = f"render?view=x&width=1&height=1&window=-1,1,-1,1&{query}"
    assert bench.array(pixel).item() == approx(density, rel=1e-5)
    assert bench.array(pixel, quantity="steps").item() == len(counted)
    parts = bench.json(f"{BUDGET}&{query}")["parts"]
    assert {name: values[0] for name, values in parts.items()} == approx(
        {name: mm for name, mm in lengths.items() if mm}
    )


def test_showing_the_world_changes_nothing(bench):
    assert bench.image(view="x", width=32, show="World") == approx(bench.image(view="x", width=32), rel=1e-5)


@pytest.mark.parametrize(
    ("query", "lengths"),
    [
        ("by=volume", {"Tank": 30, "Stave": 30, "Module": 30}),
        ("parts=Chip", {"World": 60, "Chip": 30}),
        ("by=volume&group=Wet=Tank", {"Wet": 30, "(other volumes)": 60}),
    ],
)
def test_what_is_shown_can_be_split_by_the_volumes_around_it(bench, query, lengths):
    parts = bench.json(f"{BUDGET}&show=Module&{query}")["parts"]
    assert {name: values[0] for name, values in parts.items()} == approx(lengths)


def test_the_slice_and_the_lists_have_only_what_is_shown(bench):
    names = {row["index"]: row["name"] for row in bench.json("materials?show=Module")["materials"]}
    assert sorted(names.values()) == ["G4_Al", "G4_Si"]
    row = bench.array("slice?show=Module&window=45,115,-1,1&width=7&height=1")[0]
    assert [names[i] if i >= 0 else None for i in row] == [None] * 4 + ["G4_Al", "G4_Si", "G4_Al"]
    rows = {row["name"]: row for row in bench.json("volumes?show=Tank")["volumes"]}
    assert {name: row["copies"] for name, row in rows.items()} == {
        "Tank": 1,
        "Stave": 1,
        "Module": 1,
        "Chip": 2,
    }
    assert rows["Chip"]["path"] == ["World", "Tank", "Stave", "Chip"]


def test_a_material_without_composition_matters_only_where_it_is_shown(daemon):
    volumes = volume("Core", "Small", "G4_Si") + volume("Shell", "Large", "Bare", physvol("Core"))
    materials = '<material name="Bare"><D value="1"/></material>'
    text = gdml(box("Small", 10) + box("Large", 30), volumes, physvol("Shell"), materials=materials)
    geometry = Geometry(daemon, text)
    assert "Bare" in geometry.refusal("render?quantity=x0&show=Shell", 422)
    assert geometry.pixel(0, 0, quantity="x0", show="Core") == approx(10 / 93.6607029, rel=1e-5)


def test_in_a_difference_a_geometry_without_it_counts_nothing(daemon, toy):
    other = Geometry(daemon, toy_gdml(tracker="Other"))
    shown = toy.image(width=16, show="Tracker")
    assert shown.max() > 0
    assert np.array_equal(toy.image(width=16, show="Tracker", minus=other.id), shown)
    assert "Tracker" in toy.refusal("render?show=Trakcer")


def test_a_size_in_a_name_is_no_suffix(daemon):
    row = Geometry(daemon, row_of_cubes(["Tile10x20", "Layer1"], pitch=100))

    def counted(**query):
        segments = row.json(ALONG_X, exclude="G4_Galactic", **query)["segments"]
        return [segment["volume"] for segment in segments if segment["counted"]]

    assert counted(hide="*1") == ["Tile10x20"]
    assert counted(show="*1") == ["Layer1"]
    assert "Tile10x20" in row.refusal("render?volume=Tile1")
