"""Results in pandas, hist, matplotlib and Jupyter."""

import io

import matplotlib.pyplot as plt
import numpy as np
import pytest
from IPython.core.formatters import DisplayFormatter
from PIL import Image
from toy import row_of_cubes, toy_gdml

SMALL_BUDGET = {"bins": 4, "rays": 400}
SMALL_MAP = {"bins": (8, 6), "samples": 16}
AWKWARD = ["_first", r"$\notTeX$", "&lt;img src=x&gt;"]


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def drawn_at(ax, x, y):
    """The colour on the screen at a point of the data."""
    ax.figure.canvas.draw()
    pixels = np.asarray(ax.figure.canvas.buffer_rgba())
    column, row = ax.transData.transform((x, y))
    return tuple(pixels[len(pixels) - 1 - int(row), int(column), :3])


def legend_of(ax):
    ax.figure.canvas.draw()
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_a_budget_converts(toy):
    budget = toy.budget(**SMALL_BUDGET, span=(0, 2))
    frame, histogram = budget.to_pandas(), budget.to_hist()
    assert list(frame.columns) == list(histogram.axes["part"]) == list(budget.parts)
    assert frame.loc[0.7, "G4_Si"] == histogram[0.7j, "G4_Si"] == budget.parts["G4_Si"][1] > 0
    assert histogram[:, sum].values() == pytest.approx(budget.total)
    assert np.array_equal(histogram.axes["eta"].edges, budget.edges)
    assert len(histogram.stack("part")) == len(budget.parts)
    empty = toy.budget(**SMALL_BUDGET, span=(-1, 0), only="G4_WATER")
    assert empty.to_hist().sum() == empty.to_pandas().values.sum() == 0 and empty._repr_png_()


def test_a_grid_converts(toy):
    span = [(-250, 250), (-150, 150), (1450, 1750)]
    grid = toy.grid(axes="x,y,z", bins=(5, 3, 3), span=span, samples=16)
    histogram = grid.to_hist()
    assert histogram[{"x": 200j, "y": -100j, "z": 1500j}] == pytest.approx(1, rel=1e-3)
    assert histogram.sum() == pytest.approx(2, rel=1e-3)
    with pytest.raises(ValueError, match="three axes"):
        grid.plot()


def test_tables_convert(toy):
    assert toy.materials().to_pandas().set_index("name").loc["G4_Pb", "density"] == 11.35
    assert toy.volumes().to_pandas().set_index("name").loc["Tank", "copies"] == 2
    assert toy.ray(eta=0, phi=180).to_pandas().groupby("material")["thickness"].sum()[
        "G4_Be"
    ] == pytest.approx(2)
    assert toy.rays([[0, 0, 0, 1, 0, 0]], by="material").to_pandas()["G4_Si"][0] == pytest.approx(1)


@pytest.mark.parametrize("route", ["render", "slice", "grid"])
def test_a_map_is_drawn_the_right_way_round(toy, route):
    """Of the square, only the tank at (200, -100) is in this slab."""
    square = (-300, 300, -300, 300)
    result = {
        "render": lambda: toy.render(window=square, width=60, range=(1450, 1550), only="G4_WATER"),
        "slice": lambda: toy.slice(window=square, width=60, origin=(0, 0, 1500), only="G4_WATER"),
        "grid": lambda: toy.grid(axes="x,y", span=square, over=(1450, 1550), bins=(12, 24), samples=16),
    }[route]()
    ax = result.plot()
    others = {
        drawn_at(ax, x, y) for x, y in [(200, 100), (-200, -100), (-200, 100), (-100, 200), (100, -200)]
    }
    assert len(others) == 1 and drawn_at(ax, 200, -100) not in others
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("x (mm)", "y (mm)")


