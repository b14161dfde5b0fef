"""What an overlap costs: the mass at stake, the warning of swallowed volumes, and `minus`."""

import math
import re

import pytest
from harness import gdml, physvol, run_xrayd, volume
from pytest import approx
from toy import Geometry

LEAD, IRON, ALUMINIUM, AIR = 11.35e-6, 7.874e-6, 2.699e-6, 1.20479e-9  # kg/mm3


def box(name, x, y=None, z=None):
    return f'<box name="{name}" x="{x}" y="{y or x}" z="{z or x}"/>'


def tube(name, rmin, rmax, z):
    return f'<tube name="{name}" rmin="{rmin}" rmax="{rmax}" z="{z}" deltaphi="360" aunit="deg"/>'


def swallowed(daemon, body):
    return [
        w for w in daemon.post(body).expect(200, 201).json()["warnings"] if w["kind"] == "swallowed-volume"
    ]


def kilograms(warning):
    return float(re.search(r"about (\S+) kg", warning["message"])[1])


def trays():
    """In each of three trays, lead and aluminium share 10 x 20 x 20 mm, and a pin of iron is 15 mm out."""
    load = physvol("Lead", -5) + physvol("Light", 5) + physvol("Pin", 0, 0, 45)
    return gdml(
        box("b", 20) + box("pin", 2, 2, 40) + box("tray", 100),
        volume("Lead", "b", "G4_Pb")
        + volume("Light", "b", "G4_Al")
        + volume("Pin", "pin", "G4_Fe")
        + volume("Tray", "tray", "G4_AIR", load),
        "".join(physvol("Tray", x) for x in (0, 200, 400)),
    )


@pytest.mark.parametrize(
    ("query", "copies"),
    [("", 3), ("volume=Tray", 1), ("within=300,400", 2), ("within=215,400", 2)],
)
def test_mass_counts_every_copy(daemon, query, copies):
    pin, blocks = Geometry(daemon, trays()).json(f"overlaps?{query}")["overlaps"]
    assert blocks["mass"] == approx(copies * 4000 * (LEAD - ALUMINIUM), rel=1e-3)
    assert pin["mass"] == approx(copies * 60 * IRON, rel=0.12)


def test_sort_and_filters(daemon):
    geometry = Geometry(daemon, trays())
    assert [o["kind"] for o in geometry.json("overlaps?sort=mass")["overlaps"]] == ["overlap", "protrusion"]
    assert [o["kind"] for o in geometry.json("overlaps?show=Pin")["overlaps"]] == ["protrusion"]
    (blocks,) = geometry.json("overlaps?only=G4_Al")["overlaps"]
    assert blocks["mass"] == approx(3 * 4000 * ALUMINIUM, rel=1e-3)


def test_a_thin_shared_shell_is_weighed(daemon):
    volumes = volume("In", "in", "G4_Pb") + volume("Out", "out", "G4_Al")
    body = gdml(
        tube("in", 300, 400.01, 800) + tube("out", 400, 450, 800), volumes, physvol("In") + physvol("Out")
    )
    (found,) = Geometry(daemon, body).json("overlaps")["overlaps"]
    assert found["mass"] == approx(2 * math.pi * 400 * 0.01 * 800 * (LEAD - ALUMINIUM), rel=0.15)


def nugget(x):
    """A nugget of lead, a millionth of its envelope, at x. A sibling of air lies beyond x = 300."""
    volumes = volume("Nugget", "n", "G4_Pb") + volume("Envelope", "e", "G4_Galactic", physvol("Nugget", x))
    solids = box("n", 8) + box("e", 800) + box("s", 100, 50, 50)
    return gdml(solids, volumes + volume("Space", "s", "G4_AIR"), physvol("Space", 350) + physvol("Envelope"))


def test_small_dense_contents_count(daemon):
    (found,) = Geometry(daemon, nugget(350)).json("overlaps")["overlaps"]
    assert found["mass"] == approx(512 * LEAD + 250000 * AIR, rel=0.1)
    (warning,) = swallowed(daemon, nugget(350))
    assert "'Envelope'" in warning["message"] and kilograms(warning) == approx(512 * LEAD, rel=0.05)
    assert swallowed(daemon, nugget(0)) == []


