"""The tree, the filters, and the tabs for slices, r-z maps, budgets and comparisons."""

import csv
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pytest
from geometries import LEAD_DENSITY, tank
from harness import gdml, physvol, volume, wait_until
from page import KEYS, SELECT_ALL
from PIL import ImageColor


def test_the_tree_opens_and_a_search_isolates_a_volume(page):
    page.open("geometry=water").click("#tree [aria-label='Daughters of Tank']")
    page.shows("#tree ul", "Core")
    page.type("#volume-search", "cor")
    wait_until(lambda: page.text("#tree .name") == "Core")
    page.click("#tree .name")
    assert page.sharp().state["volume"] == "Core"
    page.hover(0, 0)
    page.shows("#value", f"{2 * LEAD_DENSITY} g/cm²")


def test_a_long_level_comes_a_page_at_a_time(page):
    names = [f"Part{i}" for i in range(130)]
    volumes = "".join(volume(name, "part") for name in names)
    daughters = "".join(physvol(name, x=2 * i) for i, name in enumerate(names))
    page.daemon.upload(gdml('<box name="part" x="1" y="1" z="1"/>', volumes, daughters), name="many")
    page.open("geometry=many").shows("#tree", "30 more")
    page.click("#tree .link")
    page.find("#tree .more")
    assert sorted(page.text("#tree .name").split()) == sorted(names)


@pytest.mark.parametrize(
    ("key", "name", "value"),
    [("exclude", "G4_Pb", 8), ("only", "G4_Pb", 2 * LEAD_DENSITY), ("hide", "Tank", 0), ("show", "Block", 0)],
)
def test_a_filter_is_set_from_a_list_and_lifted_from_its_chip(page, key, name, value):
    page.open("geometry=water&window=-200,200,-200,200").click("#material-section summary")
    page.find(f"[aria-label='{key} {name}']").send_keys(" ")
    assert page.sharp().state[key] == name
    page.hover(0, 0)
    assert page.value() == pytest.approx(value)
    page.click(".chip")
    page.sharp().hover(0, 0)
    page.shows("#value", f"{8 + 2 * LEAD_DENSITY} g/cm²")


def test_transmission_takes_an_energy(page):
    page.open("geometry=water").choose("quantity", "transmission")
    page.type("[name=energy]", "100")
    page.sharp().hover(30, 30)
    page.shows("#value", "0.181")  # 10 g/cm2 of water, at NIST's 0.1707 cm2/g
    page.choose("quantity", "length")
    page.sharp().hover(30, 30)
    page.shows("#value", "1000 mm")


def test_a_slice_has_a_legend_and_a_plane_that_moves(page):
    colors = {m["name"]: m["color"] for m in page.daemon.ask("water", "materials").json()["materials"]}
    page.open("geometry=water&view=etaphi").click("#tab-slice")
    page.shows("#legend", "G4_Pb")
    assert page.color(0, 0) == ImageColor.getrgb(colors["G4_Pb"])
    page.hover(30, 30)
    page.shows("#value", "G4_WATER")
    page.find("#depth").send_keys(3 * KEYS["PageUp"])  # a tenth of the detector each
    assert 20 < page.numbers("origin")[2] < 50
    wait_until(lambda: "G4_WATER" in (legend := page.text("#legend")) and "G4_Pb" not in legend)
    assert page.color(0, 0) == ImageColor.getrgb(colors["G4_WATER"])
    assert "G4_WATER" in page.save("#save-picture", "water-slice.svg").read_text()


def test_a_long_name_fits_in_the_table_of_a_ray(page):
    name = "PixelBarrelLadderFullSensorActive"
    solid = '<box name="part" x="9" y="9" z="9"/>'
    page.daemon.upload(gdml(solid, volume(name, "part"), physvol(name)), name="long")
    page.emulate(width=1000)
    page.open("geometry=long&pick=0,0").shows("#ray", name)
    parts = "[...document.querySelectorAll('#ray .name, #ray .scroll')]"
    assert not page.script(f"return {parts}.some((e) => e.scrollWidth > e.clientWidth)")


