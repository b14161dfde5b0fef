"""The material budget, against closed forms."""

import numpy as np
import pytest
from pytest import approx
from toy import TRACKER, X0, Geometry, row_of_cubes, svg_texts, toy_gdml

CENTRAL = "budget?bins=6&span=-1.5,1.5&rays=24000"
# Radiation lengths at right angles to the axis, as a mean over phi.
RADIAL = {
    name: mm / X0[name] for name, mm in {"G4_Pb": 10 / 4, "G4_Si": 1, "G4_Be": 2, "G4_AIR": 297}.items()
}


def mean_in_bins(integral, edges):
    return np.diff(integral(np.array(edges))) / np.diff(edges)


@pytest.mark.parametrize(
    ("axis", "span", "integral"),
    [
        ("eta", "-1.5,1", np.sinh),
        ("theta", "30,140", lambda theta: np.degrees(np.log(np.tan(np.radians(theta) / 2)))),
        ("costheta", "-0.5,0.9", np.arcsin),
    ],
)
def test_each_part_is_the_mean_over_its_bin_and_over_phi(toy, axis, span, integral):
    budget = toy.json("budget?bins=5&rays=20000", axis=axis, span=span)
    assert budget["edges"] == approx(np.linspace(*map(float, span.split(",")), 6))
    assert list(budget["parts"])[:4] == list(RADIAL)
    for name, radial in RADIAL.items():
        assert budget["parts"][name] == approx(radial * mean_in_bins(integral, budget["edges"]), rel=3e-3)
    assert np.sum(list(budget["parts"].values()), axis=0) == approx(budget["total"], rel=1e-12)


def test_against_phi_the_mean_is_over_eta(toy):
    budget = toy.json("budget?axis=phi&bins=4&over=0,1&only=G4_Pb&quantity=length&rays=8000")
    assert budget["edges"] == [-180, -90, 0, 90, 180]
    assert budget["total"] == approx([0, 0, 10 * np.sinh(1), 0], rel=1e-3, abs=1e-2)


def test_defaults(toy):
    budget = toy.json("budget")
    assert (budget["axis"], budget["quantity"], budget["by"], budget["unit"]) == (
        "eta",
        "x0",
        "material",
        "X0",
    )
    assert budget["edges"] == approx(np.linspace(-3, 3, 51))
    assert budget["rays"] >= 100_000


@pytest.mark.parametrize(
    ("query", "parts"),
    [
        ("by=volume", {"Shield": ["G4_Pb"], TRACKER: ["G4_Si", "G4_Be", "G4_AIR"]}),
        ("by=volume&volume=Tracker", {"Layer": ["G4_Si"], "Pipe": ["G4_Be"], TRACKER: ["G4_AIR"]}),
        ("mother=Tracker", {"World": ["G4_Pb", "G4_AIR"], "Layer": ["G4_Si"], "Pipe": ["G4_Be"]}),
        (
            "parts=Tracker,P*e,Tank",
            {"World": ["G4_Pb"], "Tracker": ["G4_Si", "G4_AIR"], "P*e": ["G4_Be"], "Tank": []},
        ),
        ("by=volume&hide=Shield,Pipe", {TRACKER: ["G4_Si", "G4_AIR"]}),
        ("by=none", {"World": list(RADIAL)}),
        ("top=2", {"G4_Pb": ["G4_Pb"], "G4_Si": ["G4_Si"], "(other)": ["G4_Be", "G4_AIR"]}),
    ],
)
def test_splits(toy, query, parts):
    budget = toy.json(f"{CENTRAL}&{query}")
    assert list(budget["parts"]) == list(parts)
    slant = mean_in_bins(np.sinh, budget["edges"])
    for name, materials in parts.items():
        assert budget["parts"][name] == approx(slant * sum(RADIAL[m] for m in materials), rel=3e-3, abs=1e-12)


def test_two_versions_are_matched_part_by_part(daemon, toy):
    other = Geometry(daemon, toy_gdml(layer=3, tracker="Tracker0x77bb0200", shield="G4_Fe"))
    own, others, change = toy.json(CENTRAL), other.json(CENTRAL), toy.json(CENTRAL, minus=other.id)
    assert change["total"] == approx(np.subtract(own["total"], others["total"]))
    assert change["parts"]["G4_Pb"] == approx(own["parts"]["G4_Pb"])
    assert change["parts"]["G4_Fe"] == approx(np.negative(others["parts"]["G4_Fe"]))
    assert change["parts"]["G4_Si"] == approx(np.multiply(-2, own["parts"]["G4_Si"]), rel=1e-4)
    assert list(toy.json(CENTRAL, minus=other.id, by="volume")["parts"]) == ["Shield", TRACKER]
    assert any(text.startswith("−0.") for text in svg_texts(toy.ask(CENTRAL, minus=other.id, format="svg")))


def test_csv_has_the_numbers_of_json(toy):
    budget, rows = toy.json(CENTRAL), toy.csv(CENTRAL)
    columns = {"eta_low": budget["edges"][:-1], "eta_high": budget["edges"][1:], "total": budget["total"]}
    columns |= budget["parts"]
    assert list(rows[0]) == list(columns)
    for heading, values in columns.items():
        assert [float(row[heading]) for row in rows] == approx(values, rel=1e-10)


def test_the_plot_has_axes_with_units_and_a_legend(toy):
    texts = svg_texts(toy.ask("budget?format=svg&axis=theta&quantity=density&by=volume&rays=5000"))
    assert {"θ (degrees)", "Areal density (g/cm²)", "90", "180", "Tracker", "Shield", "Tank"} <= set(texts)


def test_the_plot_groups_small_parts(daemon):
    row = Geometry(daemon, row_of_cubes([f"Cube{i}" for i in range(20)]))
    texts = svg_texts(row.ask("budget?format=svg&span=-0.001,0.001&over=-0.01,0.01&bins=1&rays=1"))
    assert "10 other materials" in texts  # with the world's vacuum
    assert sum(text.startswith("Stuff") for text in texts) == 11


def test_a_plot_says_what_it_leaves_out_and_adds_up(toy):
    texts = svg_texts(toy.ask("budget?format=svg&rays=500&top=1&origin=0,0,-5&range=0,900&within=290,inf"))
    assert "Mean over −180° < φ < 180°; from (0, 0, −5) mm; 0 to 900 mm along each ray; r < 290 mm" in texts
    assert "2 other materials" in texts
