"""The rule for overlaps, what tells of them, and their tab."""

import csv

import pytest
from geometries import LEAD_DENSITY, bars
from harness import wait_until

IRON_DENSITY, FOAM_DENSITY = 7.874, 0.5
MAGENTA, CYAN = (255, 0, 200), (0, 200, 255)


def outlines(page):
    canvas = page.sharp().canvas()
    return [color for color in (MAGENTA, CYAN) if (canvas == color).all(axis=2).sum() > 100]


def test_a_click_on_an_overlap_goes_there(page):
    page.open("geometry=bars&tab=overlaps")
    assert "2 mm" in page.shows("#overlaps .entry", "overlaps")
    page.click("#overlaps .entry")
    assert page.numbers("origin") == pytest.approx((100, 50, 300), abs=20.01)
    assert page.numbers("origin")[0] == pytest.approx(100, abs=1.01)
    assert page.state["view"] != "x"  # which would show only one of the bars
    left, right, bottom, top = page.sharp().plot["window"]
    assert left < 0 < right < 100 and bottom < 0 < top < 100
    page.shows("#overlaps", "in World")
    assert outlines(page) == [MAGENTA, CYAN]
    assert page.text("#chips").split() == ["outline", "Left", "Right"]
    assert "Left" in page.save("#save-picture", "bars-slice.svg").read_text()
    page.click("#tab-slice")
    page.shows("#legend", "G4_Fe")
    page.click(".chip")
    assert outlines(page) == []


def test_a_picture_that_depends_on_an_overlap_leads_to_it(page):
    page.open("geometry=bars&view=x").sharp()
    assert "Left" in page.shows("#overlap-hint", "Right")
    assert f"{0.2 * (IRON_DENSITY - FOAM_DENSITY):.3} g/cm² at stake" in page.text("#overlap-hint")
    page.click("#overlap-hint button")
    assert page.numbers("origin")[0] == pytest.approx(100, abs=1.01)
    assert page.state["tab"] == "overlaps"
    assert outlines(page) == [MAGENTA, CYAN]


def test_the_example_has_no_overlap(page):
    page.open("geometry=example&tab=overlaps").shows("#overlaps", "No overlap")
    assert page.sharp().text("#overlaps .entry") == ""


def test_geant4_s_rule_holds_for_the_picture_the_ray_and_the_exports(page):
    foam_first = 10.2 * FOAM_DENSITY + 10 * IRON_DENSITY
    iron_first = 10 * FOAM_DENSITY + 10.2 * IRON_DENSITY
    page.open("geometry=bars&direction=-1,0,0&window=250,350,0,100&pick=300,50")
    page.shows("#ray .totals", f"{foam_first:.4} g/cm²")
    page.shows("#ray tr:has([data-name=Left]) .displaced", "displaces Right")
    assert "1 segment in overlaps" in page.text("#ray .hint")

    page.choose("overlap", "geant4")
    assert page.state["overlap"] == "geant4" and "geant4" in page.text("#chips")
    page.shows("#ray .totals", f"{iron_first:.4} g/cm²")
    page.shows("#ray tr:has([data-name=Right]) .displaced", "displaces Left")
    page.sharp().hover(300, 50)
    assert page.value() == pytest.approx(iron_first, abs=0.01)
    page.click("#copy-curl")
    assert "overlap=geant4" in page.find("#command").get_property("value")
    page.press("Escape")
    page.click("#tab-slice")  # which has no such parameter
    assert page.sharp().state["overlap"] == "geant4" and page.text("#chips") == ""


def test_the_budget_warns_of_overlaps_and_takes_geant4_s_rule(page):
    page.open("geometry=swallowed&tab=budget&quantity=density&bins=1&span=-0.1,0.1&range=0,100")
    assert "Overlaps put over 1% at stake" in page.budget()
    page.choose("overlap", "geant4")
    (row,) = csv.DictReader(page.save("#save-data", "swallowed-budget.csv").read_text().splitlines())
    assert float(row["total"]) == pytest.approx(10 * LEAD_DENSITY)
    assert "overlap geant4" in page.budget()
    assert "Calorimeter" in page.shows("#budget-hint", "g/cm² at stake")
    page.click("#budget-hint button")
    page.numbers("origin")
    assert outlines(page) == [MAGENTA, CYAN]  # far from the point, so the window had to widen


def test_a_swallowed_volume_is_in_plain_sight_and_leads_to_the_masses_at_stake(page):
    page.open("geometry=swallowed").shows("#warnings li", "'Calorimeter' loses most of its mass")
    page.click("#warnings .link")
    assert page.state == {"geometry": "swallowed", "tab": "overlaps", "sort": "mass"}
    *_, kg, _ = page.shows("#overlaps .entry", "kg").split()
    assert float(kg) == pytest.approx(64 * LEAD_DENSITY, rel=0.1)


def test_the_overlaps_that_another_version_has_too_are_left_out(page):
    page.daemon.upload(bars(material="Cork"), name="corked")
    page.open("geometry=bars&tab=overlaps").shows("#overlaps", "1 overlap")
    wait_until(lambda: "corked" in page.text("#minus"))
    page.choose("minus", "corked")
    assert "1 that corked has too" in page.shows("#overlaps", "No new overlap")
