"""Planes by material."""

import json

import numpy as np
import pytest
from toy import Geometry, picture, row_of_cubes, svg_texts

PLANE = "slice?window=-450,450,-450,450&width=300"


def expected_materials():
    x, y = np.meshgrid(np.arange(-448.5, 450, 3), np.arange(448.5, -450, -3))
    r = np.hypot(x, y)
    regions = [(r > 20) & (r < 22), (r > 100) & (r < 101), r < 300, (r > 400) & (r < 410) & (x > 0) & (y > 0)]
    return np.select(regions, ["G4_Be", "G4_Si", "G4_AIR", "G4_Pb"], "G4_Galactic")


def material_names(geometry, target):
    names = {material["index"]: material["name"] for material in geometry.json("materials")["materials"]}
    return np.vectorize((names | {-1: ""}).get)(geometry.array(target))


def test_indices_are_those_of_the_materials_table(toy):
    assert np.array_equal(material_names(toy, PLANE), expected_materials())
    indices = toy.array(PLANE)
    assert indices.dtype == "<i4"
    assert toy.ask(PLANE, format="i32").body == indices.tobytes()
    assert toy.ask(PLANE, format="f32").body == indices.astype("<f4").tobytes()


@pytest.mark.parametrize(
    ("query", "present"),
    [
        ("only=G4_Pb,G4_Be", {"", "G4_Pb", "G4_Be"}),
        ("hide=Tracker", {"", "G4_Pb", "G4_Galactic"}),
        ("within=50,1", {"", "G4_AIR", "G4_Be"}),
        ("volume=Layer", {"", "G4_Si"}),
        ("origin=0,0,1500", {"G4_WATER", "G4_Galactic"}),
        ("origin=0,0,2500", {""}),
        ("origin=200,-100,1500&direction=1,1,1", {"", "G4_WATER", "G4_Galactic"}),
    ],
)
def test_what_does_not_count_is_minus_one(toy, query, present):
    assert set(material_names(toy, f"{PLANE}&{query}").flat) == present


def test_the_picture_has_the_colours_of_its_legend(toy):
    image, legend = picture(toy.ask(PLANE)), toy.json(PLANE, format="json")["legend"]
    assert json.loads(image.text["Legend"]) == legend
    assert [entry["name"] for entry in legend] == ["G4_Galactic", "G4_AIR", "G4_Pb", "G4_Si", "G4_Be"]
    colors = {material["name"]: material["color"] for material in toy.json("materials")["materials"]}
    assert len(set(colors.values())) == len(colors)
    for entry in legend:
        pixels = np.asarray(image)[expected_materials() == entry["name"]]
        assert len(pixels) == entry["pixels"]
        assert {"#" + bytes(pixel).hex() for pixel in pixels} == {entry["color"]} == {colors[entry["name"]]}


def test_the_figure_has_axes_and_a_legend(toy):
    assert {"z (mm)", "x (mm)", "G4_Si", "G4_AIR"} <= set(svg_texts(toy.ask("slice?view=y&format=svg")))


def test_more_materials_than_a_palette_holds(daemon):
    row = Geometry(daemon, row_of_cubes([f"Cube{i}" for i in range(300)], pitch=10))
    target = "slice?window=-5,2995,-1,1&width=300&height=1"
    assert list(material_names(row, target)[0]) == [f"Stuff{i}" for i in range(300)]
    assert len(picture(row.ask(target)).getcolors(300)) > 256
    assert "and 261 more" in svg_texts(row.ask(target, format="svg"))
