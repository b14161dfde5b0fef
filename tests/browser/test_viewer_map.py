"""The picture: moving it, reading it, and the address that holds it."""

import re

import numpy as np
import pytest
from geometries import LEAD_DENSITY
from harness import gdml, physvol, volume, wait_until
from page import KEYS, SELECT_ALL, SHIFT

WINDOW = "geometry=water&window=-200,200,-200,200"
LINEAR = f"{WINDOW}&scale=linear&limits=0,51"  # five levels to a g/cm2


def centre(window):
    return window.reshape(2, 2).mean(axis=1)


def test_the_picture_is_the_right_way_up_and_names_its_time(page):
    page.open(LINEAR).sharp()
    assert page.color(30, 30) == (50, 50, 50)
    assert page.color(150, 100) == (227, 227, 227)
    assert page.color(150, -100) == page.color(-150, 100) == (0, 0, 0)
    assert f"{page.plot['width']} × {page.plot['height']} traced in" in page.text("#timing")


@pytest.mark.parametrize(
    ("sides", "view"),
    [((50, 50, 900), "y"), ((900, 20, 900), "y"), ((20, 900, 900), "x"), ((900, 50, 50), None)],
    ids=["long", "flat in y", "flat in x", "long in x"],
)
def test_a_long_or_flat_detector_opens_from_the_side_that_shows_most(page, sides, view):
    solid = '<box name="part" x="{}" y="{}" z="{}"/>'.format(*sides)
    page.daemon.upload(gdml(solid, volume("Part", "part"), physvol("Part")), name="shaped")
    page.open("geometry=shaped").sharp()
    assert page.state.get("view") == view
    assert all(("view=" in entry["url"]) == bool(view) for entry in page.requests("/render?"))
    page.click("[name=view][value=z]")
    assert page.sharp().state.get("view", "z") == "z"
    assert "view" not in page.open("geometry=shaped&window=-99,99,-99,99").sharp().state


def test_the_value_under_the_cursor_is_exact(page):
    page.open(WINDOW).sharp().hover(150, 100)
    page.shows("#value", f"{4 * LEAD_DENSITY} g/cm²")
    x, y = re.fullmatch(r"x (\S+) mm, y (\S+) mm", page.text("#position")).groups()
    assert (float(x), float(y)) == pytest.approx((150, 100), abs=1)
    page.hover(30, -30)
    page.shows("#value", "10 g/cm²")


def test_scrolling_zooms_about_the_cursor_and_back_undoes_it(page):
    page.open("geometry=water").sharp()
    before, position = page.plot["window"], page.position(40, 20)
    page.scroll(40, 20, -300)
    window = page.numbers("window")
    assert window[1] - window[0] < 0.6 * (before[1] - before[0])
    assert page.sharp().position(40, 20) == pytest.approx(position, abs=1)
    page.browser.back()
    assert page.sharp().plot["window"] == before


def test_dragging_pans_as_one_step_of_history(page):
    page.open(LINEAR).sharp()
    position = page.position(0, 0)
    page.drag(0, 0, (80, -60))
    assert page.sharp().position(0, 0) - position == pytest.approx((80, -60), abs=1)
    assert page.color(150, 100) == (227, 227, 227)
    assert "pick" not in page.state
    page.browser.back()
    assert page.state["window"] == "-200,200,-200,200"


def test_two_fingers_zoom(page):
    page.open(WINDOW).sharp()
    for kind, reach in [("touchStart", 50), ("touchMove", 75), ("touchMove", 100)]:
        fingers = [{"x": 700 + side * reach, "y": 350, "id": side + 1} for side in (-1, 1)]
        page.command("Input.dispatchTouchEvent", type=kind, touchPoints=fingers)
    page.command("Input.dispatchTouchEvent", type="touchEnd", touchPoints=[])
    wait_until(lambda: np.diff(page.numbers("window"))[2] == pytest.approx(200, rel=0.01), "half the height")
    assert "pick" not in page.state


@pytest.mark.parametrize("tool", ["shift", "button"])
def test_dragging_turns(page, tool):
    page.open(WINDOW).sharp()
    if tool == "button":
        page.click("#tool-turn")
    page.drag(0, 0, (100, 50), with_shift_key=tool == "shift")
    x, y, z = page.numbers("direction")
    assert x < -0.4 and y > 0.2 and z > 0.6  # the near side went right and down
    page.sharp().pick(0, 0)
    page.shows("#ray", "Core")


def test_a_picked_ray_lists_what_it_crosses(page):
    page.open(WINDOW).sharp().pick(2, 3)
    page.shows("#ray .totals", f"{8 + 2 * LEAD_DENSITY} g/cm²")
    assert page.text("#ray tbody .name").split() == ["World", "Tank", "Core", "Tank", "World"]
    assert page.text("#ray tbody td:nth-child(3)").split() == ["450", "40", "20", "40", "450"]
    assert "G4_Pb" in page.save("#ray-save", "water-ray.csv").read_text()