@pytest.mark.parametrize(("x", "share"), [(0, 1), (240, 0.65), (360, None), (500, None)])
def test_a_volume_that_loses_most_of_its_mass_is_named(daemon, x, share):
    volumes = volume("Envelope", "a", "G4_AIR") + volume("Calorimeter", "b", "G4_Pb")
    body = gdml(
        box("a", 600) + box("b", 400), volumes, physvol("Envelope") + physvol("Calorimeter", x), world=2000
    )
    warnings = swallowed(daemon, body)
    assert [kilograms(w) for w in warnings] == ([approx(share * 726.4, rel=0.05)] if share else [])
    assert all(
        re.search("'Calorimeter'.*'Envelope'", w["message"]) and ".root" not in w["message"] for w in warnings
    )


def test_the_atlas_export_has_lost_its_calorimeter(daemon, corpus):
    message = swallowed(daemon, (corpus / "real" / "atlas.gdml.gz").read_bytes())[0]["message"]
    assert "'TILE'" in message and "upload the .root file" in message


def test_one_pair_can_be_of_both_kinds(daemon):
    volumes = volume("A", "a", "G4_Fe") + volume("B", "b", "G4_Al", physvol("A", 46))
    body = gdml(box("a", 10) + box("b", 100), volumes, physvol("B") + physvol("A", -52))
    found = Geometry(daemon, body).json("overlaps")["overlaps"]
    assert [(o["kind"], o["count"]) for o in found] == [("overlap", 1), ("protrusion", 1)]


def test_coincident_copies_are_counted_and_not_compared(daemon):
    body = gdml(box("b", 100), volume("Block", "b"), physvol("Block") * 3000 + physvol("Block", 90))
    report = Geometry(daemon, body).json("overlaps")
    assert [o["count"] for o in report["overlaps"]] == [3001 * 3000 // 2] and report["sampling"]["pairs"] == 2


def rings(suffix="", before="", after=""):
    solids = '<torus name="t" rmin="5" rmax="10" rtor="50" deltaphi="360" aunit="deg"/>' + box("b", 20)
    volumes = (
        volume("Far", "b")
        + volume(f"Ring{suffix}", "t", "G4_Fe")
        + volume(f"Hoop{suffix}_refl", "t", "G4_Al")
    )
    return gdml(
        solids, volumes, before + physvol(f"Ring{suffix}") + physvol(f"Hoop{suffix}_refl", 25, 0, 15) + after
    )


def test_figures_do_not_depend_on_what_is_far_away(daemon):
    bodies = rings(), rings(before=physvol("Far", 400))
    alone, beside = (Geometry(daemon, body).json("overlaps")["overlaps"][0] for body in bodies)
    assert alone["mass"] > 0 and all(alone[key] == beside[key] for key in ("depth", "point", "mass"))


def test_minus_lists_only_new_pairs(daemon, tmp_path):
    old, same = rings("0x55d0a1b2"), rings("0x7f3e9c40", physvol("Far", 400))
    worse = rings("0x7f3e9c40", after=physvol("Far", 495))
    report = Geometry(daemon, worse).json("overlaps", minus=daemon.upload(old)["id"])
    assert (report["total"], report["known"], report["overlaps"][0]["volumes"]) == (1, 1, ["Far", "World"])
    for name, body in (("old", old), ("same", same), ("worse", worse)):
        (tmp_path / name).write_text(body)
    runs = [run_xrayd("overlaps", tmp_path / name, f"minus={tmp_path / 'old'}") for name in ("same", "worse")]
    assert [run.returncode for run in runs] == [0, 1]


def test_the_deadline_stops_the_search_of_one_pair(start_daemon):
    """Left to finish, it takes far longer and answers 200."""
    daemon = start_daemon("--request-timeout", "1", "--threads", "4")
    Geometry(daemon, rings()).ask("overlaps", samples=1000000).problem(503)
