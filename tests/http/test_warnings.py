"""An answer says when overlaps, a volume's own frame or the hall make it misleading."""

import math
import re
from urllib.parse import parse_qsl

import pytest
from harness import gdml, physvol, run_xrayd, volume
from pytest import approx
from toy import DENSITY, X0, Geometry, box, numbers, svg_texts, toy_gdml, tube

CENTRAL = "budget?bins=2&span=-0.01,0.01&rays=2000"
LEAD_LESS_AIR = DENSITY["G4_Pb"] - DENSITY["G4_AIR"]


def rings_gdml(overlap):
    """A Gap of air from r = 100 to 200, then a Yoke of lead to 300, which reaches `overlap` into it."""
    solids = tube("GapTube", 100, 200) + tube("YokeTube", 200 - overlap, 300)
    volumes = volume("Gap", "GapTube", "G4_AIR") + volume("Yoke", "YokeTube", "G4_Pb")
    return gdml(solids, volumes, physvol("Gap") + physvol("Yoke"), world=4000)


def swallowed_gdml():
    volumes = volume("Envelope", "Large", "G4_AIR") + volume("Calorimeter", "Small", "G4_Pb")
    return gdml(box("Large", 600) + box("Small", 400), volumes, physvol("Envelope") + physvol("Calorimeter"))


def hint(reply):
    return dict(parse_qsl(reply.expect(200).headers["X-Xray-Overlap"], strict_parsing=True))


def warnings(geometry, query, **more):
    """{kind: message}, which the text and the plot must have too."""
    found = {entry["kind"]: entry["message"] for entry in geometry.json(query, **more)["warnings"]}
    text = geometry.ask(query, format="text", **more).expect(200).text
    assert re.findall("^Warning: (.*)", text, re.M) == list(found.values())
    plot = " ".join(svg_texts(geometry.ask(query, format="svg", **more)))
    assert all(message in plot for message in found.values())
    return found


@pytest.mark.parametrize(
    ("overlap", "origin", "lead"),
    [("placed", 0, 100), ("placed", 400, 100), ("geant4", 0, 100), ("geant4", 400, 120)],
)
def test_each_route_follows_the_rule(daemon, overlap, origin, lead):
    """Geant4 stays in the volume that it entered first: outwards the Gap, and inwards the Yoke."""
    rings = Geometry(daemon, rings_gdml(20))
    common = {"overlap": overlap, "origin": f"{origin},0,0", "range": "0,400", "only": "G4_Pb"}
    direction, phi = ("-1,0,0", 180) if origin else ("1,0,0", 0)
    ray = rings.json("ray", direction=direction, **common)
    assert ray["total"]["length"] == approx(lead)
    assert rings.pixel(0, 0, direction=direction, quantity="length", **common) == approx(lead, rel=1e-5)
    budget = "budget?bins=1&span=-1e-5,1e-5&rays=4&quantity=length"
    assert rings.json(budget, over=f"{phi - 1e-3},{phi + 1e-3}", **common)["total"] == approx([lead])
    displaced = {segment["volume"]: segment["displaced"] for segment in ray["segments"]}
    winner, loser = ("Yoke", "Gap") if lead == 120 else ("Gap", "Yoke")
    assert displaced == {"World": [], winner: [loser], loser: []}


def test_the_header_names_the_pair_and_its_stake(daemon):
    rings = Geometry(daemon, rings_gdml(20))
    image = hint(rings.ask("render?view=x&window=-1,1,-1,1&width=1&range=0,inf"))
    budget = hint(rings.ask(CENTRAL, quantity="density"))
    assert (image["column"], image["row"]) == ("0", "0") and budget["bin"] in {"0", "1"}
    for found in (image, budget):
        assert (found["first"], found["second"]) == ("Yoke", "Gap")
        assert 180 <= math.hypot(*numbers(found["point"])[:2]) <= 200
        assert float(found["stake"]) == approx(2 * LEAD_LESS_AIR, rel=1e-3)


@pytest.mark.parametrize(("overlap", "warns"), [(0.5, False), (2, True)])
def test_a_budget_warns_when_over_one_per_cent_of_a_bin_is_at_stake(daemon, tmp_path, overlap, warns):
    rings = Geometry(daemon, rings_gdml(overlap))
    assert float(hint(rings.ask(CENTRAL))["stake"]) == approx(overlap / X0["G4_Pb"], rel=1e-3)
    assert list(warnings(rings, CENTRAL)) == ["overlap"] * warns
    (tmp_path / "rings.gdml").write_text(rings_gdml(overlap))
    done = run_xrayd("budget", tmp_path / "rings.gdml", CENTRAL.split("?")[1], "-o", tmp_path / "out.csv")
    assert done.returncode == 0
    assert ("overlap" in done.stderr.lower(), "Yoke and Gap" in done.stderr) == (warns, warns)