def test_the_budget_follows_its_settings(page):
    page.open("geometry=water&quantity=steps").click("#tab-budget")
    first = page.find("#budget img").get_attribute("src")
    page.choose("by", "volume")
    page.type("[name=bins]", "7")
    wait_until(lambda: page.script("return document.querySelector('#budget img').src") != first)
    assert "Tank" in page.save("#save-picture", "water-budget.svg").read_text()
    heading, *rows = csv.reader(page.save("#save-data", "water-budget.csv").read_text().splitlines())
    assert "Tank" in heading and len(rows) == 7


def test_the_budget_is_split_by_a_mother_or_by_named_volumes(page):
    page.open("geometry=water&tab=budget&mother=Tank")
    assert page.find("[name=by]").get_attribute("value") == "volume"
    page.type("[name=parts]", "Core")
    heading, *_ = csv.reader(page.save("#save-data", "water-budget.csv").read_text().splitlines())
    assert sorted(heading[3:]) == ["Core", "World"]
    page.choose("by", "")
    assert page.state == {"geometry": "water", "tab": "budget"}


def test_the_budget_takes_an_origin_and_a_range_but_not_those_of_a_plane(page):
    page.open("geometry=water&view=etaphi&origin=30,30,0&range=0,5").click("#tab-budget")
    page.choose("quantity", "density")
    page.shows("#chips", "origin")
    rows = csv.DictReader(page.save("#save-data", "water-budget.csv").read_text().splitlines())
    assert [float(row["total"]) for row in rows] == pytest.approx(50 * [0.5])  # 5 mm of water
    page.open("geometry=water&origin=0,0,30&range=-5,5").click("#tab-budget")
    assert page.state == {"geometry": "water", "tab": "budget"}
    page.type("[name=range][aria-label=Far]", "70")
    assert page.state["range"] == "0,70"
    page.click("#tab-render")
    page.type("[name=range][aria-label=Far]", "80")
    assert page.state["range"] == "-inf,80"


def test_a_subdetector_that_is_clicked_in_the_budget_stays_where_it_stands(page):
    page.open("geometry=water&tab=budget&quantity=length&bins=1&span=-0.01,0.01&axis=phi&over=-0.01,0.01")
    page.click("#tree .name[data-name=Block]")
    assert page.state["show"] == "Block" and "volume" not in page.state
    (row,) = csv.DictReader(page.save("#save-data", "water-budget.csv").read_text().splitlines())
    assert float(row["total"]) == 0  # along x, beside the block; in its own frame that would be 20 mm
    page.click("#tree .name[aria-pressed=true]")
    assert "show" not in page.state
    page.choose("by", "volume")
    page.click("#tree .name[data-name=Tank]")
    wait_until(lambda: "Core" in page.budget())
    assert "Material budget of Tank" in page.budget()


def test_groups_label_and_order_the_budget(page):
    page.open("geometry=water&tab=budget&bins=3&top=2").type("#groups", "Wet & soft = G4_WATER")
    page.type("#groups", "Heavy=G4_Pb,G4_P*")
    groups = ["Wet & soft=G4_WATER", "Heavy=G4_Pb,G4_P*"]
    assert parse_qs(urlsplit(page.browser.current_url).query)["group"] == groups
    page.browser.refresh()
    assert page.find("#groups").get_property("value").splitlines() == groups
    assert "Heavy Wet & soft" in page.budget()  # from the top of the stack
    heading, *_ = csv.reader(page.save("#save-data", "water-budget.csv").read_text().splitlines())
    assert heading[3:] == ["Wet & soft", "Heavy", "(other materials)"]
    page.click("#copy-curl")
    assert page.find("#command").get_property("value").count("group=") == 2
    page.press("Escape")
    page.choose("by", "volume")
    page.shows("#budget", "no volume is named")
    page.type("#groups", SELECT_ALL + "Middle=Core")
    assert "Other volumes Middle" in page.budget()


