"""The render route: views, defaults, formats and quantities."""

import numpy as np
import pytest
from harness import cube, gdml, physvol, volume
from pytest import approx
from toy import DENSITY, TANKS, WATER_LAMBDA, X0, Geometry, box, numbers, picture, toy_gdml


@pytest.fixture
def brick(daemon):
    """Water, 20 x 40 x 60 mm, centred on (100, 200, 300)."""
    return Geometry(
        daemon, gdml(box("Box", 20, 40, 60), volume("Brick", "Box"), physvol("Brick", 100, 200, 300))
    )


def window_of(reply):
    return numbers(reply.expect(200).headers["X-Xray-Window"])


@pytest.mark.parametrize(
    ("view", "axes", "u", "v", "value"),
    [
        ("view=x", "y,z", (180, 220), (270, 330), 2),
        ("view=1", "y,z", (180, 220), (270, 330), 2),
        ("view=y", "z,x", (270, 330), (90, 110), 4),
        ("view=2", "z,x", (270, 330), (90, 110), 4),
        ("view=z", "x,y", (90, 110), (180, 220), 6),
        ("view=3", "x,y", (90, 110), (180, 220), 6),
        ("direction=0,0,-5", "u,v", (-110, -90), (180, 220), 6),
        ("direction=0,1,0", "z,x", (270, 330), (90, 110), 4),
        ("direction=0,-1e-300,0", "u,v", (-330, -270), (90, 110), 4),
        ("direction=1,0,0", "u,v", (-330, -270), (180, 220), 2),
        ("view=z&up=1,0,7", "u,v", (-220, -180), (90, 110), 6),
        ("origin=100,200,0", "x,y", (-10, 10), (-20, 20), 6),
        ("origin=0,0,300&range=-10,inf", "x,y", (90, 110), (180, 220), 4),
        ("volume=Brick", "x,y", (-10, 10), (-20, 20), 6),
    ],
)
def test_a_view_has_the_axes_of_the_contract(brick, view, axes, u, v, value):
    query = f"render?{view}&window=-400,400,-400,400&width=80"
    across, down = np.arange(-395, 400, 10), np.arange(395, -400, -10)
    inside = np.outer((v[0] < down) & (down < v[1]), (u[0] < across) & (across < u[1]))
    assert brick.array(query) == approx(value * inside, abs=1e-4)
    assert brick.ask(query).headers["X-Xray-Axes"] == axes


@pytest.mark.parametrize(
    ("query", "shape"),
    [
        ("window=0,40,0,10", (256, 1024)),
        ("window=0,10,0,40", (1024, 256)),
        ("window=0,40,0,10&width=100", (25, 100)),
        ("window=0,40,0,10&height=100", (100, 400)),
        ("window=0,4000,0,1&width=10", (1, 10)),
        ("window=0,40,0,10&width=7&height=9", (9, 7)),
        ("view=etaphi", (512, 1024)),
        ("view=etaphi&height=30", (30, 60)),
        ("view=thetaphi&width=30", (15, 30)),
    ],
)
def test_a_side_left_out_follows(brick, query, shape):
    assert brick.image(query).shape == shape


@pytest.mark.parametrize("size", ["", "width=50", "height=51", "width=30&height=90"])
def test_the_default_window_fits_the_contents_with_square_pixels(brick, size):
    reply = brick.ask(f"render?{size}")
    (left, right, bottom, top), (width, height) = window_of(reply), picture(reply).size
    assert left < 90 < 110 < right and bottom < 180 < 220 < top
    assert right - left < 24 or top - bottom < 48
    assert (right - left) / width == approx((top - bottom) / height)
    again = brick.ask("render", window=reply.headers["X-Xray-Window"], width=width, height=height)
    assert again.body == reply.body


def test_the_default_window_of_a_small_geometry_shows_all_of_it(toy):
    left, right, bottom, top = window_of(toy.ask("render?view=y&width=16"))
    assert -1200 < left < -1000 and 1750 < right < 1950 and bottom < -250 and top > 410


