"""POST /rays: lines and helices against arithmetic, /ray and images."""

import io
import json
from itertools import pairwise

import numpy as np
import pytest
from harness import ROOT, gdml, physvol, run_xrayd, volume
from rays import TURN, helix_points, npy, scattered, send, trace, with_charge
from toy import DENSITY, X0, Geometry, box, faulty_gdml, toy_gdml, tube


def segments_of(arrays, row):
    at = slice(*arrays["offsets"][row : row + 2])
    names = arrays["volumes"][arrays["volume"][at]], arrays["materials"][arrays["material"][at]]
    return list(zip(*names)), np.stack([arrays["from"][at], arrays["to"][at]], 1)


def arc_to(radius, turn, sine=1):
    """Of a helix from the axis, until it is this far from it."""
    return 2 * np.arcsin(radius * abs(turn) / (2 * sine)) / abs(turn)


@pytest.fixture
def example(daemon):
    return Geometry(daemon, (ROOT / "api/examples/detector.gdml").read_text())


def test_totals_are_those_of_arithmetic(toy):
    rows = [[0, 0, 0, 3, 4, 0], [0, 0, 0, -1, 0, 0, 21], [0, 0, 0, 1, 0, 0, 0], [9e3, 0, 0, 1, 0, 0, None]]
    reply = send(toy, rows, quantity="x0,length,density,steps").expect(200)
    assert reply.headers["X-Xray-Unit"] == "X0,mm,g/cm2,volumes"
    crossed = [{"G4_AIR": 297, "G4_Be": 2, "G4_Si": 1, "G4_Pb": 10}, {"G4_AIR": 20, "G4_Be": 1}]
    want = [
        [
            sum(mm / X0[m] for m, mm in row.items()),
            length,
            sum(mm * DENSITY[m] / 10 for m, mm in row.items()),
            steps,
        ]
        for row, length, steps in zip(crossed, (2500, 21), (8, 2))
    ]
    np.testing.assert_allclose(np.load(io.BytesIO(reply.body)), [*want, [0] * 4, [0] * 4], rtol=5e-5)


@pytest.mark.parametrize("query", [{}, {"exclude": "G4_Si"}, {"within": "150,200"}])
def test_rays_are_those_of_an_image(example, query):
    u, v = np.meshgrid(np.arange(-395, 400, 10.0), np.arange(295, -300, -10.0))
    rows = np.stack(np.broadcast_arrays(v, -1e5, u, 0, 1, 0), -1).reshape(-1, 6)
    order = np.random.default_rng(2).permutation(len(rows))
    values = trace(example, rows[order], **query)
    assert values.dtype == np.float32
    for column, quantity in enumerate(("density", "x0", "lambda")):
        image = example.image("view=y&window=-400,400,-300,300&width=80", quantity=quantity, **query)
        assert image.max() > 0
        np.testing.assert_allclose(values[:, column], image.ravel()[order], rtol=2e-4, atol=1e-12)


@pytest.mark.parametrize("overlap", ["placed", "geant4"])
@pytest.mark.parametrize("source", ["example", "faulty"])
def test_every_output_agrees_with_single_rays(daemon, example, source, overlap):
    geometry, rows = example, scattered(24)
    if source == "faulty":
        geometry = Geometry(daemon, faulty_gdml())
        rows = np.vstack([scattered(16, 6), scattered(8, 3) + np.array([6, 200, 0, 0, 0, 0])])
    query = {"overlap": overlap}
    totals = trace(
        geometry, rows, quantity="density,x0,lambda,length,steps,transmission", energy=300, **query
    )
    lengths = trace(geometry, rows, by="material", **query)
    arrays = trace(geometry, rows, segments="true", **query)
    materials = [material["name"] for material in geometry.json("materials")["materials"]]
    assert list(arrays["materials"]) == materials
    for i, row in enumerate(rows):
        origin, direction = (",".join(map(str, part)) for part in (row[:3], row[3:]))
        ray = geometry.json("ray", origin=origin, direction=direction, energy=300, **query)
        want = [ray["total"][key] for key in ("density", "x0", "lambda", "length", "steps", "transmission")]
        np.testing.assert_allclose(totals[i], want, rtol=1e-3 if want[5] < 0.1 else 1e-4, atol=1e-12)
        names, ends = segments_of(arrays, i)
        assert names == [(step["volume"], step["material"]) for step in ray["segments"]]
        np.testing.assert_allclose(ends, [(step["from"], step["to"]) for step in ray["segments"]], atol=1e-6)
        sums = [sum(s["thickness"] for s in ray["segments"] if s["material"] == name) for name in materials]
        np.testing.assert_allclose(lengths[i], sums, rtol=1e-6, atol=1e-7)


