"""Default pictures frame the detector, and not what surrounds it."""

import pytest
from harness import gdml, physvol, volume
from pytest import approx
from toy import Geometry


def frame(daemon, body):
    box = Geometry(daemon, body).json("volumes?depth=0")["frame"]
    return box["min"] + box["max"]


@pytest.mark.parametrize("world", [1000, 1e7])
def test_half_spaces_cut_the_frame(daemon, world):
    solids = """<tube name="endless" rmax="350" z="5e7" deltaphi="360" aunit="deg"/>
        <box name="half" x="5e7" y="5e7" z="5e7"/>
        <intersection name="a"><first ref="endless"/><second ref="half"/>
            <position z="24999900"/></intersection>
        <subtraction name="b"><first ref="a"/><second ref="half"/><position z="25000100"/></subtraction>
        <subtraction name="c"><first ref="b"/><second ref="half"/><position x="25000050"/></subtraction>"""
    body = gdml(solids, volume("Region", "c", "G4_Fe"), physvol("Region"), world=world)
    assert frame(daemon, body) == approx([-350, -350, -100, 50, 350, 100])


def test_earth_and_the_buildings_on_it_are_left_out(daemon):
    sizes = {
        "cell": (90, 90, 1000),
        "pit": (5000, 6000, 7000),
        "ground": (6e4, 12000, 6e4),
        "beam": (200, 200, 12000),
    }
    solids = "".join(f'<box name="{name}" x="{x}" y="{y}" z="{z}"/>' for name, (x, y, z) in sizes.items())
    cells = "".join(physvol("Cell", 100 * i, 100 * k) for i in range(-5, 6) for k in range(-5, 6))
    volumes = (
        volume("Cell", "cell", "G4_Pb")
        + volume("Pit", "pit", "G4_AIR", cells)
        + volume("Ground", "ground", "G4_SILICON_DIOXIDE", physvol("Pit", 0, 3000))
        + volume("Girder", "beam", "G4_Fe")
    )
    placed = physvol("Ground", 0, -6000) + "".join(physvol("Girder", 400 * i, 8000) for i in range(-15, 15))
    assert frame(daemon, gdml(solids, volumes, placed, world=1e5)) == approx(
        [-545, -3545, -500, 545, -2455, 500]
    )