def detector_in_hall(hall):
    """400 cells within 200 mm of (1000, 0, 0), with a wall and a pipe, in a room within `hall`."""
    cells = "".join(physvol("Cell", 20 * i - 190, 20 * j - 190) for i in range(20) for j in range(20))
    solids = box("CellBox", 15) + box("FrameBox", 420) + box("RoomBox", 9000) + box("RockBox", 12000)
    solids += box("WallBox", 500, 8000, 8000) + box("PipeBox", 20, 20, 8000)
    volumes = volume("Cell", "CellBox", "G4_Fe") + volume("Frame", "FrameBox", "G4_Al", cells)
    volumes += volume("Wall", "WallBox", "G4_CONCRETE") + volume("Pipe", "PipeBox", "G4_Fe")
    room = physvol("Frame", 1000) + physvol("Wall", -4000) + physvol("Pipe", 1250)
    volumes += volume("Room", "RoomBox", "G4_AIR", room) + volume("Rock", "RockBox", hall, physvol("Room"))
    return gdml(solids, volumes, physvol("Rock"), world=20000)


@pytest.mark.parametrize("hall", ["G4_AIR", "G4_CONCRETE"])
def test_the_default_window_frames_the_detector_and_not_its_hall(daemon, hall):
    left, right, bottom, top = window_of(
        Geometry(daemon, detector_in_hall(hall)).ask("render?view=y&width=64")
    )
    assert -400 < left < -210 and 210 < right < 400 and 600 < bottom < 790 and 1210 < top < 1400


@pytest.mark.parametrize(
    ("side", "material", "x", "shown"),
    [
        (3000, "G4_Fe", 3000, True),
        (500, "G4_CONCRETE", 1500, True),
        (3000, "G4_CONCRETE", 3000, False),
        (30, "G4_Fe", 4000, False),
    ],
)
def test_beside_a_tracker_a_calorimeter_is_shown_but_not_a_wall_or_a_speck(daemon, side, material, x, shown):
    cells = "".join(physvol("Cell", 20 * i, 20 * j) for i in range(20) for j in range(20))
    volumes = volume("Cell", "CellBox", "G4_Si") + volume("Block", "BlockBox", material)
    text = gdml(box("CellBox", 15) + box("BlockBox", side), volumes, cells + physvol("Block", x), world=10000)
    left, right, _, _ = window_of(Geometry(daemon, text).ask("render?width=64"))
    assert left < 0 and (right > x + side / 2 if shown else right < 450)


@pytest.mark.parametrize(
    ("name", "least", "most"),
    [
        ("cms2015", 15000, 18000),
        ("alice", 15000, 20000),
        ("protodune-hd", 9000, 14000),
        ("lhcb-calorimeters", 8400, 9000),
    ],
)
def test_the_default_window_frames_real_detectors(daemon, corpus, name, least, most):
    detector = Geometry(daemon, (corpus / "real" / f"{name}.gdml.gz").read_bytes())
    left, right, _, _ = window_of(detector.ask("render?width=32"))
    assert least < right - left < most


def test_each_volume_keeps_its_own_default_window(daemon):
    sides = range(10, 110)  # more than the daemon remembers
    solids = "".join(box(f"Box{side}", side) for side in sides)
    cubes = Geometry(daemon, gdml(solids, "".join(volume(f"Cube{side}", f"Box{side}") for side in sides)))
    for side in (*sides, *reversed(sides)):
        assert window_of(cubes.ask(f"render?volume=Cube{side}&width=1"))[1] == pytest.approx(
            0.52 * side, 0.01
        )


def test_an_envelope_with_thousands_of_daughters_is_not_the_detector(daemon):
    cells = "".join(physvol("Cell", 10 * i, 10 * j) for i in range(70) for j in range(70))
    volumes = volume("Cell", "CellBox") + volume("Room", "RoomBox", "G4_AIR", cells)
    text = gdml(box("CellBox", 8) + box("RoomBox", 9000), volumes, physvol("Room"), world=10000)
    assert window_of(Geometry(daemon, text).ask("render?width=64")) == approx([-19, 709, -19, 709], abs=6)


