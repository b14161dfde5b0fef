"""The overlaps route, and the hint on pictures that depend on one."""

from urllib.parse import parse_qs

import pytest
from pytest import approx
from toy import Geometry, faulty_gdml, numbers


@pytest.fixture
def faulty(daemon):
    return Geometry(daemon, faulty_gdml())


def test_both_kinds_are_found_with_the_deepest_first(faulty):
    report = faulty.json("overlaps")
    siblings, protrusion = report["overlaps"]
    assert report["total"] == 2 and report["sampling"]["rays"] > 0
    assert (siblings["kind"], sorted(siblings["volumes"])) == ("overlap", ["Left", "Right é"])
    assert (protrusion["kind"], protrusion["volumes"]) == ("protrusion", ["Peg", "Holder"])
    assert (siblings["depth"], protrusion["depth"]) == approx((4, 1), rel=0.02)
    assert siblings["point"] == approx([8, 0, 0], abs=10.01) and 5.99 < siblings["point"][0] < 10.01
    assert protrusion["point"] == approx([10.5, 200, 0], abs=5.01) and protrusion["point"][0] > 9.99
    assert [row["second"] for row in faulty.csv("overlaps")] == [siblings["volumes"][1], "Holder"]


@pytest.mark.parametrize(
    ("query", "total", "kinds"),
    [
        ("limit=1", 2, ["overlap"]),
        ("limit=0", 2, []),
        ("tolerance=2", 1, ["overlap"]),
        ("volume=Holder", 1, ["protrusion"]),
        ("hide=Left", 1, ["protrusion"]),
        ("exclude=G4_WATER", 1, ["protrusion"]),
        ("within=100,100", 1, ["overlap"]),
    ],
)
def test_parameters_narrow_the_report(faulty, query, total, kinds):
    report = faulty.json(f"overlaps?{query}")
    assert (report["total"], [overlap["kind"] for overlap in report["overlaps"]]) == (total, kinds)


def test_a_sound_geometry_has_none(toy):
    report = toy.json("overlaps?samples=300")
    assert (report["total"], report["overlaps"], report["sampling"]["samples"]) == (0, [], 300)


def test_a_picture_that_depends_on_an_overlap_says_where(daemon, faulty):
    query = "render?view=x&window=-20,20,-20,20&width=4"
    assert "X-Xray-Overlap" not in faulty.ask(query).headers, "between two of water nothing is at stake"
    faulty = Geometry(daemon, faulty_gdml().replace("G4_WATER", "G4_Cu", 1))
    hint = parse_qs(faulty.ask(query).headers["X-Xray-Overlap"])
    assert sorted(hint["first"] + hint["second"]) == ["Left", "Right é"]
    column, row = int(hint["column"][0]), int(hint["row"][0])
    assert numbers(hint["point"][0]) == approx([8, 10 * column - 15, 15 - 10 * row], abs=0.01)
    assert "X-Xray-Overlap" not in faulty.ask(query, range="-100,5").headers


def test_cms_has_boards_that_stick_out(daemon, corpus):
    cms = Geometry(daemon, (corpus / "real" / "cms2015.gdml.gz").read_bytes())
    board = cms.json("volumes?search=ME12FR4Body")["volumes"][0]
    report = cms.json("overlaps", volume=board["path"][-2])
    assert board["name"] in [o["volumes"][0] for o in report["overlaps"] if o["kind"] == "protrusion"]
