"""What is acknowledged is kept, or is reported: after a restart, kill -9, a full disk or a damaged file."""

import gzip
import itertools
import json
import shutil
import signal

import pytest
from harness import cube, cube_side


def contents(daemon):
    """The cubes that it serves, as {side: names}. Nothing may be damaged."""
    listed = daemon.get("/v1/geometries").expect(200).json()
    assert listed["damaged"] == []
    return {cube_side(daemon, geometry["id"]): geometry["names"] for geometry in listed["geometries"]}


def test_a_restart_after_kill_keeps_everything(start_daemon):
    first = start_daemon()
    packed = gzip.compress(cube(100).encode())
    before = first.upload(packed, name="kept")
    image = first.ask("kept", "render?width=32").expect(200)
    first.upload(cube(200), name="deleted")
    first.delete("deleted").expect(204)
    first.kill()

    second = start_daemon(data_dir=first.data_dir)
    assert second.get("/v1/geometries").json()["geometries"] == [before | {"resident": False}]
    assert second.metric("xrayd_host_loads_total") == 0
    again = second.ask("kept", "render?width=32")
    assert (again.body, again.headers["ETag"]) == (image.body, image.headers["ETag"])
    assert (first.data_dir / "geometries" / before["id"] / "upload").read_bytes() == packed


def test_format_1_stays_readable(start_daemon, tmp_path):
    """A directory as docs/operations.md describes it, written here. The id pins the hash for ever."""
    identity = "b71ce0bfccb7d33c354f8469e99cd1bb"
    text = (
        '<gdml><solids><box name="b" x="150" y="150" z="150"/></solids><structure><volume name="v">'
        '<materialref ref="G4_WATER"/><solidref ref="b"/></volume></structure>'
        '<setup name="Default" version="1"><world ref="v"/></setup></gdml>'
    )
    folder = tmp_path / "old" / "geometries" / identity
    folder.mkdir(parents=True)
    (folder / "upload").write_text(text)
    record = {"format": 1, "id": identity, "entry": None, "created": "2026-01-02T03:04:05.678Z"}
    record |= {"size": len(text), "description": {"build": "0.1.0+00000000", "crc32": 0}}
    (folder / "record.json").write_text(json.dumps(record))
    (tmp_path / "old" / "names").mkdir()
    (tmp_path / "old" / "names" / "old").write_text(identity + "\n")
    daemon = start_daemon(data_dir=tmp_path / "old")
    assert contents(daemon) == {150: ["old"]}
    assert daemon.get("/v1/geometries/old").json()["created"] == record["created"]


def test_each_rename_has_a_sync_before_and_after(start_faulty):
    daemon = start_faulty()
    daemon.switch_on("journal")
    identity = daemon.upload(cube(), name="synced")["id"]
    journal = (daemon.switches / "journal").read_text().replace(f"{daemon.data_dir.resolve()}/", "")
    assert [line for line in journal.splitlines() if not line.startswith("write")] == [
        "mkdir tmp/geometry",
        "fsync tmp/geometry/upload",
        "fsync tmp/geometry/description.json",
        "fsync tmp/geometry/record.json",
        "fsync tmp/geometry",
        "fsync tmp/name",
        f"rename geometries/{identity}",
        "fsync geometries",
        "rename names/synced",
        "fsync names",
    ]


BEFORE = {100: ["a", "b"]}


@pytest.mark.parametrize(
    ("change", "halfway", "after"),
    [
        (lambda daemon: daemon.post(cube(200), name="a"), BEFORE | {200: []}, {100: ["b"], 200: ["a"]}),
        (lambda daemon: daemon.delete("a"), {}, {}),
    ],
    ids=["upload", "delete"],
)
def test_kill_at_every_step_leaves_a_whole_state(start_daemon, start_faulty, change, halfway, after):
    survivor = start_daemon()
    for step in itertools.count(1):
        survivor.delete(survivor.upload(cube(200))["id"])
        survivor.upload(cube(100), name="a")
        survivor.upload(cube(100), name="b")
        assert not any((survivor.data_dir / "tmp").iterdir())
        victim = start_faulty(data_dir=survivor.data_dir)
        victim.switch_on("crash_at", step)
        try:
            change(victim).expect(201, 204)
            break
        except ConnectionError:
            assert victim.wait() == -signal.SIGKILL
        found = contents(survivor)
        assert found in (BEFORE, halfway, after)
        if not found:
            assert survivor.upload(cube(100))["names"] == [], "the names of a deleted geometry came back"
    assert step > 8
    assert contents(survivor) == after


