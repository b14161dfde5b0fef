"""Pages of the list, and the index of names and sizes that keeps a large store quick."""

import shutil

import pytest
from harness import cube


def page(daemon, **query):
    return daemon.get("/v1/geometries", **query).expect(200).json()


def test_pages_add_up_to_the_list_whatever_changes_between_them(start_daemon):
    daemon = start_daemon()
    for side in range(1, 8):
        daemon.upload(cube(side), name=f"n{side}")
    whole = page(daemon)
    assert set(whole) == {"geometries", "damaged"}
    first = page(daemon, limit=3)
    assert (first["geometries"], first["total"]) == (whole["geometries"][:3], 7)
    daemon.delete(first["geometries"][-1]["id"]).expect(204)
    daemon.upload(cube(8))
    second = page(daemon, limit=2, after=first["next"])
    last = page(daemon, limit=2, after=second["next"])
    assert second["geometries"] + last["geometries"] == whole["geometries"][3:]
    assert last["next"] is None
    assert page(daemon, after=first["next"])["geometries"] == whole["geometries"][3:]


@pytest.mark.parametrize("query", ["limit=0", "limit=x", "after=7", "after=", "limit=1&limit=2", "lmit=1"])
def test_a_bad_page_is_refused(daemon, query):
    daemon.get(f"/v1/geometries?{query}").problem(400)


def test_names_that_others_change_are_seen_at_once(start_daemon):
    first = start_daemon()
    second = start_daemon(data_dir=first.data_dir)
    ids = [first.upload(cube(side))["id"] for side in (100, 200)]
    for turn in range(20):
        writer, reader = (first, second) if turn % 4 < 2 else (second, first)
        writer.upload(cube(100 + 100 * (turn % 2)), name="moves")
        names = [reader.get(f"/v1/geometries/{identity}").json()["names"] for identity in ids]
        assert (names[turn % 2], names[1 - turn % 2]) == (["moves"], [])
    first.upload(cube(100), name="own")
    (first.data_dir / "names" / "by-hand").write_text(ids[0] + "\n")
    assert first.get(f"/v1/geometries/{ids[0]}").json()["names"] == ["by-hand", "own"]
    first.delete("own").expect(204)
    assert [path.name for path in (first.data_dir / "names").iterdir()] == ["moves"]


def test_the_quota_counts_what_others_store_and_delete(start_daemon):
    daemon = start_daemon("--disk-quota", "30K")
    other = start_daemon(data_dir=daemon.data_dir)
    padded = [cube(side) + " " * 12000 for side in (100, 200, 300)]
    daemon.upload(padded[0])
    other.upload(padded[1], name="other")
    daemon.post(padded[2]).problem(507)
    other.delete("other").expect(204)
    daemon.post(padded[2]).expect(201)


def test_without_its_data_directory_the_daemon_is_not_ready(start_daemon):
    daemon = start_daemon()
    daemon.upload(cube(), name="a")
    shutil.rmtree(daemon.data_dir)
    replies = [daemon.get(target) for target in ("/readyz", "/v1/geometries", "/v1/geometries/a")]
    for reply in (*replies, daemon.post(cube(200))):
        assert "data directory has been removed" in reply.problem(503)["detail"]
    daemon.get("/healthz").expect(200)
