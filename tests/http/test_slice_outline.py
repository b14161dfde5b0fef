"""A slice outlines solids whole, so that both volumes of an overlap can be seen."""

import numpy as np
import pytest
from harness import gdml, physvol, volume
from toy import Geometry, box, faulty_gdml, picture, svg_texts

MAGENTA, CYAN = (255, 0, 200), (0, 200, 255)


def outline(geometry, colour, y=0, **query):
    """Where a slice of 100 x 40 pixels of 1 mm about (0, y) has this colour."""
    image = picture(geometry.ask("slice", window=f"-50,50,{y - 20},{y + 20}", width=100, **query))
    return (np.asarray(image.convert("RGB")) == colour).all(axis=2)


def square(x, side):
    """The two outer pixels of a square about (x, 0) in such a slice."""
    across, up = np.meshgrid(np.arange(100) - 49.5 - x, np.arange(40) - 19.5)
    distance = np.maximum(abs(across), abs(up))
    return (side / 2 - 2 < distance) & (distance < side / 2)


def test_both_siblings_are_whole_where_they_overlap(daemon):
    faulty = Geometry(daemon, faulty_gdml())
    assert np.array_equal(outline(faulty, CYAN, outline="Left,Right é"), square(16, 20))
    assert np.array_equal(outline(faulty, MAGENTA, outline="Left,Right é"), square(0, 20) & ~square(16, 20))
    assert {"Left", "Right é"} <= set(svg_texts(faulty.ask("slice?format=svg", outline="Left,Right é")))


def test_a_daughter_is_whole_where_it_sticks_out(daemon):
    volumes = volume("Peg", "Small") + volume("Holder", "Cube", "G4_Al", physvol("Peg", x=6, z=12))
    geometry = Geometry(daemon, gdml(box("Cube", 20) + box("Small", 10), volumes, physvol("Holder", y=200)))
    assert np.array_equal(outline(geometry, MAGENTA, y=200, outline="Peg", origin="0,0,15"), square(6, 10))


@pytest.mark.parametrize(("name", "places"), [("Chip", [-30, 0, 6]), ("Pair", [0, 6])])
def test_each_copy_has_its_own_and_an_assembly_those_of_its_parts(daemon, name, places):
    volumes = (
        volume("Chip", "Cube") + f'<assembly name="Pair">{physvol("Chip")}{physvol("Chip", x=6)}</assembly>'
    )
    geometry = Geometry(daemon, gdml(box("Cube", 10), volumes, physvol("Chip", x=-30) + physvol("Pair")))
    expected = np.any([square(x, 10) for x in places], axis=0)
    assert np.array_equal(outline(geometry, MAGENTA, outline=name), expected)


def test_a_round_one_in_any_view_and_none_along_the_edge_of_the_picture(toy):
    assert not outline(toy, MAGENTA, outline="Tracker").any()
    rows, columns = np.nonzero(outline(toy, MAGENTA, outline="Pipe", direction="0,0,-1", origin="10,0,0"))
    radii = np.hypot(columns - 49.5 - 10, rows - 19.5)
    assert radii.size > 100 and radii.min() > 20 and radii.max() < 22


def test_it_needs_a_picture_and_known_names(toy):
    assert "applies only" in toy.refusal("slice?outline=Pipe&format=npy")
    assert "Pipe" in toy.refusal("slice?outline=Pip")
