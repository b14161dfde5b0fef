"""/mass against closed forms."""

import numpy as np
import pytest
from harness import gdml, physvol, run_xrayd, volume
from toy import DENSITY, TRACKER, Geometry, box, faulty_gdml, toy_gdml, tube

KG = 1e-6  # of a mm3 at 1 g/cm3


def barrel(material, inner, outer):
    return DENSITY[material] * np.pi * (outer**2 - inner**2) * 2000 * KG


TOY = {"G4_Pb": barrel("G4_Pb", 400, 410) / 4, "G4_Si": barrel("G4_Si", 100, 101), "G4_WATER": 2}
TOY["G4_Be"] = barrel("G4_Be", 20, 22)
TOY["G4_AIR"] = barrel("G4_AIR", 0, 300) - barrel("G4_AIR", 20, 22) - barrel("G4_AIR", 100, 101)


def check(answer, want, precision=0.001, slack=1.5):
    """The errors are three standard errors; with this slack a sound estimate fails once in some thousands."""
    assert 0 < answer["error"] <= precision * answer["total"]
    assert sum(answer["parts"].values()) == pytest.approx(answer["total"])
    assert abs(answer["total"] - sum(want.values())) <= slack * answer["error"]
    for name, kg in want.items():
        assert abs(answer["parts"][name] - kg) <= slack * answer["errors"][name] <= 0.1 * kg, name


def test_by_material_volume_and_group(toy):
    answer = toy.json("mass")
    check(answer, TOY)
    assert list(answer["parts"].values()) == sorted(answer["parts"].values(), reverse=True)
    tracker = TOY["G4_AIR"] + TOY["G4_Si"] + TOY["G4_Be"]
    by_volume = toy.json("mass", by="volume")
    check(by_volume, {"Shield": TOY["G4_Pb"], "Tank": 2, TRACKER: tracker})
    assert by_volume["total"] == pytest.approx(answer["total"], 1e-9)
    groups = toy.json("mass?by=volume&group=Inner=Pipe,Layer&group=Tanks=Tank")
    inner, rest = TOY["G4_Si"] + TOY["G4_Be"], TOY["G4_Pb"] + TOY["G4_AIR"]
    check(groups, {"Inner": inner, "Tanks": 2, "(other volumes)": rest})
    assert list(groups["parts"]) == ["Inner", "Tanks", "(other volumes)"]


def test_by_element(daemon):
    jelly = '<material name="Jelly" Z="6"><D value="2"/><atom value="12.011"/></material>'
    volumes = volume("Water", "B") + volume("Blob", "B", "Jelly")
    text = gdml(box("B", 100), volumes, physvol("Water") + physvol("Blob", x=200), materials=jelly)
    check(Geometry(daemon, text).json("mass", by="element"), {"O": 0.888102, "H": 0.111898, "C": 2})


@pytest.mark.parametrize(
    ("query", "want"),
    [
        ({"only": "G4_Si"}, {"G4_Si": TOY["G4_Si"]}),
        ({"volume": "Tank"}, {"G4_WATER": 1}),
        ({"show": "Layer"}, {"G4_Si": TOY["G4_Si"]}),
        ({"hide": "Tracker,Shield"}, {"G4_WATER": 2}),
        ({"within": "405,500", "only": "G4_Pb"}, {"G4_Pb": barrel("G4_Pb", 400, 405) / 8}),
    ],
)
def test_filters(toy, query, want):
    check(toy.json("mass", precision=0.004, **query), want, 0.004)


def test_nothing_weighs_nothing(toy):
    answer = toy.json("mass", hide="World")
    assert (answer["total"], answer["error"], answer["parts"]) == (0, 0, {})


def test_overlaps_count_once(daemon):
    """Three cubes share 4 mm, and a peg has 1 mm outside its holder."""
    want = {"G4_WATER": 56 * 400 * KG, "G4_Fe": 900 * 7.874 * KG, "G4_Al": 7100 * 2.699 * KG}
    check(Geometry(daemon, faulty_gdml()).json("mass"), want)


def test_thin_and_small_things_are_not_lost_beside_tonnes_in_a_hall(daemon):
    solids = (
        box("Block", 2000)
        + tube("Shell", 1500, 1500.001)
        + box("Chip", 5, 5, 0.05)
        + box("Sheet", 1e-4, 3000, 3000)
    )
    volumes = volume("Yoke", "Block", "G4_Pb") + volume("Layer", "Shell", "G4_Si")
    volumes += volume("Sensor", "Chip", "G4_Be") + volume("Foil", "Sheet")
    daughters = (
        physvol("Yoke") + physvol("Layer") + physvol("Sensor", 3e4, -2e4, 7e3) + physvol("Foil", x=-4000)
    )
    want = {"G4_Pb": 11.35 * 8e9 * KG, "G4_Si": barrel("G4_Si", 1500, 1500.001)}
    want |= {"G4_Be": 1.848 * 1.25 * KG, "G4_WATER": 900 * KG}
    check(Geometry(daemon, gdml(solids, volumes, daughters, world=1e6)).json("mass"), want)


def test_the_error_is_honest_over_seeds(daemon):
    solid = '<sphere name="S" rmin="100" rmax="100.01" deltaphi="360" deltatheta="180" aunit="deg"/>'
    shell = Geometry(daemon, gdml(solid, volume("Shell", "S"), physvol("Shell")))
    answers = [shell.json("mass", precision=0.05, seed=seed) for seed in range(30)]
    pulls = np.array(
        [(a["total"] - 4 / 3 * np.pi * (100.01**3 - 1e6) * KG) / (a["error"] / 3) for a in answers]
    )
    assert len(set(pulls)) == len(pulls)
    assert 0.6 < pulls.std() < 1.6 and abs(pulls.mean()) < 0.8 and np.sum(abs(pulls) > 3) <= 2


def test_tables_and_the_command_have_the_same_numbers(toy, tmp_path):
    answer = toy.json("mass", precision=0.01)
    rows = toy.csv("mass", precision=0.01)
    assert {row["part"]: float(row["kg"]) for row in rows} == pytest.approx(
        answer["parts"] | {"total": answer["total"]}
    )
    (tmp_path / "toy.gdml").write_text(toy_gdml())
    done = run_xrayd("mass", tmp_path / "toy.gdml", "precision=0.01", "-o", tmp_path / "mass.json")
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "mass.json").read_bytes() == toy.ask("mass", precision=0.01).body


def test_a_precision_out_of_reach_is_refused(toy):
    assert "precision must be from" in toy.refusal("mass", precision=0)
    assert "the limit" in toy.refusal("mass", 413, precision=1e-6, only="G4_Si")