@pytest.mark.parametrize(
    "view", ["view=etaphi", "view=thetaphi", "direction=1,2,3&range=-20,30", "view=x&source=-400,0,0"]
)
def test_a_picked_ray_adds_up_to_the_value_under_the_cursor(page, view):
    page.open(f"geometry=water&{view}").sharp().pick(3, 20)
    total = page.shows("#ray .totals", "g/cm²").split()[0]
    page.sharp().hover(*page.numbers("pick"))
    assert page.value() == pytest.approx(float(total), rel=0.02)
    assert float(total) > 1


def test_the_table_of_a_ray_leaves_the_scale_as_it_was(page):
    page.open("geometry=water&window=-300,300,-100,100").sharp()
    before = page.position(100, 100) - page.position(0, 0)
    page.pick(280, 0)
    page.shows("#ray", "World")
    assert page.sharp().position(100, 100) - page.position(0, 0) == pytest.approx(before, abs=2)
    assert page.plot["window"][1] > 280


def test_a_link_brings_back_the_whole_view(page):
    page.open("geometry=example").sharp()
    page.click("[name=view][value=y]")
    page.choose("quantity", "x0")
    page.choose("colormap", "magma")
    page.choose("scale", "linear")
    page.type("[name=limits]:last-child", "40")
    page.type("[name=range]", "0")
    page.sharp().scroll(500, 200, -300)
    page.numbers("window")
    page.sharp().pick(500, 200)
    table, picture, state = page.shows("#ray", "Crystal"), page.sharp().canvas(), page.state
    assert state.keys() == {
        "geometry",
        "view",
        "quantity",
        "colormap",
        "scale",
        "limits",
        "range",
        "window",
        "pick",
    }
    assert state["range"] == "0,inf" and state["limits"].endswith(",40")

    page.browser.refresh()
    assert page.shows("#ray", "Crystal") == table
    assert np.array_equal(page.sharp().canvas(), picture)
    assert page.find("#quantity").get_property("value") == "x0"
    assert page.find("[name=view][value=y]").is_selected()


def test_new_limits_keep_a_logarithmic_scale_if_they_can(page):
    page.open("geometry=example").sharp().type("[name=limits]:last-child", "900")
    assert page.sharp().state["scale"] == "log"
    low, high = page.numbers("limits")
    assert 0 < low < high == 900
    page.type("[name=limits]", SELECT_ALL + "0")
    assert page.sharp().state == {"geometry": "example", "limits": "0,900", "scale": "linear"}
    page.choose("scale", "log")
    assert page.sharp().state == {"geometry": "example", "scale": "log"}


def test_a_coarse_picture_comes_first_and_a_stale_request_is_cancelled(page):
    page.open("geometry=example&view=etaphi&samples=16")  # minutes of work on a CPU
    wait_until(lambda: page.requests("samples=16"), "the sharp request")
    assert "traced in" in page.text("#timing")
    widths = [int(re.search(r"width=(\d+)", entry["url"])[1]) for entry in page.requests("height=")]
    assert widths[0] < page.plot["width"] / 3 and widths[-1] == page.plot["width"]
    page.choose("samples", "")
    page.sharp()
    assert [entry["fate"] for entry in page.requests("samples=16")] == ["AbortError"]


def test_a_refused_parameter_is_explained_and_can_be_mended(page):
    page.open("geometry=water&volume=Tnak")
    assert "Tank" in page.shows("#map-error", "Tnak")
    page.click(".chip")
    page.sharp()
    assert page.state == {"geometry": "water"} and page.text("#map-error") == ""


def test_the_keyboard_does_it_all(page):
    page.open(WINDOW).sharp()
    page.find("#help").send_keys(KEYS["Tab"])
    assert page.browser.switch_to.active_element.get_attribute("id") == "canvas"
    page.press("+")
    wait_until(lambda: np.diff(page.numbers("window"))[2] == pytest.approx(400 / 1.5, rel=1e-3), "a zoom")
    page.press("Enter")
    page.shows("#ray", "Core")
    page.press("Escape", "Right")
    wait_until(lambda: centre(page.numbers("window"))[0] > 10)
    assert page.text("#ray") == ""
    page.press(SHIFT + KEYS["Left"])
    assert page.numbers("direction")[0] > 0
    page.find("#tab-render").send_keys(KEYS["Right"])
    assert page.state["tab"] == "slice"


@pytest.mark.parametrize("tab", ["render", "slice", "rz", "budget", "overlaps", "compare"])
def test_a_narrow_window_needs_no_sideways_scrolling(page, tab):
    page.emulate(width=360, height=700)
    page.open(f"geometry=bars&tab={tab}&minus=water&pick=60,50")
    shown = page.find("#budget img") if tab == "budget" else page.sharp().find("#canvas")
    assert shown.size["width"] > 300
    assert page.script("return document.documentElement.scrollWidth <= document.documentElement.clientWidth")


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_the_theme_follows_the_system_until_it_is_switched(page, theme):
    def is_light():
        return page.sharp().canvas()[0, 0].mean() > 128

    page.emulate(theme=theme)
    page.open(WINDOW)
    assert is_light() == (theme == "light")
    page.click("#theme")
    page.browser.refresh()
    assert is_light() == (theme == "dark")