def test_the_tree_and_the_materials_have_masses(page):
    core, block = 0.008 * LEAD_DENSITY, 0.064 * LEAD_DENSITY
    page.open("geometry=water").click("#tree [aria-label='Daughters of Tank']")
    for name, kg in {"Tank": 0.992 + core, "Block": block, "Core": core}.items():
        assert page.mass("#tree", name) == pytest.approx(kg, rel=0.02)
    assert "±" in page.find("#tree .mass").get_attribute("title")
    assert page.requests("by=material") == []

    page.click("#material-section summary")
    assert page.mass("#materials", "G4_Pb") == pytest.approx(core + block, rel=0.02)
    page.click("#tree [aria-label='hide Block']")
    wait_until(lambda: page.mass("#materials", "G4_Pb") < 0.5, "the block to go")
    assert page.mass("#materials", "G4_Pb") == pytest.approx(core, rel=0.05)
    assert float(page.shows("#material-total", "kg").split()[0]) == pytest.approx(0.992 + core, rel=0.02)

    page.type("#volume-search", "cor")
    page.shows("#tree", "weigh")
    page.click("#tree .mass")
    assert page.mass("#tree", "Core") == pytest.approx(core, rel=0.003)


def test_a_mass_has_the_unit_that_suits_it_and_the_materials_open_into_view(page):
    solid = '<box name="grain" x="0.2" y="0.2" z="0.2"/>'
    page.daemon.upload(gdml(solid, volume("Grain", "grain", "G4_WATER"), physvol("Grain")), name="grain")
    page.emulate(height=480)
    assert page.open("geometry=grain").mass("#tree", "Grain") == pytest.approx(8e-9, rel=0.02)
    assert "µg" in page.text("#tree")
    page.click("#material-section summary")
    page.shows("#materials", "G4_WATER")
    assert page.script("return document.getElementById('materials').getBoundingClientRect().bottom") <= 480


def test_the_rz_map_is_a_mean_around_the_axis(page):
    silicon, iron = 2.33, 7.874
    page.emulate(width=1000, height=480)
    page.open("geometry=barrel&window=-1,1,-1,1").sharp().click("#tab-rz")
    assert page.state == {"geometry": "barrel", "tab": "rz"}
    page.shows("#timing", "traced")
    page.type("[aria-label='Greatest r']", "250")
    page.sharp().hover(0, 110)
    assert page.value() == pytest.approx(silicon)
    assert page.plot["window"][2:] == [0, 250]
    assert page.color(0, 110) != page.color(0, 160) == page.color(-190, 60)
    page.hover(300, 150)
    page.shows("#value", f"{iron / 2:.3} g/cm³")
    assert float(page.text("#position").split("η")[1]) == pytest.approx(np.arcsinh(2), abs=0.02)

    cells = np.load(page.save("#save-data", "barrel-grid.npy"))
    assert cells.shape == (page.plot["width"], page.plot["height"])
    assert cells[len(cells) // 2].mean() == pytest.approx(silicon * 20 / 250, rel=1e-3)

    page.type("[name=over]", "0")
    page.pick(300, 150)
    page.shows("#ray", "Disc")
    assert page.text("#ray-title").endswith("φ 90°")
    page.hover(300, 150)
    page.shows("#value", f"{iron:.3} g/cm³")
    page.drag(0, 100, (0, -80))
    assert page.plot["window"][2:] == [0, 250]  # there is no negative r
    page.choose("quantity", "x0")
    assert "1 / X₀" in page.save("#save-picture", "barrel-grid.svg").read_text()


def test_the_rz_map_has_samples_of_its_own(page):
    page.emulate(width=920, height=300)
    page.open("geometry=bars&samples=4").click("#tab-rz")
    assert "samples" not in page.state
    page.choose("samples", "50")
    assert 50 <= int(page.sharp().shows("#timing", "lines a cell").split()[3]) < 100
    assert "samples=50" in page.requests("/grid?")[-1]["url"]
    page.click("#tab-render")
    assert "samples" not in page.sharp().state and "line" not in page.text("#timing")


def test_two_versions_are_compared(page):
    page.open("geometry=wider&window=-200,200,-200,200").click("#tab-compare")
    page.shows("#map", "Choose the version")
    page.shows("#minus", "water")
    page.choose("minus", "water")
    page.sharp().hover(55, 0)
    page.shows("#value", "12 g/cm²")
    red, _, blue = page.color(55, 0)
    assert red > blue + 50 and min(page.color(150, 100)) > 230

    page.drop({"widest.gdml": tank(160)})
    wait_until(lambda: page.state.get("minus") == "widest")
    page.sharp().hover(70, 0)
    page.shows("#value", "−16 g/cm²")
    page.click("#tab-render")
    page.sharp().hover(55, 0)
    page.shows("#value", "12 g/cm²")
