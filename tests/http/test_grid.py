"""/grid against closed forms and against /mass."""

import io

import numpy as np
import pytest
from harness import ROOT, gdml, physvol, volume
from toy import DENSITY, X0, Geometry, box, faulty_gdml, numbers, picture, svg_texts, tube


def kilograms(geometry, **query):
    """The sum of the cells times their volumes, going by the headers alone."""
    reply = geometry.ask("grid", **query).expect(200)
    values, axes = np.load(io.BytesIO(reply.body)).astype(float), reply.headers["X-Xray-Axes"].split(",")
    rest = [name for name in (("r", "phi", "z") if {"r", "phi"} & set(axes) else "xyz") if name not in axes]
    limits = numbers(reply.headers["X-Xray-Span"]) + (numbers(reply.headers["X-Xray-Over"]) if rest else [])
    values = values.reshape(values.shape + (1,) * len(rest))
    for name, low, high in zip(axes + rest, limits[::2], limits[1::2]):
        edges = np.linspace(low, high, len(values) + 1)
        values = np.tensordot(
            np.diff({"r": edges**2 / 2, "phi": np.radians(edges)}.get(name, edges)), values, 1
        )
    return values * 1e-6


def alone(daemon, solid, placement=None, world=4000):
    return Geometry(daemon, gdml(solid, volume("Thing", "S"), placement or physvol("Thing"), world=world))


def test_a_phantom_has_its_materials_in_the_order_of_the_axes(daemon):
    slab = alone(daemon, box("S", 20, 40, 60), physvol("Thing", 10, 20, 25))
    want = np.zeros((4, 5, 8))
    want[2:, :4, 1:7], want[2:, :4, [0, 6]] = 1, 0.5
    values = slab.array("grid", axes="x,y,z", bins="4,5,8", span="-20,20,0,50,-10,70", samples=8)
    assert values.dtype == np.float32
    np.testing.assert_allclose(values, want, atol=1e-4)
    turned = slab.array(
        "grid", axes="z,x,y", bins="8,4,5", span="-10,70,-20,20,0,50", quantity="x0", samples=8
    )
    np.testing.assert_allclose(turned * X0["G4_WATER"], want.transpose(2, 0, 1), atol=1e-4)


@pytest.mark.parametrize("axis", range(3))
@pytest.mark.parametrize("thickness", [0.3, 1e-4])
def test_a_sheet_counts_in_full_in_every_cell(daemon, axis, thickness):
    sheet = alone(daemon, box("S", *np.roll([thickness, 900, 900], axis)), physvol("Thing", 13, 13, 13))
    values = sheet.array("grid", axes="x,y,z", bins="6,6,6", span="0,60,0,60,0,60", samples=4)
    want = np.zeros((6, 6, 6))
    want[1] = thickness / 10
    np.testing.assert_allclose(values, np.moveaxis(want, 0, axis), rtol=1e-3, atol=1e-12)


@pytest.mark.parametrize("radius", [2, 44, 1003])
@pytest.mark.parametrize("thickness", [0.3, 1e-4])
def test_a_barrel_counts_in_full_in_every_cell(daemon, radius, thickness):
    barrel = alone(daemon, tube("S", radius, radius + thickness))
    values = barrel.array("grid", axes="z,r", bins="10,240", span="-500,500,0,1200", samples=6)
    want, cell = np.zeros((10, 240)), radius // 5
    want[:, cell] = ((radius + thickness) ** 2 - radius**2) / (25 * (2 * cell + 1))
    np.testing.assert_allclose(values, want, rtol=1e-3, atol=1e-12)


def test_a_disc_counts_in_full_in_every_cell(daemon):
    disc = alone(daemon, box("S", 900, 900, 0.001), physvol("Thing", z=17))
    values = disc.array("grid", axes="r,phi,z", bins="20,3,4", span="0,400,-30,60,0,40", samples=6)
    np.testing.assert_allclose(values[:, :, 1], 1e-4, rtol=1e-3)
    assert values[:, :, [0, 2, 3]].max() < 1e-12


def test_a_radial_fin_is_found_in_its_own_cells(daemon):
    fin = alone(daemon, box("S", 0.001, 900, 900), physvol("Thing", y=450))
    values = fin.array("grid", axes="r,phi", bins="10,9", span="100,600,0,360", over="-10,10", samples=30)
    rings = np.radians(40) * np.diff(np.linspace(100, 600, 11) ** 2) / 2
    np.testing.assert_allclose(values[:, 2] * rings, 50 * 0.001, rtol=0.5)
    assert np.delete(values, 2, 1).max() < 1e-12