def test_what_is_left_out_has_no_segments_and_no_length(toy):
    row = [[0, 0, 0, 1, 1, 0, 405]]
    names, ends = segments_of(trace(toy, row, segments="true", exclude="G4_AIR,G4_Galactic", hide="Pipe"), 0)
    assert names == [("Layer", "G4_Si"), ("Shield", "G4_Pb")]
    np.testing.assert_allclose(ends, [(100, 101), (400, 405)])
    split = trace(toy, row, by="material", quantity="x0", show="Layer")
    assert sorted(split[0])[-2:] == [0, pytest.approx(1 / X0["G4_Si"])]


def test_a_foil_far_away_keeps_its_digits(daemon):
    foil = Geometry(daemon, gdml(tube("T", 9e4, 9e4 + 1e-3), volume("Foil", "T"), physvol("Foil"), world=1e6))
    rows = np.column_stack([np.zeros((50, 3)), np.cos(np.arange(50)), np.sin(np.arange(50)), np.zeros(50)])
    np.testing.assert_allclose(trace(foil, rows, quantity="density"), 1e-4, rtol=1e-5)
    short = [[9e4 + 2e-4, 0, 0, 1, 0, 0, 1e-4]]
    np.testing.assert_allclose(trace(foil, short, quantity="density"), 1e-5, rtol=1e-5)


@pytest.mark.parametrize("overlap", ["placed", "geant4"])
@pytest.mark.parametrize("charge", [1, -2.5])
def test_a_helix_crosses_barrels_where_its_circle_does(toy, charge, overlap):
    sine, turn = 0.8, TURN * 3.8 * charge
    row, query = [[0, 0, 0, -sine, 0, 0.6, 360, charge]], {"field": 3.8, "sagitta": 1e-5, "overlap": overlap}
    edges = [0, *(arc_to(radius, turn, sine) for radius in (20, 22, 100, 101)), 360]
    names, ends = segments_of(trace(toy, row, segments="true", **query), 0)
    assert [material for _, material in names] == ["G4_AIR", "G4_Be", "G4_AIR", "G4_Si", "G4_AIR"]
    np.testing.assert_allclose(ends, list(pairwise(edges)), atol=1e-4)
    silicon = edges[4] - edges[3]
    assert trace(toy, row, quantity="length", only="G4_Si", **query).item() == pytest.approx(silicon, 1e-4)
    assert trace(toy, row, quantity="length,steps", **query)[0] == pytest.approx([360, 5], 1e-5)
    split = np.sort(trace(toy, row, by="material", **query)[0])
    assert split[-3:] == pytest.approx([silicon, edges[2] - edges[1], split[-1]], 1e-4)
    assert split.sum() == pytest.approx(360)


@pytest.mark.parametrize("overlap", ["placed", "geant4"])
def test_a_stiff_helix_is_its_line_also_where_volumes_overlap(daemon, overlap):
    """Chords end inside the overlap of Left and Right, and inside the overhang of Peg."""
    faulty = Geometry(daemon, faulty_gdml())
    starts = [(-15, 1, 1), (30, 1, -1), (-15, 201, 1), (15, 201, -1)]
    rows = [[x, y, 2, dx, 0.01, 0, 30.3 + x / 30, 1e-9] for x, y, dx in starts]
    for query in ({"quantity": "density,steps"}, {"by": "material"}):
        line, helix = (trace(faulty, rows, field=field, overlap=overlap, **query) for field in (0, 1))
        np.testing.assert_allclose(helix, line, rtol=1e-4)
    line, helix = (trace(faulty, rows, field=field, overlap=overlap, segments="true") for field in (0, 1))
    assert list(helix["volume"]) == list(line["volume"])
    np.testing.assert_allclose(helix["to"], line["to"], atol=1e-6)
    peg = trace(faulty, rows[2:], field=1, overlap=overlap, only="G4_Fe", quantity="length")
    assert peg[:, 0] == pytest.approx([10 if overlap == "geant4" else 9, 9], 1e-3)


