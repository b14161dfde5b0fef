"""What one ray crosses."""

import numpy as np
import pytest
from harness import gdml, physvol, volume
from pytest import approx
from toy import DENSITY, TRACKER, X0, Geometry, box


def test_a_ray_lists_every_stretch_with_running_totals(toy):
    segments = toy.json("ray?direction=3,4,0")["segments"]
    assert [s["volume"] for s in segments] == [
        TRACKER,
        "Pipe",
        TRACKER,
        "Layer",
        TRACKER,
        "World",
        "Shield",
        "World",
    ]
    edges = [0, 20, 22, 100, 101, 300, 400, 410, 2500]
    assert [s["from"] for s in segments] == approx(edges[:-1])
    assert [s["to"] for s in segments] == approx(edges[1:])
    assert [s["thickness"] for s in segments] == approx(np.diff(edges))
    for key, weights in {
        "density": {m: DENSITY[m] / 10 for m in DENSITY},
        "x0": {m: 1 / X0[m] for m in X0},
    }.items():
        steps = [s["thickness"] * weights.get(s["material"], 0) for s in segments]
        assert [s[key] for s in segments] == approx(np.cumsum(steps), rel=1e-6)
    assert segments[1]["path"] == ["World", TRACKER, "Pipe"]
    assert segments[-1]["path"] == ["World"]


def test_paths_tell_copies_apart(daemon, toy):
    through_tanks = toy.json("ray?origin=200,-100,1500&direction=-2,1,1&range=-inf,inf")["segments"]
    assert [s["path"][1] for s in through_tanks if s["volume"] == "Tank"] == ["tank#1", "tank#2"]
    twins = Geometry(
        daemon, gdml(box("Box", 10), volume("Twin", "Box"), physvol("Twin", 20) + physvol("Twin", 40))
    )
    assert [s["path"][1] for s in twins.json("ray?eta=0")["segments"][1::2]] == ["Twin[0]", "Twin[1]"]


def test_a_ray_along_many_cells_names_each(daemon):
    cells = """<replicavol number="20000"><volumeref ref="Cell"/><replicate_along_axis><direction x="1"/>
        <width value="0.01" unit="mm"/><offset value="0" unit="mm"/></replicate_along_axis></replicavol>"""
    volumes = volume("Cell", "Box") + volume("Stack", "Box", daughters=cells)
    stack = Geometry(daemon, gdml(box("Box", 200), volumes, physvol("Stack")))
    segments = stack.json("ray?eta=0&range=-inf,inf&volume=Stack")["segments"]
    assert [s["path"][-1] for s in segments] == ["Cell"] + [f"Cell#{copy}" for copy in range(1, 20000)]


@pytest.mark.parametrize("quantity", ["density", "x0", "lambda", "length", "steps"])
def test_the_total_equals_the_pixel_over_the_same_range(toy, quantity):
    random = np.random.default_rng(6)
    for _ in range(12):
        origin, direction = (",".join(map(str, random.uniform(-150, 150, 3))) for _ in range(2))
        ray = {
            "origin": origin,
            "direction": direction,
            "range": random.choice(["-inf,inf", "0,inf", "-70,333"]),
        }
        ray |= random.choice([{}, {"exclude": "G4_AIR"}, {"hide": "Layer"}, {"within": "250,300"}])
        total = toy.json("ray", **ray)["total"][quantity]
        assert total == approx(toy.pixel(0, 0, quantity=quantity, **ray), rel=1e-4, abs=1e-12), ray


def test_angles_give_a_direction(toy):
    assert toy.json("ray?theta=90&phi=90")["direction"] == [0, 1, 0]
    assert toy.json("ray?theta=180")["direction"] == [0, 0, -1]
    assert toy.json("ray?eta=1&phi=180")["direction"] == approx([-1 / np.cosh(1), 0, np.tanh(1)])


def test_a_ray_that_misses_the_world_is_empty(toy):
    ray = toy.json("ray?origin=9000,0,0&direction=1,0,0")
    assert ray["segments"] == [] and ray["total"]["density"] == 0
    assert toy.csv("ray?origin=9000,0,0&direction=1,0,0") == []


def test_csv_and_text_have_the_rows_of_json(toy):
    segments, rows = toy.json("ray?eta=0.5&phi=20")["segments"], toy.csv("ray?eta=0.5&phi=20")
    assert [row["path"] for row in rows] == ["/".join(s["path"]) for s in segments]
    assert [float(row["x0"]) for row in rows] == approx([s["x0"] for s in segments], rel=1e-10)
    heading, *lines = toy.ask("ray?eta=0.5&phi=20&format=text").text.split("\n\n")[0].splitlines()
    assert heading.split() == list(rows[0])
    assert [line[heading.index("material") :].split()[0] for line in lines] == [
        s["material"] for s in segments
    ]
    ends = heading.index("thickness") + len("thickness")
    assert [float(line[:ends].split()[-1]) for line in lines] == approx(
        [s["thickness"] for s in segments], rel=1e-6
    )