def test_phi_rises_anticlockwise_and_is_otherwise_the_whole_turn(toy):
    lead = DENSITY["G4_Pb"]
    by_phi = toy.array("grid", axes="phi", bins=8, span="-180,180", over="400,410,-100,100", samples=1000)
    np.testing.assert_allclose(by_phi, [0, 0, 0, 0, lead, lead, 0, 0], atol=1e-2)
    whole = toy.array("grid", axes="r,z", bins="1,1", span="400,410,-100,100", samples=100_000)
    assert whole.item() == pytest.approx(lead / 4, 2e-3)


@pytest.mark.parametrize("axes", ["z,r", "r,phi,z", "y,z,x", "x,y", "r"])
@pytest.mark.parametrize("query", [{}, {"within": "200,300", "exclude": "G4_Si"}])
def test_cells_times_volumes_are_the_mass(daemon, axes, query):
    example = Geometry(daemon, (ROOT / "api/examples/detector.gdml").read_text())
    mass = example.json("mass", precision=0.005, **query)
    half = example.daemon.get(f"/v1/geometries/{example.id}").json()["bounds"]["max"]
    half = [200, 200, 300] if query else half
    spans = {"r": f"0,{np.hypot(*half[:2])}", "phi": "0,360"} | {a: f"{-h},{h}" for a, h in zip("xyz", half)}
    names = axes.split(",")
    cells = {"bins": ",".join(["24"] * len(names)), "span": ",".join(spans[name] for name in names)}
    total = kilograms(example, axes=axes, samples=300_000 // 24 ** len(names), **cells, **query)
    assert total == pytest.approx(mass["total"], 0.02)


def test_an_overlap_counts_once(daemon):
    water = kilograms(
        Geometry(daemon, faulty_gdml()), axes="x,y,z", bins="7,4,4", span="-35,35,-20,20,-20,20", samples=8
    )
    assert water == pytest.approx(56 * 20 * 20 * 1e-6, 1e-4)


def test_pictures_have_the_first_axis_rightwards_and_the_second_upwards(toy):
    query = {"axes": "z,r", "bins": "40,10", "span": "0,2000,0,500", "samples": 8}
    values = toy.array("grid", **query)
    reply = toy.ask("grid", format="png", colormap="gray", limits="0,1", **query)
    assert (reply.headers["X-Xray-Window"], reply.headers["X-Xray-Unit"]) == ("0,2000,0,500", "g/cm3")
    np.testing.assert_allclose(picture(reply).convert("L"), 255 * np.clip(values.T[::-1], 0, 1), atol=1.5)
    texts = svg_texts(
        toy.ask("grid", format="svg", quantity="x0", scale="log", limits="1e-5,0.1", title="<a>", **query)
    )
    assert {"z (mm)", "r (mm)", "1 / X₀ (1/mm)", "<a>", "2000", "1e-05", "0.001", "0.1"} <= set(texts)


def test_the_default_is_an_rz_map_of_the_contents_and_repeats(toy):
    first, second = (toy.ask("grid", volume="Tracker", samples=1).expect(200) for _ in range(2))
    assert first.body == second.body and first.headers["X-Xray-Axes"] == "z,r"
    low, high, inner, outer = numbers(first.headers["X-Xray-Span"])
    assert low <= -1000 and high >= 1000 and inner == 0 and 101 <= outer <= 301
    assert np.load(io.BytesIO(first.body)).shape == (600, round(600 * outer / (high - low)))


@pytest.mark.parametrize(
    ("query", "status", "cause"),
    [
        ("axes=x,r", 400, "axes must be"),
        ("axes=z,z", 400, "each once"),
        ("bins=10", 400, "bins must be 2 numbers"),
        ("bins=10,0", 400, "bins must be from 1"),
        ("bins=10,1.5", 400, "whole"),
        ("span=0,1,5,2", 400, "span is reversed"),
        ("span=0,1,-5,2", 400, "negative r"),
        ("over=-180,200", 400, "one turn"),
        ("axes=x,y,z&over=0,1", 400, "left out"),
        ("span=1000,1000.0000001,0,1&bins=100,1", 400, "too small"),
        ("axes=x,y,z&format=png", 400, "two axes"),
        ("scale=log", 400, "applies only"),
        ("bins=100000,100000", 413, "--max-pixels"),
        ("bins=1000,1000&samples=1000000000", 413, "limit"),
    ],
)
def test_a_bad_request_names_its_cause(toy, query, status, cause):
    assert cause in toy.refusal(f"grid?{query}", status)