def test_a_positive_charge_turns_clockwise_about_the_field(toy):
    """Only the first quadrant has lead."""
    rows = [[0, 0, 0, 1, 0, 0, 600, charge] for charge in (1, -1)]
    assert list(trace(toy, rows, field=2, only="G4_Pb")[:, 0] > 0) == [False, True]
    assert list(trace(toy, rows, field=-2, only="G4_Pb")[:, 0] > 0) == [True, False]


@pytest.mark.parametrize("sagitta", [0.01, 1])
def test_chords_keep_within_the_sagitta(daemon, sagitta):
    """A circle that lies in a ring that much wider never leaves it, and does leave a narrower one."""
    row = [[500, 0, 0, 0, -1, 0, 2e4, 1 / (TURN * 500)]]
    for depth, stays in ((sagitta, True), (sagitta / 4, False)):
        ring = Geometry(
            daemon, gdml(tube("T", 500 - depth, 501), volume("Ring", "T"), physvol("Ring"), world=4e3)
        )
        length = trace(ring, row, field=1, sagitta=sagitta, only="G4_WATER", quantity="length").item()
        assert (length == pytest.approx(2e4, 1e-4)) == stays


def test_helices_are_the_sums_of_short_lines(example):
    rows = with_charge(scattered(6, 5), 600, [1, -1, 3, -5, 0, 1e-9])
    arcs = np.linspace(0, 600, 2001)
    for row, totals in zip(rows, trace(example, rows, field=3, sagitta=1e-4)):
        points = helix_points(row, 3, arcs)
        steps = np.diff(points, axis=0)
        lines = np.column_stack([points[:-1], steps, np.linalg.norm(steps, axis=1)])
        np.testing.assert_allclose(totals, trace(example, lines).sum(0, dtype=float), rtol=1e-3)


def test_a_helix_without_a_length_ends_where_it_first_leaves(toy):
    turn = 1 / 250
    row = [0, 0, 0, 1, 0, 0, None, turn / TURN]
    inside = {"field": 1, "volume": "Tracker", "quantity": "length"}
    assert trace(toy, [row], **inside).item() == pytest.approx(arc_to(300, turn), 1e-4)
    assert trace(toy, [row], within="200,inf", **inside).item() == pytest.approx(arc_to(200, turn), 1e-4)
    whole_turn = [*row[:6], 2 * np.pi / turn, row[7]]
    assert trace(toy, [whole_turn], **inside).item() == pytest.approx(2 * arc_to(300, turn), 1e-4)
    spiral, stiff = [0, 0, 0, 0.8, 0, 0.6, None, 50], [0, 0, 0, 0, 1, 0, None, 1e-15]
    assert trace(toy, [spiral, stiff], field=1, quantity="length")[:, 0] == pytest.approx(
        [2000 / 0.6, 2000], 1e-4
    )


def test_every_spelling_of_the_rows_gives_the_same_bytes(example):
    rows = scattered(3000).astype(np.float32).astype(float)
    bodies = [rows, rows.astype("<f4"), rows.astype(">f8"), np.asfortranarray(rows), rows.tolist()]
    bodies += [with_charge(rows, np.inf, 1), "\ufeff" + json.dumps(rows.tolist(), indent=1) + "\r\n"]
    assert len({send(example, body).expect(200).body for body in bodies}) == 1
    assert len({send(example, rows, segments="true").expect(200).body for _ in range(2)}) == 1
    assert trace(example, []).shape == trace(example, np.zeros((0, 8))).shape == (0, 3)
    assert list(trace(example, [], segments="true")["offsets"]) == [0]