def test_an_empty_world_has_a_picture(daemon):
    reply = Geometry(daemon, gdml()).ask("render?width=8")
    assert window_of(reply) == approx([-520, 520, -520, 520], abs=10)
    assert picture(reply).size == (8, 8)


def test_every_format_has_the_headers_and_the_same_pixels(toy):
    query = "render?view=y&width=33&height=21&window=-1100,1800,-400,500"
    replies = {form: toy.ask(query, format=form).expect(200) for form in ("png", "f32", "npy")}
    for reply in replies.values():
        assert (reply.headers["X-Xray-Width"], reply.headers["X-Xray-Height"]) == ("33", "21")
        assert (reply.headers["X-Xray-Window"], reply.headers["X-Xray-Unit"]) == (
            "-1100,1800,-400,500",
            "g/cm2",
        )
        assert reply.headers["X-Xray-Basis"] == "0,0,1,1,0,0,0,1,0"
        assert reply.headers["X-Xray-Backend"] in ("cpu", "cuda")
        assert "X-Xray-Overlap" not in reply.headers
    assert toy.array(query).dtype == "<f4"
    assert toy.array(query).tobytes() == replies["f32"].body


@pytest.mark.parametrize("bits", [8, 16])
@pytest.mark.parametrize(
    "tone", ["", "scale=linear", "scale=log", "limits=0.1,3", "scale=log&limits=0.01,50"]
)
def test_a_png_can_be_turned_back_into_values_by_its_text_chunks(toy, tone, bits):
    query = "render?direction=3,2,1&width=701&height=400"
    reply = toy.ask(f"{query}&{tone}", bits=bits)
    image = picture(reply)
    for key in ("Window", "Unit", "Limits", "Scale"):
        assert image.text[key] == reply.headers[f"X-Xray-{key}"]
    low, high = numbers(image.text["Limits"])
    warp = np.log if image.text["Scale"] == "log" else np.asarray
    share = (warp(toy.array(query).astype(float).clip(low, high)) - warp(low)) / (warp(high) - warp(low))
    assert np.abs(np.asarray(image) - share * (2**bits - 1)).max() < 0.6
    assert len(np.unique(image)) > 50


@pytest.mark.parametrize("name", ["viridis", "magma", "inferno", "plasma", "cividis"])
def test_a_colour_map_is_a_palette_over_the_same_levels(toy, name):
    matplotlib = pytest.importorskip("matplotlib")
    reply = toy.ask("render?width=64", colormap=name)
    image = picture(reply)
    assert np.array_equal(image, picture(toy.ask("render?width=64")))
    palette = np.reshape(image.getpalette(), (256, 3))
    assert np.abs(palette - 255 * matplotlib.colormaps[name](range(256))[:, :3]).mean() < 1
    stops = reply.headers["X-Xray-Colors"].split(",")
    assert [stops[0], stops[-1]] == ["#" + bytes(list(palette[level])).hex() for level in (0, 255)]


@pytest.mark.parametrize(
    ("quantity", "unit", "value"),
    [
        ("density", "g/cm2", 6),
        ("x0", "X0", 60 / X0["G4_WATER"]),
        ("lambda", "lambda", 60 / WATER_LAMBDA),
        ("length", "mm", 1000),
        ("steps", "volumes", 3),
    ],
)
def test_quantities(brick, quantity, unit, value):
    assert brick.pixel(100, 200, quantity=quantity) == approx(value, rel=1e-5)
    assert brick.ask("render?width=1", quantity=quantity).headers["X-Xray-Unit"] == unit


