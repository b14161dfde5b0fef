"""volume, exclude, only, hide and within; and how names are found."""

import pytest
from harness import gdml, physvol, volume
from pytest import approx
from toy import DENSITY, TRACKER, Geometry, box, row_of_cubes, svg_texts, toy_gdml

# The mm of each material on the way out from the axis, in the first quadrant.
OUTWARDS = {"G4_AIR": 297, "G4_Be": 2, "G4_Si": 1, "G4_Pb": 10}


@pytest.mark.parametrize(
    ("query", "lengths"),
    [
        ("", OUTWARDS),
        ("exclude=G4_Pb,G4_AIR", {"G4_Be": 2, "G4_Si": 1}),
        ("only=G4_Si", {"G4_Si": 1}),
        ("only=G4_*&exclude=*b,*A*R", {"G4_Be": 2, "G4_Si": 1}),
        ("volume=Tracker", {"G4_AIR": 297, "G4_Be": 2, "G4_Si": 1}),
        ("hide=Tracker", {"G4_Pb": 10}),
        ("hide=Pipe,Sh*", {"G4_AIR": 297, "G4_Si": 1}),
        ("hide=World", {}),
        ("within=21,1000", {"G4_AIR": 20, "G4_Be": 1}),
        ("within=404,inf&exclude=G4_AIR", {"G4_Be": 2, "G4_Si": 1, "G4_Pb": 4}),
    ],
)
def test_a_filter_means_the_same_to_a_pixel_a_ray_and_a_budget(toy, query, lengths):
    expected = approx(
        sum(DENSITY[name] * length / 10 for name, length in lengths.items()), rel=1e-4, abs=1e-9
    )
    assert toy.array(f"render?view=etaphi&width=1&height=1&window=-1,1,44,46&{query}").item() == expected
    assert toy.json(f"ray?eta=0&phi=45&{query}")["total"]["density"] == expected
    budget = toy.json(f"budget?quantity=density&bins=1&span=-0.001,0.001&over=10,80&rays=16&{query}")
    assert budget["total"] == [expected]


def counted(geometry, **query):
    """Which of a row's cubes count."""
    ray = geometry.json("ray?direction=1,0,0&range=-inf,inf", **query)
    return [s["volume"] for s in ray["segments"] if s["counted"] and s["volume"] != "World"]


def test_an_exact_name_wins_and_an_ambiguous_one_lists_the_candidates(daemon):
    names = ["A", "A0x1234abc", "B0x1234abc", "B0x1234abd", "C0x1234abe"]
    row = Geometry(daemon, row_of_cubes(names))
    assert counted(row, hide="A,C") == names[1:4]
    assert counted(row, hide="*C,B0x*d") == names[:3]
    assert '"B0x1234abc", "B0x1234abd"' in row.refusal("render?volume=B")
    assert "no volume matches" in row.refusal("render?hide=*e")


def test_every_name_in_a_reply_works_in_a_request(daemon):
    names = ["a,b", "a", "b", "st*r", "star", "é + ü &amp; 100%"]
    row = Geometry(
        daemon, row_of_cubes(names, [f"{name} mix" if "," not in name else "m,n" for name in names])
    )
    volumes = row.json("volumes")["volumes"][1:]
    everything = [volume["name"] for volume in volumes]
    assert len(everything) == len(names)
    for entry in volumes:
        assert counted(row, only=entry["material"]) == [entry["name"]]
        assert counted(row, hide=entry["name"]) == [name for name in everything if name != entry["name"]]
        assert row.json("volumes", volume=entry["name"])["total"] == 1
    assert counted(row, hide="star,a,b,b") == ["a", "st*r", "é + ü & 100%"]