def test_more_segments_than_one_piece_holds(daemon):
    slabs = "".join(physvol("Slab", z=2 * i - 400) for i in range(400))
    stack = Geometry(daemon, gdml(box("S", 900, 900, 1), volume("Slab", "S"), slabs))
    rows = np.column_stack([np.linspace(-400, 400, 3000), np.tile([0, -490, 0, 0, 1], (3000, 1))])
    arrays = trace(stack, rows, segments="true", only="G4_WATER")
    assert np.array_equal(arrays["offsets"], 400 * np.arange(3001))
    np.testing.assert_allclose(arrays["from"], np.tile(89.5 + 2 * np.arange(400), 3000))


GOOD = [0, 0, 0, 1, 0, 0, 10, 1]


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ([np.nan, 0, 0, 1, 0, 0, 1, 0], "finite"),
        ([0, 0, 0, np.inf, 0, 0, 1, 0], "finite"),
        ([0, 0, 0, 1, 0, 0, np.nan, 0], "finite"),
        ([0, 0, 0, 0, 0, 0, 1, 0], "no direction"),
        ([0, 0, 0, 1, 0, 0, -1, 0], "negative length"),
        ([1e300, 0, 0, 1, 0, 0, 1, 0], "out of range"),
        ([0, 0, 0, 1, 0, 0, 1e30, 10], "for ever"),
        ([0, 0, 0, 1, 0, 1e-9, 1e12, 10], "for ever"),
    ],
)
def test_a_bad_row_is_named(toy, bad, cause):
    for body in (np.array([GOOD, GOOD, bad], float), [GOOD, GOOD, bad]):
        detail = send(toy, body, field=4).problem(400)["detail"]
        assert "row 2 " in detail and cause in detail


@pytest.mark.parametrize(
    ("body", "query", "cause"),
    [
        ([GOOD, [0, 0, 0, 1, 0, 0, None, 10]], {"field": 4}, "row 1 would loop for ever"),
        ([GOOD, GOOD[:7]], {"field": 4}, "row 1 has no q/p"),
        ([GOOD, GOOD[:5]], {}, "row 1 must be"),
        ([[0, 0, "0", 1, 0, 0]], {}, "row 0 must be"),
        (json.dumps([GOOD])[:-1], {}, "after row 0"),
        (json.dumps([GOOD]) + "x", {}, "goes on"),
        ("", {}, "must be a .npy or a JSON array"),
        (np.zeros((2, 5)), {}, "(2, 5)"),
        (np.zeros((2, 6, 1)), {}, "two dimensions"),
        (np.zeros((2, 6), int), {}, "float32 or float64"),
        (npy(np.ones((2, 6)))[:-1], {}, "95 bytes"),
        (npy(np.ones((2, 6)))[:20], {}, "cut short"),
        ([GOOD], {"quantity": "x0,mass"}, '"mass"'),
        ([GOOD], {"quantity": "x0,x0"}, "twice"),
        ([GOOD], {"quantity": "steps", "by": "material"}, "one quantity"),
        ([GOOD], {"quantity": "transmission"}, "energy"),
        ([GOOD], {"segments": "true", "by": "material"}, "by does not apply"),
        ([GOOD], {"sagitta": 1}, "only with field"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_bad_request_names_its_cause(toy, body, query, cause):
    assert cause in send(toy, body, **query).problem(400)["detail"]


def test_a_reply_past_the_limit_is_refused(daemon):
    materials = "".join(
        f'<material name="M{i}" Z="6"><D value="1"/><atom value="12"/></material>' for i in range(4096)
    )
    many = Geometry(daemon, gdml(materials=materials, fill="M0"))
    detail = send(many, np.ones((70000, 6), np.float32), by="material").problem(413)["detail"]
    assert "at most 65536" in detail


def test_the_command_writes_what_the_daemon_sends(toy, tmp_path):
    rows = with_charge(scattered(10), 500, 1)
    (tmp_path / "toy.gdml").write_text(toy_gdml())
    np.save(tmp_path / "rows.npy", rows)
    for name, query in (("out.npy", {}), ("out.npz", {"segments": "true"})):
        words = [f"{key}={value}" for key, value in query.items()]
        done = run_xrayd(
            "rays",
            tmp_path / "toy.gdml",
            "field=2",
            *words,
            "--body",
            tmp_path / "rows.npy",
            "-o",
            tmp_path / name,
        )
        assert done.returncode == 0, done.stderr
        assert (tmp_path / name).read_bytes() == send(toy, rows, field=2, **query).body
