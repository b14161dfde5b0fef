"""ROOT files: images against ROOT's, and what a geometry means."""

import gzip

import pytest
from harness import ROOT, SHARED
from rootfile import (
    FEATURES,
    MANY,
    Directory,
    Object,
    Record,
    boolean,
    box,
    file_of,
    half_space,
    medium,
    node,
    record_of,
    shift,
    streamer_info,
    take_apart,
    volume,
    write,
)
from test_gdml_corpus import conform

VIEW = "direction=5,3,-2&width=24&height=24&window=-500,500,-500,500"


def feature(name):
    return (FEATURES / f"{name}.root").read_bytes()


def along_z(daemon, geometry, x=0.1, y=0.2, **query):
    """In g/cm2, at a place in mm."""
    window = f"{x - 1},{x + 1},{y - 1},{y + 1}"
    return float(daemon.image(geometry["id"], window=window, width=1, height=1, **query)[0, 0])


def in_vacuum(*nodes):
    return file_of(volume("World", box(100), medium(0, "vacuum"), *nodes))


def messages(geometry):
    return " ".join(warning["message"] for warning in geometry["warnings"])


def cube(half, name, cycle=1):
    """A record that a ray along z sees as 2 * half g/cm2."""
    return record_of(volume("Cube", box(half), medium(1)), name, cycle)


def test_each_feature_matches_root(daemon):
    conform(daemon, ROOT / "tests" / "corpus" / "root", "*")


def test_other_peoples_files_match_root(daemon, root_corpus):
    conform(daemon, root_corpus, "real/*")


def test_atlas_has_its_calorimeters(daemon, root_corpus):
    atlas = daemon.upload((root_corpus / "real" / "atlas.root").read_bytes())
    assert atlas["placements"] == 29_046_966
    budget = daemon.ask(atlas["id"], "budget?quantity=lambda&bins=1&span=-0.01,0.01").expect(200).json()
    assert budget["total"] == pytest.approx([12.4], abs=0.1)


@pytest.fixture
def root_corpus():
    if not (SHARED / "root-corpus").is_dir():
        pytest.skip("../shared/root-corpus is not there")
    return SHARED / "root-corpus"


@pytest.mark.parametrize("wide", [False, True])
@pytest.mark.parametrize("depth", [0, 1, 3])
def test_offsets_of_either_width_and_subdirectories(daemon, wide, depth):
    info, geometry = take_apart(feature("assembly"))
    entries = [geometry]
    for level in range(depth):
        entries = [
            Directory("empty", []),
            Record("TH1F", "plot", b"bins"),
            Directory(f"level{level}", entries),
        ]
    moved, original = (daemon.upload(data) for data in (write(info, entries, wide), feature("assembly")))
    assert moved["warnings"] == []
    assert (daemon.image(moved["id"], VIEW) == daemon.image(original["id"], VIEW)).all()


def test_wrapping_keeps_the_id(daemon):
    assert daemon.upload(gzip.compress(feature("box")))["id"] == daemon.upload(feature("box"))["id"]


@pytest.mark.parametrize(
    ("wanted", "seen"), [(None, 4), ("a", 4), ("a;1", 2), ("b", 6), ("old/b", 8), ("/old/b", 8), ("c", 10)]
)
def test_object_chooses_among_several(daemon, wanted, seen):
    old = Directory("old", [cube(4, "b"), cube(5, "c")])
    data = write(streamer_info(), [old, cube(1, "a"), cube(2, "a", cycle=2), cube(3, "b")])
    geometry = daemon.upload(data, object=wanted)
    assert along_z(daemon, geometry) == pytest.approx(seen)
    assert ("object=" in messages(geometry)) == (wanted is None)
    assert '"old/c" (TGeoVolume)' in daemon.post(data, object="d").problem(422)["detail"]


def test_a_manager_comes_before_a_volume(daemon):
    manager = Object("TGeoManager", fMasterVolume=volume("World", box(7), medium(1)))
    data = write(streamer_info(), [cube(1, "part"), record_of(manager)])
    assert along_z(daemon, daemon.upload(data)) == pytest.approx(14)


@pytest.mark.parametrize(
    ("name", "unit", "half", "warns"),
    [
        ("compression-zlib", None, 500, False),
        ("compression-zlib", "mm", 50, False),
        ("units-geant4", None, 500, True),
        ("units-geant4", "mm", 500, False),
        ("units-geant4", "cm", 5000, False),
    ],
)
def test_units(daemon, name, unit, half, warns):
    geometry = daemon.upload(feature(name), unit=unit)
    assert geometry["bounds"]["max"] == pytest.approx([half] * 3)
    assert ("unit=cm" in messages(geometry)) == warns