def test_a_plot_takes_axes_and_a_scale(toy):
    _, ax = plt.subplots()
    image = toy.render(view="etaphi", width=16, quantity="x0")
    assert image.plot(ax, scale="log", limits=(0.01, 2), colormap="magma") is ax
    [picture] = ax.images
    assert (picture.norm(0.01 * 200**0.5), picture.cmap.name) == (pytest.approx(0.5), "magma")
    assert (picture.colorbar.ax.get_ylabel(), ax.get_xlabel()) == ("$x/X_0$", "η")
    assert image.plot(vmax=3, cmap="gray").images[0].get_clim() == (0, 3)
    profile = toy.grid(axes="r", bins=5, span=(0, 500), samples=16)
    assert np.array_equal(profile.plot().patches[0].get_data().values, profile)


def test_a_budget_is_stacked(toy):
    budget = toy.budget(**SMALL_BUDGET)
    ax = budget.plot(top=2)
    assert legend_of(ax) == ["(other)", *list(budget.parts)[1::-1]]
    steps = [patch.get_data() for patch in ax.patches]
    assert np.array_equal(steps[1].baseline, steps[0].values)
    assert steps[-1].values == pytest.approx(budget.total)


def test_a_difference_goes_both_ways(toy, client):
    iron = client.upload(toy_gdml(shield="G4_Fe").encode())
    budget = iron.budget(**SMALL_BUDGET, span=(-1, 1), minus=toy, only=["G4_Fe", "G4_Pb"])
    ax = budget.plot()
    steps = dict(zip(legend_of(ax)[::-1], (patch.get_data() for patch in ax.patches)))
    assert steps["G4_Fe"].values == pytest.approx(budget.parts["G4_Fe"])
    assert steps["G4_Pb"].values == pytest.approx(budget.parts["G4_Pb"])
    assert steps["total"].values == pytest.approx(budget.total) and (budget.total < 0).all()
    low, high = iron.render(view="x", width=32, minus=toy).plot().images[0].get_clim()
    assert low == -high < 0


def test_names_stay_text(client):
    geometry = client.upload(row_of_cubes(["A", "B", "C"], AWKWARD).encode())
    cut = geometry.slice(window=(-10, 210, -10, 10), width=110, exclude="G4_Galactic")
    assert sorted(legend_of(cut.plot())) == sorted(["_first", r"$\notTeX$", "<img src=x>"])
    page = geometry.materials()._repr_html_()
    assert "<img" not in page and "&lt;img" in page


@pytest.mark.parametrize(
    ("ask", "kind"),
    [
        (lambda toy: toy.render(width=16), "image/png"),
        (lambda toy: toy.render(width=16, window=(5000, 6000, 0, 1000)), "image/png"),
        (lambda toy: toy.slice(width=16, origin=(0, 0, 9000)), "image/png"),
        (lambda toy: toy.budget(**SMALL_BUDGET), "image/png"),
        (lambda toy: toy.grid(**SMALL_MAP), "image/png"),
        (lambda toy: toy.render(width=200, format="png"), "image/png"),
        (lambda toy: toy.grid(**SMALL_MAP, format="svg"), "image/svg+xml"),
        (lambda toy: toy.ray(eta=0), "text/html"),
        (lambda toy: toy.rays([[0, 0, 0, 1, 0, 0]]), "text/html"),
        (lambda toy: toy.rays([[0, 0, 0, 1, 0, 0]], segments=True), "text/html"),
        (lambda toy: toy.mass(precision=0.1), "text/html"),
        (lambda toy: toy.overlaps(), "text/html"),
        (lambda toy: toy.volumes(), "text/html"),
        (lambda toy: toy.materials(), "text/html"),
        (lambda toy: toy.client.geometries(), "text/html"),
    ],
)
def test_results_show_themselves(toy, ask, kind):
    shown, _ = DisplayFormatter().format(ask(toy))
    assert shown.keys() == {"text/plain", kind}
    assert "object at" not in shown["text/plain"] and not plt.get_fignums()
    if kind == "image/png":
        assert Image.open(io.BytesIO(shown[kind])).width >= 200