def test_names_stay_text_in_figures_and_spreadsheets(daemon):
    names = [
        "=1+1",
        "@SUM(A1)",
        "-2+3",
        "&lt;script&gt;a&amp;b&lt;/script&gt;",
        "say &quot;a,b&quot;",
        "two&#10;lines",
    ]
    row = Geometry(daemon, row_of_cubes(names, [f"{name}!" for name in names], pitch=12))
    listed = [entry["name"] for entry in row.csv("volumes")][1:]
    assert listed == ["'=1+1", "'@SUM(A1)", "'-2+3", "<script>a&b</script>", 'say "a,b"', "two\ufffdlines"]
    budget = "budget?bins=2&span=-0.01,0.01&over=-1,1&rays=8"
    assert "'=1+1!" in row.csv(budget)[0]
    assert float(row.csv(budget)[0]["eta_low"]) == -0.01
    assert {"<script>a&b</script>!", "]]><b>"} <= set(
        svg_texts(row.ask(budget, format="svg", title="]]><b>"))
    )
    assert "<script>a&b</script>!" in svg_texts(row.ask("slice?format=svg&width=64"))


def test_a_material_without_composition_has_no_x0_unless_it_is_left_out(daemon):
    volumes = volume("Odd", "Box", "Mystery") + volume("Plain", "Box")
    material = '<material name="Mystery"><D value="2"/></material>'
    text = gdml(box("Box", 10), volumes, physvol("Odd", z=50) + physvol("Plain"), materials=material)
    geometry = Geometry(daemon, text)
    assert geometry.pixel(0, 0) == approx(3, rel=1e-5)
    for target in (
        "render?quantity=x0",
        "render?quantity=lambda",
        "render?quantity=transmission&energy=9",
        "budget",
    ):
        assert '"Mystery"' in geometry.refusal(target, 422)
    for way_out in ({"exclude": "Mystery"}, {"only": "G4_WATER"}, {"volume": "Plain"}, {"hide": "Odd"}):
        assert geometry.pixel(0, 0, quantity="x0", **way_out) == approx(10 / 360.83, rel=1e-4)
    ray = geometry.json("ray?direction=0,0,1")
    assert [segment["x0"] is None for segment in ray["segments"]] == [False, False, True, True]
    assert ray["total"]["density"] == approx(2.5)


def test_with_minus_a_filter_need_match_in_only_one(daemon, toy):
    other = Geometry(daemon, toy_gdml(layer=3, tracker="Tracker0x77bb0200", shield="G4_Fe"))
    outwards = {"view": "etaphi", "minus": other.id}
    assert toy.pixel(0, 45, only="G4_Fe", **outwards) == approx(-7.874, rel=1e-4)
    assert toy.pixel(0, 45, only="G4_Pb", **outwards) == approx(11.35, rel=1e-4)
    for name in ("Tracker", TRACKER, "Tracker0x77bb0200"):
        assert toy.pixel(0, 45, volume=name, only="G4_Si", **outwards) == approx(-0.466, rel=1e-4)
    assert "no material" in toy.refusal("render?only=G4_U", minus=other.id)


def test_a_geometry_that_lacks_the_volume_counts_0(daemon, toy):
    bare = Geometry(daemon, gdml(fill="G4_Pb"))
    picture = toy.image(volume="Tracker", width=32)
    assert (toy.image(volume="Tracker", width=32, minus=bare.id) == picture).all()
    assert (bare.image(volume="Tracker", width=32, minus=toy.id) == -picture).all()
    for by in ("material", "volume", "none"):
        budget = f"budget?volume=Tracker&bins=2&rays=200&by={by}"
        negated = {name: [-value for value in part] for name, part in toy.json(budget)["parts"].items()}
        assert bare.json(budget, minus=toy.id)["parts"] == negated
    assert "Change in the budget of Tracker" in svg_texts(bare.ask(budget, minus=toy.id, format="svg"))
    budget = "budget?mother=Tracker&bins=2&rays=200"
    assert toy.json(budget, minus=bare.id)["parts"]["Pipe"] == toy.json(budget)["parts"]["Pipe"]
    assert "no volume" in toy.refusal("render?volume=Yoke", minus=bare.id)
