"""Groups, the names of parts, and their places in a plot."""

import re
from xml.etree import ElementTree

import numpy as np
import pytest
from harness import gdml, physvol, run_xrayd, volume
from pytest import approx
from toy import Geometry, svg_texts, toy_gdml, tube

# At right angles to the axis, as a mean over phi.
RADIAL = "budget?bins=1&span=-1e-3,1e-3&rays=4000&quantity=length&within=500,inf"


def lengths(geometry, query):
    budget = geometry.json(f"{RADIAL}&{query}")
    assert np.sum(list(budget["parts"].values())) == approx(budget["total"][0], rel=1e-12)
    return {name: values[0] for name, values in budget["parts"].items()}


def shells(daemon, materials):
    """Tubes of 10 mm about one another, from {name: material}."""
    solids = "".join(tube(f"Tube{i}", 10 * i + 10, 10 * i + 20) for i in range(len(materials)))
    volumes = "".join(volume(name, f"Tube{i}", materials[name]) for i, name in enumerate(materials))
    return Geometry(daemon, gdml(solids, volumes, "".join(map(physvol, materials)), world=4000))


def legend(reply):
    """(name, colour) from the bottom of the stack up."""
    pairs = re.findall(r'<rect [^>]*fill="(#\w+)"[^>]*/>(<text.*</text>)', reply.expect(200).text)
    return [(ElementTree.fromstring(text).text, colour) for colour, text in reversed(pairs)]


@pytest.mark.parametrize(
    ("query", "parts"),
    [
        (
            "group=Light=G4_Be,G4_Si&group=Wet=G4_WATER&group=Gas=G4_AIR,*Galactic",
            {"Light": 3, "Wet": 0, "Gas": 494.5, "(other materials)": 2.5},
        ),
        ("group=Si=G4_Si&group=All=*", {"Si": 1, "All": 499, "(other materials)": 0}),
        (
            "by=volume&group=Beam+pipe+%C3%A9=P*e&group=Inner=Tracker&group=Outer=Shield,Tank",
            {"Beam pipe é": 2, "Inner": 298, "Outer": 2.5, "(other volumes)": 197.5},
        ),
        ("by=volume&group=Inner=Tracker&hide=Pipe", {"Inner": 298, "(other volumes)": 200}),
        ("group=(other+materials)=G4_Si", {"(other materials)": 1, "((other materials))": 499}),
    ],
)
def test_groups_come_in_their_order_and_then_the_rest(toy, query, parts):
    found = lengths(toy, query)
    assert list(found) == list(parts)
    assert found == approx(parts, rel=1e-3)
    assert list(toy.csv(f"{RADIAL}&{query}")[0])[3:] == list(parts)


def test_groups_of_a_difference_need_match_in_only_one(daemon, toy):
    other = Geometry(daemon, toy_gdml(layer=3, shield="G4_Fe"))
    change = lengths(toy, f"minus={other.id}&group=Iron=G4_Fe&group=Si=G4_Si")
    assert change == approx({"Iron": -2.5, "Si": -2, "(other materials)": 4.5}, rel=1e-3)


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("group=G4_Si", "a label"),
        ("group==G4_Si", "a label"),
        ("group=A=", "a label"),
        ("group=A=G4_Si&group=", "needs a value"),
        ("group=%FF=G4_Si", "UTF-8"),
        ("group=A=G4_Si&group=A=G4_Be", 'two groups have the label "A"'),
        ("group=A=Tracker", "unless by=volume"),
        ("group=A=Trakcer&by=volume", "Tracker"),
        ("group=A=G4_Si&by=none", "applies only to"),
        ("group=A=G4_Si&top=1", "top does not apply"),
        ("group=A=Pipe&parts=Layer", "give only one"),
    ],
)
def test_a_bad_group_is_refused(toy, query, words):
    assert words in toy.refusal(f"budget?{query}")


def test_the_command_takes_groups(tmp_path):
    (tmp_path / "toy.gdml").write_text(toy_gdml())
    done = run_xrayd("budget", tmp_path / "toy.gdml", "group=B=G4_Be", "group=A=G4_Pb", "rays=50&format=csv")
    assert done.stdout.splitlines()[0] == "eta_low,eta_high,total,B,A,(other materials)"


@pytest.mark.parametrize(
    "query",
    ["by=material", "by=volume", "by=volume&top=1", "parts=Lead,Copper", "group=Cu=G4_Cu&group=Pb=G4_Pb"],
)
def test_a_part_keeps_its_place_and_colour_from_x0_to_lambda(daemon, query):
    geometry = shells(daemon, {"Copper": "G4_Cu", "Lead": "G4_Pb", "Water": "G4_WATER"})
    ask = "budget?bins=2&rays=64&exclude=G4_Galactic"
    largest = [next(iter(geometry.json(ask, quantity=quantity)["parts"])) for quantity in ("x0", "lambda")]
    assert largest == ["G4_Pb", "G4_Cu"]
    x0, *others = (
        legend(geometry.ask(f"{ask}&format=svg&{query}", quantity=quantity))
        for quantity in ("x0", "lambda", "density")
    )
    assert len(x0) >= 2
    assert others == [x0, x0]


@pytest.mark.parametrize(
    ("query", "rest"),
    [
        ("parts=Pipe", "Rest of World"),
        ("volume=Tracker&by=volume", "Rest of Tracker"),
        ("group=Si=G4_Si", "Other materials"),
        ("group=Si=Layer&by=volume", "Other volumes"),
        ("top=1&by=volume&volume=Tracker", "2 other volumes"),
    ],
)
def test_a_plot_calls_the_rest_by_what_it_holds(toy, query, rest):
    assert rest in svg_texts(toy.ask(f"budget?format=svg&rays=500&{query}"))


def test_no_name_of_a_user_collides_with_one_of_ours(daemon):
    names = ["(other)", "total", "total (part)", "eta_low", "c", "d"]
    geometry = shells(daemon, dict(zip(names, ["G4_W", "G4_Pb", "G4_Cu", "G4_Fe", "G4_Al", "G4_C"])))
    ask = "budget?bins=1&rays=64&by=volume&top=4"
    budget = geometry.json(ask)
    assert list(budget["parts"]) == [*names[:4], "((other))"]
    assert np.sum(list(budget["parts"].values())) == approx(budget["total"][0], rel=1e-12)
    row = geometry.csv(ask)[0]
    assert list(row)[3:] == ["(other)", "total (part) (part)", "total (part)", "eta_low (part)", "((other))"]
    assert [float(row[key]) for key in ("eta_low", "total")] == approx([-3, budget["total"][0]])
