"""A data directory that 1dc1bac wrote opens with the same ids and names, and gives that release's answers."""

import json
import shutil
from pathlib import Path

import pytest

FIXTURE = Path(__file__).with_name("format_1")
ANSWERS = json.loads((FIXTURE / "answers.json").read_text(encoding="utf-8"))
CENTRE = "view=z&window=-1,1,-1,1&width=1&height=1"


def check_answers(daemon, name):
    want = ANSWERS[name]
    whole = daemon.image(name, CENTRE)[0, 0]
    assert whole == pytest.approx(want["pixel"], rel=1e-5), name
    assert daemon.image(name, CENTRE, hide=want["volume"])[0, 0] < whole, name


def sent_bytes(name):
    return (FIXTURE / "data/geometries" / ANSWERS[name]["record"]["id"] / "upload").read_bytes()


@pytest.fixture
def data_dir(tmp_path):
    return shutil.copytree(FIXTURE / "data", tmp_path / "data")


@pytest.mark.parametrize("descriptions", ["kept", "removed"])
def test_each_geometry_opens_as_it_was_stored(start_daemon, data_dir, descriptions):
    if descriptions == "removed":
        for cached in data_dir.glob("geometries/*/description.json"):
            cached.unlink()
    daemon = start_daemon(data_dir=data_dir)
    listed = daemon.get("/v1/geometries").expect(200).json()["geometries"]
    assert {geometry["id"]: geometry["names"] for geometry in listed} == {
        want["record"]["id"]: want["record"]["names"] for want in ANSWERS.values()
    }
    for name, want in ANSWERS.items():
        check_answers(daemon, name)
        described = daemon.get(f"/v1/geometries/{name}").expect(200).json()
        assert {field: described[field] for field in want["record"]} == want["record"]


def test_the_same_bytes_are_known(start_daemon, data_dir):
    daemon = start_daemon(data_dir=data_dir)
    for name, want in ANSWERS.items():
        described = daemon.post(sent_bytes(name), entry=want["sent_entry"]).expect(200).json()
        assert {field: described[field] for field in want["record"]} == want["record"]


def test_the_same_bytes_get_the_same_id_in_an_empty_directory(start_daemon):
    daemon = start_daemon()
    for name, want in ANSWERS.items():
        reply = daemon.post(sent_bytes(name), name=name, entry=want["sent_entry"])
        assert reply.expect(201).json()["id"] == want["record"]["id"]
        check_answers(daemon, name)