def test_one_odd_radiation_length_does_not_change_the_unit(daemon):
    irons = [medium(7.874, radlen=radlen) for radlen in (17.57, 1.757, 0.1757)]
    parts = [
        node(
            volume(
                "Part",
                box(1),
                iron,
            ),
            shift(3 * i),
        )
        for i, iron in enumerate(irons)
    ]
    assert daemon.upload(in_vacuum(*parts))["bounds"]["max"] == pytest.approx([1000] * 3)


def test_other_units_are_refused(daemon):
    assert "cm or mm" in daemon.post(feature("box"), unit="inch").problem(400)["detail"]


def test_a_simple_material_has_its_own_z_and_a(daemon):
    heavy, light = (
        daemon.upload(file_of(volume("V", box(1), medium(1, z=7.3, a=a)))) for a in (29.22, 14.61)
    )
    assert along_z(daemon, light, quantity="x0") == pytest.approx(2 / 36.66, rel=0.01)
    assert along_z(daemon, heavy, quantity="x0") == pytest.approx(along_z(daemon, light, quantity="x0") / 2)


@pytest.mark.parametrize("molar_mass", [0, 1e-310])
def test_a_material_without_a_molar_mass_has_only_a_density(daemon, molar_mass):
    geometry = daemon.upload(file_of(volume("V", box(1), medium(3, "odd", a=molar_mass))))
    assert along_z(daemon, geometry) == pytest.approx(6)
    assert "odd" in daemon.ask(geometry["id"], "render", quantity="x0").problem(422)["detail"]


@pytest.mark.parametrize(("filling", "says"), [(None, "no material"), (medium(0, "dummy"), "G4_")])
def test_a_missing_material_is_empty_and_said_to_be(daemon, filling, says):
    geometry = daemon.upload(
        file_of(volume("World", box(5), medium(1), node(volume("Hole", box(2), filling))))
    )
    assert along_z(daemon, geometry) == pytest.approx(6)
    assert says in messages(geometry)


def test_every_name_is_unique_and_works_in_requests(daemon):
    names = [
        "Twin",
        "Twin",
        "Twin~2",
        "",
        "",
        "a b, c ",
        b"caf\xe9",
        "café",
        "two\nlines",
        b"nul\0byte",
        "x" * 300,
    ]
    parts = [node(volume(name, box(1), medium(i + 1, name)), shift(z=3 * i)) for i, name in enumerate(names)]
    geometry = daemon.upload(in_vacuum(*parts))
    rows = daemon.ask(geometry["id"], "volumes").expect(200).json()["volumes"][1:]
    expected = [2 * (i + 1) for i in range(len(names))]
    assert sorted(along_z(daemon, geometry, volume=row["name"]) for row in rows) == pytest.approx(expected)
    assert sorted(along_z(daemon, geometry, only=row["material"]) for row in rows) == pytest.approx(expected)


def test_a_many_volume_gives_way_and_keeps_its_name(daemon):
    envelope = volume("Envelope", box(10), medium(1), node(volume("Core", box(1), medium(100))))
    rod = volume("Rod", box(2, 2, 3), medium(10))
    geometry = daemon.upload(in_vacuum(node(envelope, bits=MANY), node(rod, shift(z=10))))
    assert (geometry["volumes"], geometry["placements"]) == (4, 4)
    assert along_z(daemon, geometry) == pytest.approx(200 + 15 + 60)
    assert along_z(daemon, geometry, volume="Envelope") == pytest.approx(200 + 18)
    assert along_z(daemon, geometry, hide="Envelope") == pytest.approx(60)


def test_a_many_volume_is_counted_once(daemon):
    envelope = volume("Envelope", box(10), medium(1), node(volume("Core", box(1), medium(100))))
    geometry = daemon.upload(file_of(volume("World", box(10), medium(0), node(envelope, bits=MANY))))
    rows = daemon.ask(geometry["id"], "volumes").expect(200).json()["volumes"]
    assert [(row["name"], row["depth"], row["copies"]) for row in rows] == [
        ("World", 0, 1),
        ("Envelope", 1, 1),
        ("Core", 2, 1),
    ]
    budget = daemon.ask(geometry["id"], "budget?by=volume&quantity=density&bins=1").expect(200).json()
    assert budget["parts"]["Envelope"] == pytest.approx(budget["total"])