def test_a_disk_that_fills_at_every_step_changes_nothing(start_faulty):
    daemon = start_faulty()
    daemon.upload(cube(100), name="a")
    for step in itertools.count(1):
        daemon.switch_on("full_at", step)
        reply = daemon.post(cube(200), name="a")
        daemon.switch_off("full_at")
        if reply.status == 201:
            break
        assert "disk is full" in reply.problem(507)["detail"]
        assert contents(daemon) == {100: ["a"]}
        assert not any((daemon.data_dir / "tmp").iterdir())
        assert daemon.metric("xrayd_host_geometries") == 1
        daemon.upload(cube(100), name="a")  # which also starts the count again
    assert step > 8
    daemon.switch_on("full_at", 1)
    daemon.delete("a").expect(204)
    assert contents(daemon) == {100: []}


def test_the_quota_refuses_until_there_is_room(start_daemon):
    daemon = start_daemon("--disk-quota", "30K")
    padded = [cube(side) + " " * 12000 for side in (100, 200, 300)]
    daemon.upload(padded[0], name="a")
    daemon.upload(padded[1])
    assert "--disk-quota" in daemon.post(padded[2], name="a").problem(507)["detail"]
    assert daemon.post(padded[1], name="b").expect(200)
    assert contents(daemon) == {100: ["a"], 200: ["b"]}
    daemon.delete("b")
    daemon.post(padded[2]).expect(201)


DAMAGE = {
    "missing": lambda path: path.unlink(),
    "empty": lambda path: path.write_bytes(b""),
    "cut": lambda path: path.write_bytes(path.read_bytes()[:20]),
    "altered": lambda path: path.write_text(path.read_text().replace("1", "2")),
}


@pytest.fixture
def stored(start_daemon):
    """A data directory with the geometries hurt and fine, and hurt's description."""
    daemon = start_daemon()
    daemon.upload(cube(200), name="fine")
    geometry = daemon.upload(cube(100), name="hurt")
    daemon.stop()
    return daemon.data_dir, geometry


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("file", ["upload", "record.json"])
def test_damage_is_reported_and_an_upload_repairs_it(start_daemon, stored, file, damage):
    data_dir, geometry = stored
    path = data_dir / "geometries" / geometry["id"] / file
    if (file, damage) == ("record.json", "altered"):
        path.write_text(path.read_text().replace('"size": ', '"size": 1'))
    else:
        DAMAGE[damage](path)
    daemon = start_daemon(data_dir=data_dir)
    assert "damaged" in daemon.ask("hurt", "render").problem(422)["detail"]
    assert f"{geometry['id']} is damaged" in daemon.log
    if (file, damage) != ("upload", "altered"):  # which only a load can tell
        [report] = daemon.get("/v1/geometries").json()["damaged"]
        assert (report["id"], report["names"]) == (geometry["id"], ["hurt"])
    assert cube_side(daemon, "fine") == 200
    daemon.upload(cube(100))
    assert contents(start_daemon(data_dir=data_dir)) == {100: ["hurt"], 200: ["fine"]}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_lost_description_is_rebuilt(start_daemon, stored, damage):
    data_dir, geometry = stored
    DAMAGE[damage](data_dir / "geometries" / geometry["id"] / "description.json")
    assert start_daemon(data_dir=data_dir).get("/v1/geometries/hurt").json() == geometry | {"resident": False}


def test_a_broken_name_is_reported_and_can_be_deleted(start_daemon, stored):
    data_dir, geometry = stored
    shutil.rmtree(data_dir / "geometries" / geometry["id"])
    (data_dir / "names" / "garbled").write_bytes(b"\xff" * 100)
    (data_dir / "geometries" / "stray.txt").write_text("not ours")
    daemon = start_daemon(data_dir=data_dir)
    assert [report["names"] for report in daemon.get("/v1/geometries").json()["damaged"]] == [
        ["garbled"],
        ["hurt"],
    ]
    for name, word in (("garbled", "damaged"), ("hurt", "missing")):
        assert word in daemon.ask(name, "render").problem(422)["detail"]
        daemon.delete(name).expect(204)
    assert contents(daemon) == {200: ["fine"]}


def test_a_newer_format_is_left_alone(start_daemon, stored):
    data_dir, geometry = stored
    record = data_dir / "geometries" / geometry["id"] / "record.json"
    record.write_text('{"format": 3}')
    daemon = start_daemon(data_dir=data_dir)
    assert "newer xrayd" in daemon.ask("hurt", "render").problem(500)["detail"]
    daemon.post(cube(100)).problem(500)
    assert record.read_text() == '{"format": 3}'