# keV: cm2/g, from Hubbell and Seltzer's tables of X-ray mass attenuation coefficients (NIST SRD 126).
NIST = {
    "G4_WATER": {10: 5.329, 30: 0.3756, 60: 0.2059, 100: 0.1707, 500: 0.09687, 800: 0.07865},
    "G4_Pb": {10: 130.6, 30: 30.32, 80: 2.419, 100: 5.549, 500: 0.1614, 800: 0.08870},
}


@pytest.mark.parametrize(("material", "energy"), [(name, energy) for name in NIST for energy in NIST[name]])
def test_transmission_agrees_with_nist(daemon, material, energy):
    side = 1 if material == "G4_Pb" and energy > 10 else 0.1 if material == "G4_Pb" else 10
    block = Geometry(daemon, cube(side, material))
    passed = block.pixel(0, 0, quantity="transmission", energy=energy)
    assert -np.log(passed) / (DENSITY[material] * side / 10) == approx(NIST[material][energy], rel=2e-3)
    assert block.pixel(20, 0, quantity="transmission", energy=energy) == 1
    ray = block.json("ray?direction=0,0,1&range=-inf,inf", energy=energy)
    assert ray["total"]["transmission"] == approx(passed, rel=1e-3)


def test_samples_average_a_finer_image(toy):
    window = "window=-333,440,-317,431"
    fine = toy.image(window, width=60, height=48).reshape(16, 3, 20, 3).mean(axis=(1, 3))
    assert toy.image(window, width=20, height=16, samples=3) == approx(fine, rel=1e-4, abs=1e-5)


def test_a_cone_beam_magnifies(daemon):
    block = Geometry(daemon, cube(100))
    beam = {"source": "0,0,-450", "origin": "0,0,450"}
    assert block.pixel(0, 0, **beam) == approx(10, rel=1e-5)
    assert block.pixel(80, 0, **beam) == approx(10 * np.hypot(1, 80 / 900), rel=1e-5)
    assert block.pixel(0, 113, **beam) == approx(0, abs=1e-6)
    assert block.pixel(0, 0, range="0,420", **beam) == approx(2, rel=1e-5)
    assert window_of(block.ask("render?width=64", **beam)) == approx([-117, 117, -117, 117], abs=2)


def test_maps_of_angles_look_outwards(toy):
    lead = DENSITY["G4_Pb"]
    assert toy.pixel(1, 45, view="etaphi", only="G4_Pb") == approx(lead * np.cosh(1), rel=1e-4)
    assert toy.pixel(1, -45, view="etaphi", only="G4_Pb") == 0
    assert toy.pixel(30, 45, view="thetaphi", only="G4_Pb") == approx(lead * 2, rel=1e-4)
    assert toy.pixel(0, 45, view="etaphi", only="G4_Pb", range="0,402") == approx(lead / 5, rel=1e-4)
    start = ",".join(map(str, TANKS[0]))
    assert toy.pixel(0, 0, view="etaphi", origin=start) == approx(5, rel=1e-4)
    assert window_of(toy.ask("render?view=etaphi&width=2")) == [-5, 5, -180, 180]
    assert window_of(toy.ask("render?view=thetaphi&width=2")) == [0, 180, -180, 180]


@pytest.mark.parametrize("limits", [None, "-5,100"])
def test_a_difference_is_white_at_zero(daemon, toy, limits):
    other = Geometry(daemon, toy_gdml(layer=30, shield="G4_Si"))
    query = "render?window=-450,450,-450,450&width=200"
    difference = toy.array(query, minus=other.id)
    assert difference == approx(toy.array(query) - other.array(query), abs=1e-3)
    reply = toy.ask(query, minus=other.id, limits=limits)
    low, high = numbers(reply.headers["X-Xray-Limits"])
    assert limits or low == -high
    colors = np.asarray(picture(reply).convert("RGB")).astype(int)
    assert (colors[np.abs(difference) < 1e-3] == 255).all()
    redness = colors[..., 0] - colors[..., 2]
    assert (redness[difference > 100] > 0).all() and (redness[difference < -100] < 0).all()
    assert difference.min() < -100 < 100 < difference.max()