@pytest.mark.parametrize("name", ["node-many", "node-many-envelopes", "node-many-divided"])
def test_many_nodes_are_no_overlaps(daemon, name):
    geometry = daemon.upload(feature(name))
    assert geometry["warnings"] == []
    assert daemon.ask(geometry["id"], "overlaps").expect(200).json()["total"] == 0
    placed = daemon.image(geometry["id"], VIEW)
    assert daemon.image(geometry["id"], VIEW, overlap="geant4") == pytest.approx(placed, rel=1e-4)


def test_the_deepest_many_volume_wins(daemon):
    inner = node(volume("Inner", box(2), medium(10)), shift(z=4), MANY)
    first, second = volume("First", box(10), medium(1)), volume("Second", box(10), medium(2), inner)
    geometry = daemon.upload(in_vacuum(node(first, bits=MANY), node(second, shift(z=1), MANY)))
    assert along_z(daemon, geometry) == pytest.approx(40 + 16 + 2)


@pytest.mark.parametrize(("bits", "side"), [(0, 1), (1 << 14, -1)])
def test_a_mirrored_division_counts_from_the_other_end(daemon, bits, side):
    finder = Object("TGeoPatternZ", bits=bits, fStart=1, fStep=2)
    cell = Object("TGeoNodeOffset", fVolume=volume("Cell", box(1), medium(1)), fIndex=1, fFinder=finder)
    geometry = daemon.upload(in_vacuum(cell))
    ends = sorted([30 * side, 50 * side])
    assert along_z(daemon, geometry, range=f"{ends[0]},{ends[1]}") == pytest.approx(2)


def below(z):
    return half_space((0, 0, z), (0, 0, 1))


def above(z):
    return half_space((0, 0, z), (0, 0, -1))


def many_cuts():
    shape = box(10)
    for i in range(200):
        shape = boolean("TGeoIntersection", shape, below(9 - i / 20))
    return shape


@pytest.mark.parametrize(
    ("shape", "length"),
    [
        (boolean("TGeoIntersection", below(3), box(10)), 13),
        (boolean("TGeoIntersection", box(10), below(1e6)), 20),
        (boolean("TGeoSubtraction", box(10), below(-1e6)), 20),
        (boolean("TGeoSubtraction", box(10), boolean("TGeoIntersection", below(3), above(-1))), 16),
        (boolean("TGeoSubtraction", box(10), boolean("TGeoUnion", below(-8), above(-1), shift(z=5))), 12),
        (
            boolean(
                "TGeoIntersection", box(10), boolean("TGeoSubtraction", below(0), box(2)), shift(900, 0, 5)
            ),
            15,
        ),
        (boolean("TGeoIntersection", boolean("TGeoSubtraction", below(5), box(2)), box(10)), 11),
        (many_cuts(), 9.05),
    ],
)
def test_half_spaces(daemon, shape, length):
    geometry = daemon.upload(in_vacuum(node(volume("Cut", shape, medium(1)))))
    assert along_z(daemon, geometry) == pytest.approx(length, rel=1e-5)


def test_a_polycone_is_only_where_its_inner_side_is_inside_its_outer(daemon):
    shape = Object("TGeoPcon", fDphi=360, fRmin=(0, 8), fRmax=(4, 4), fZ=(0, 8))
    geometry = daemon.upload(in_vacuum(node(volume("Cone", shape, medium(1)))))
    assert along_z(daemon, geometry, x=30, y=0) == pytest.approx(3, rel=1e-5)


def test_a_concave_arb8(daemon):
    dart = (-4, -4, 0, 4, 4, -4, 0, 0)
    geometry = daemon.upload(
        in_vacuum(node(volume("Dart", Object("TGeoArb8", fDz=3, fXY=dart * 2), medium(1))))
    )
    assert [along_z(daemon, geometry, y=y) for y in (-20, 20)] == pytest.approx([0, 6])


def test_an_object_that_a_tref_points_to(daemon):
    geometry = daemon.upload(in_vacuum(node(volume("Cube", box(3), medium(1)), bits=1 << 4)))
    assert along_z(daemon, geometry) == pytest.approx(6)


def test_objects_may_nest_to_any_depth(daemon):
    plate, hole = box(50, 50, 1), box(0.2, 0.2, 2)
    for i in range(10_000):
        plate = boolean("TGeoSubtraction", plate, hole, shift(i % 100 - 49.5, i // 100 - 49.5))
    geometry = daemon.upload(in_vacuum(node(volume("Sieve", plate, medium(1)))))
    assert [along_z(daemon, geometry, at, at) for at in (-495, 0, 495)] == pytest.approx([0, 2, 0])