def test_a_budget_says_that_its_lead_was_swallowed(daemon, toy):
    swallowed = Geometry(daemon, swallowed_gdml())
    message = warnings(swallowed, CENTRAL)["overlap"]
    assert "2 of 2 bins" in message and "Calorimeter and Envelope" in message
    assert "'Calorimeter' loses most of its mass" in message
    mean_radius = 200 * 4 / math.pi * math.asinh(1)
    assert float(re.search(r"about (\S+) X0", message)[1]) == approx(mean_radius / X0["G4_Pb"], rel=0.02)
    assert "that is subtracted" in warnings(toy, CENTRAL, minus=swallowed.id)["overlap"]


@pytest.mark.parametrize("query", ["", "volume=Tracker", "volume=Pipe", "show=Tank", "overlap=geant4"])
def test_a_sound_budget_has_no_warning(toy, query):
    assert warnings(toy, f"budget?rays=2000&{query}") == {}
    assert "X-Xray-Overlap" not in toy.ask(f"budget?rays=2000&{query}").headers


def test_a_volume_that_stands_elsewhere_is_said_to_be_in_its_own_frame(daemon):
    toy = Geometry(daemon, toy_gdml().replace('"Tank"', '"Tank0x55aa0200"'))
    message = warnings(toy, CENTRAL, volume="Tank")["own-frame"]
    assert "Tank's own frame" in message and "show=Tank " in message
    assert toy.json(CENTRAL, volume="Tank")["total"][0] > 0.1
    assert toy.json(CENTRAL, show="Tank")["total"] == [0, 0]


def test_a_budget_that_is_mostly_the_hall_says_how_to_leave_it_out(daemon):
    solids = box("Outer", 30000) + box("Inner", 28000) + tube("LayerTube", 100, 110)
    solids += '<subtraction name="Walls"><first ref="Outer"/><second ref="Inner"/></subtraction>'
    volumes = volume("Hall", "Walls", "G4_CONCRETE") + volume("Layer", "LayerTube", "G4_Si")
    hall = Geometry(daemon, gdml(solids, volumes, physvol("Hall") + physvol("Layer"), world=40000))
    message = warnings(hall, CENTRAL)["hall"]
    assert "About 100%" in message and "exclude=G4_CONCRETE " in message
    for remedy in ("exclude=G4_CONCRETE", "within=500,500", "range=0,500"):
        assert hall.json(f"{CENTRAL}&{remedy}")["total"] == approx([10 / X0["G4_Si"]] * 2, rel=1e-3)
        assert warnings(hall, f"{CENTRAL}&{remedy}") == {}


@pytest.mark.parametrize(("name", "concrete"), [("alice", "HALL_CONCRETE2"), ("protodune-hd", "Concrete")])
def test_real_halls_are_found(daemon, corpus, name, concrete):
    geometry = Geometry(daemon, (corpus / "real" / f"{name}.gdml.gz").read_bytes())
    assert f"exclude={concrete} " in warnings(geometry, "budget?bins=10&rays=1000")["hall"]
    assert "hall" not in warnings(geometry, "budget?bins=10&rays=1000", exclude=concrete)


def test_a_foil_in_a_huge_world_keeps_its_budget(daemon):
    foil = '<sphere name="Shell" rmin="30" rmax="30.001" deltatheta="180" deltaphi="360" aunit="deg"/>'
    geometry = Geometry(daemon, gdml(foil, volume("Foil", "Shell", "G4_Au"), physvol("Foil"), world=1e12))
    along_one_ray = geometry.json("ray?eta=0.3&phi=10")["total"]["x0"]
    assert along_one_ray == approx(2.99e-4, rel=1e-3)
    for by in ("material", "volume"):
        budget = geometry.json("budget?bins=1&span=-1,1&rays=1000", by=by)
        assert budget["total"] == approx([along_one_ray], rel=1e-4)


def test_within_cuts_a_ray(toy):
    segments = toy.json("ray?direction=1,0.1,0&within=150,inf")["segments"]
    assert segments[-1]["to"] == approx(150)
    assert all(segment["counted"] for segment in segments)


def test_a_budget_of_the_atlas_export_names_its_lost_calorimeter(daemon, corpus):
    atlas = Geometry(daemon, (corpus / "real" / "atlas.gdml.gz").read_bytes())
    message = warnings(atlas, "budget?quantity=lambda&bins=1&span=-0.2,0.2&rays=500")["overlap"]
    assert "'TILE'" in message and "upload the .root file" in message


def test_cms_is_blamed_on_the_pair_that_matters(daemon, corpus):
    cms = Geometry(daemon, (corpus / "real" / "cms2015.gdml.gz").read_bytes())
    pixel = "render?view=y&width=1&height=1&window=8199,8201,6599,6601"
    found = hint(cms.ask(pixel))
    pair = sorted(re.sub("0x.*", "", found[key]) for key in ("first", "second"))
    assert pair in (["ME2RingP", "YE1p_b"], ["ME2RingP", "YE2p_b"])
    assert 500 < float(found["stake"]) < 2088
    assert cms.array(pixel, overlap="geant4").item() == approx(570, rel=2e-3)
    assert "show=TEC " in warnings(cms, CENTRAL, volume="TEC")["own-frame"]
