"""Small work beside large work, and stopping any work. By order and outcome: nothing here is timed."""

import fcntl
import signal
from contextlib import ExitStack

import pytest
from harness import cube, cube_side, gdml, physvol, read_reply, upload_head, volume, wait_until

RENDERING = 'xrayd_queue_active{queue="render"}'
WAITING = 'xrayd_queue_waiting{queue="render"}'
UPLOADING = 'xrayd_queue_active{queue="upload"}'
HELD = "render?width=8&height=8"  # by the switch hold_render
LARGEST = "render?width=8192&height=8192&samples=16"  # hours on one thread
QUICK = "<!-- quick -->"  # passes the switch hold_parse


def get(endpoint):
    return f"GET /v1/geometries/a/{endpoint} HTTP/1.1\r\nHost: localhost\r\n\r\n"


def crowd(count):
    """A geometry of so many placements, made by a loop."""
    cell = volume("Cell", "cell")
    loop = f'<loop for="i" from="1" to="{count}" step="1">{physvol("Cell", "i / 1000")}</loop>'
    return gdml('<box name="cell" x="0.0005" y="1" z="1"/>', cell, loop, '<variable name="i" value="0"/>')


def test_small_work_passes_twenty_of_the_largest_renders(start_daemon):
    daemon = start_daemon("--threads", 1, "--backend", "cpu", "--buffer-memory", "1G")
    daemon.upload(cube(), name="a")
    with ExitStack() as stack:
        for _ in range(20):
            stack.enter_context(daemon.raw(get(LARGEST)))
        daemon.wait_for_metric("xrayd_buffer_bytes", 7 * 2 * 8192**2)
        assert daemon.image("a", "width=256").shape == (256, 256)
        daemon.ask("a", "ray?origin=0,0,0&direction=0,0,1").expect(200)
        daemon.post(cube(200)).expect(201)
        assert daemon.metric(RENDERING) >= 7
    daemon.wait_for_metric(RENDERING, 0)


@pytest.mark.parametrize("queue", [7, 30], ids=["full", "with room"])
def test_a_small_render_passes_when_every_place_is_held(start_faulty, background, queue):
    daemon = start_faulty("--max-renders", 2, "--render-queue", queue)
    daemon.upload(cube(), name="a")
    alone = daemon.ask("a", HELD).expect(200).body
    daemon.switch_on("hold_render")
    held = [background(daemon.ask, "a", HELD) for _ in range(9)]
    daemon.wait_for_metric(WAITING, 7)
    assert [cube_side(daemon, "a") for _ in range(3)] == [100] * 3
    assert not any(each.done() for each in held)
    daemon.switch_off("hold_render")
    assert [each.result().body for each in held] == [alone] * 9, "those that gave way started again"
    daemon.wait_for_metric("xrayd_buffer_bytes", 0)


def test_a_small_upload_passes_large_ones(start_faulty, background):
    daemon = start_faulty()
    daemon.switch_on("hold_parse")
    held = [background(daemon.post, cube(side)) for side in (200, 300, 300, 300, 300, 300, 400, 500)]
    daemon.wait_for_metric('xrayd_queue_waiting{queue="upload"}', 6)
    assert cube_side(daemon, daemon.upload(cube(100) + QUICK)["id"]) == 100
    assert not any(each.done() for each in held)
    daemon.switch_off("hold_parse")
    assert sorted(each.result().status for each in held) == [200] * 4 + [201] * 4


def test_a_small_geometry_is_reloaded_beside_large_ones(start_daemon, start_faulty, background):
    first = start_daemon()
    large = [first.upload(cube(side))["id"] for side in (200, 300)]
    first.upload(cube(100) + QUICK, name="a")
    daemon = start_faulty(data_dir=first.data_dir, switches={"hold_parse": ""})
    held = [background(cube_side, daemon, identity) for identity in large]
    daemon.wait_for_metric('xrayd_queue_active{queue="load"}', 2)
    assert cube_side(daemon, "a") == 100
    daemon.switch_off("hold_parse")
    assert [each.result() for each in held] == [200, 300]


@pytest.mark.parametrize("how", ["deadline", "hang-up", "signal"])
def test_a_load_is_stopped_and_not_stored(start_faulty, how):
    flags = {"deadline": ("--request-timeout", 0.2), "hang-up": (), "signal": ("--drain-timeout", 0.1)}
    daemon = start_faulty(*flags[how], switches={"hold_parse": ""})
    with daemon.raw(upload_head(len(cube())) + cube()) as connection:
        if how != "deadline":
            daemon.wait_for_metric(UPLOADING, 1)
        if how == "signal":
            daemon.process.send_signal(signal.SIGTERM)
        if how != "hang-up":
            cause = "deadline" if how == "deadline" else "shutting down"
            assert cause in read_reply(connection).problem(503)["detail"]
    if how == "signal":
        assert daemon.wait() == 0
    else:
        daemon.wait_for_metric(UPLOADING, 0)
    assert not any((daemon.data_dir / "geometries").iterdir())


def test_a_stopped_reload_is_no_damage(start_daemon, start_faulty):
    first = start_daemon()
    first.upload(cube(), name="a")
    daemon = start_faulty("--request-timeout", 0.2, data_dir=first.data_dir, switches={"hold_parse": ""})
    assert "deadline" in daemon.ask("a", "materials").problem(503)["detail"]
    assert daemon.metric("xrayd_load_failures_total") == 0


def test_the_deadline_ends_the_wait_for_the_lock(start_daemon, background):
    daemon = start_daemon("--request-timeout", 0.3)
    with (daemon.data_dir / "lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        for waiting in [background(daemon.post, cube()), background(daemon.delete, "a")]:
            assert "deadline" in waiting.result().problem(503)["detail"]


def test_the_load_budget_refuses_only_what_is_new(start_daemon):
    generous = start_daemon()
    stored = generous.upload(crowd(20000), name="stored")
    tight = start_daemon("--load-memory", "2M", data_dir=generous.data_dir)
    assert "--load-memory" in tight.post(crowd(20001)).problem(413)["detail"]
    tight.post(crowd(20000)).expect(200)
    tight.post(cube()).expect(201)
    again = start_daemon("--load-memory", "2M", data_dir=generous.data_dir)
    again.ask("stored", "materials").expect(200)
    assert again.get("/v1/geometries/stored").json()["placements"] == stored["placements"] == 20001


def test_a_load_that_is_refused_at_any_point_leaves_the_daemon_whole(start_daemon):
    statuses = set()
    for kilobytes in (1, 70, 150, 300, 450, 700, 1000, 1500, 2500, 50000):
        daemon = start_daemon("--load-memory", f"{kilobytes}K")
        reply = daemon.post(crowd(2000)).expect(201, 413)
        statuses.add(reply.status)
        assert daemon.metric("xrayd_host_geometries") == (reply.status == 201)
        daemon.stop()
    assert statuses == {201, 413}


def test_a_large_upload_is_stored_whole(start_daemon):
    daemon = start_daemon()
    text = cube() + " " * (20 << 20)
    identity = daemon.upload(text)["id"]
    assert (daemon.data_dir / "geometries" / identity / "upload").read_text() == text
    wait_until(lambda: not any((daemon.data_dir / "tmp").iterdir()))
