"""Which geometries are on the device and on the host, and what happens when the device fails."""

import pytest
from harness import cube, cube_side, run_xrayd, upload_head, wait_until

HELD = "render?width=8&height=8"  # the switch hold_render stops this, and lets cube_side() through
RENDERING = 'xrayd_queue_active{queue="render"}'


@pytest.fixture(scope="module")
def cube_bytes(daemon):
    """What one cube takes on the device, and on the host."""
    series = ("xrayd_resident_bytes", "xrayd_host_bytes")
    before = [daemon.metric(each) for each in series]
    daemon.post(cube(987)).expect(201)
    return [int(daemon.metric(each) - old) for each, old in zip(series, before, strict=True)]


def resident(daemon):
    geometries = daemon.get("/v1/geometries").json()["geometries"]
    return {name for geometry in geometries if geometry["resident"] for name in geometry["names"]}


def upload_cubes(daemon, **sides):
    for name, side in sides.items():
        daemon.upload(cube(side), name=name)


def test_the_least_recently_used_leaves_the_device_and_comes_back(start_daemon, cube_bytes):
    daemon = start_daemon("--device-memory", 2 * cube_bytes[0])
    upload_cubes(daemon, a=100, b=200)
    cube_side(daemon, "a")
    upload_cubes(daemon, c=300)
    assert resident(daemon) == {"a", "c"}
    assert cube_side(daemon, "b") == 200
    assert resident(daemon) == {"b", "c"}
    assert daemon.metric("xrayd_evictions_total") == 2
    assert daemon.metric("xrayd_resident_bytes") == 2 * cube_bytes[0]
    assert daemon.metric("xrayd_host_loads_total") == 3


def test_the_host_has_a_budget_too(start_daemon, cube_bytes):
    daemon = start_daemon("--host-memory", 2.5 * cube_bytes[1])
    upload_cubes(daemon, a=100, b=200, c=300)
    assert resident(daemon) == {"b", "c"}
    assert cube_side(daemon, "a") == 100
    assert (daemon.metric("xrayd_host_geometries"), daemon.metric("xrayd_host_loads_total")) == (2, 4)


def test_many_requests_load_a_geometry_once(start_daemon, start_faulty, background):
    uploader = start_daemon()
    upload_cubes(uploader, a=100)
    daemon = start_faulty(data_dir=uploader.data_dir)
    daemon.switch_on("hold_parse")
    sides = [background(cube_side, daemon, "a") for _ in range(12)]
    wait_until(lambda: daemon.metric("xrayd_connections") > 12)
    daemon.switch_off("hold_parse")
    assert [side.result() for side in sides] == [100] * 12
    assert daemon.metric("xrayd_host_loads_total") == daemon.metric("xrayd_loads_total") == 1


def test_a_geometry_in_use_stays(start_faulty, cube_bytes, background):
    daemon = start_faulty("--device-memory", cube_bytes[0])
    upload_cubes(daemon, b=200, a=100)
    wanted = daemon.ask("a", HELD).body
    daemon.switch_on("hold_render")
    held = background(daemon.ask, "a", HELD)
    daemon.wait_for_metric(RENDERING, 1)
    refused = daemon.ask("b", HELD)
    assert "in use" in refused.problem(503)["detail"]
    assert refused.headers["Retry-After"]
    daemon.switch_off("hold_render")
    assert held.result().body == wanted
    assert cube_side(daemon, "b") == 200


def test_what_can_never_fit_is_refused(start_daemon, cube_bytes):
    daemon = start_daemon("--device-memory", cube_bytes[0] - 1)
    assert "--device-memory" in daemon.post(cube()).problem(413)["detail"]
    assert daemon.get("/v1/geometries").json()["geometries"] == []
    daemon = start_daemon("--device-memory", cube_bytes[0])
    upload_cubes(daemon, a=100, b=200)
    assert "together" in daemon.ask("a", HELD, minus="b").problem(413)["detail"]
    daemon.ask("a", HELD, minus="a").expect(200)


def test_out_of_device_memory_evicts_or_refuses_and_carries_on(start_faulty):
    daemon = start_faulty()
    daemon.switch_on("device_room", 2)
    upload_cubes(daemon, a=100, b=200, c=300)
    assert resident(daemon) == {"b", "c"}
    daemon.switch_on("device_room", 0)
    refused = daemon.ask("a", HELD)
    assert "out of memory" in refused.problem(503)["detail"]
    assert refused.headers["Retry-After"]
    assert daemon.post(cube(400), name="d").expect(201).json()["resident"] is False
    daemon.get("/readyz").expect(200)
    daemon.switch_off("device_room")
    assert [cube_side(daemon, name) for name in "abcd"] == [100, 200, 300, 400]


def test_a_dead_context_fails_readiness_and_exits(start_faulty):
    daemon = start_faulty()
    upload_cubes(daemon, a=100)
    probe = daemon.connect()
    probe.connect()
    with daemon.raw(upload_head(9) + "x"):
        daemon.wait_for_metric("xrayd_buffer_bytes", 1)  # in flight, so the exit waits a moment
        daemon.switch_on("dead_device")
        daemon.ask("a", HELD).problem(503)
        probe.request("GET", "/readyz")
        assert probe.getresponse().status == 503
        probe.close()
    assert daemon.wait() == 1
    assert "the GPU has failed" in daemon.log


def test_a_delete_during_a_render_is_safe(start_faulty, background):
    daemon = start_faulty()
    upload_cubes(daemon, a=100)
    wanted = daemon.ask("a", HELD).body
    daemon.switch_on("hold_render")
    held = background(daemon.ask, "a", HELD)
    daemon.wait_for_metric(RENDERING, 1)
    daemon.delete("a").expect(204)
    daemon.ask("a", HELD).problem(404)
    assert daemon.metric("xrayd_resident_geometries") == 1
    daemon.switch_off("hold_render")
    assert held.result().body == wanted
    assert daemon.metric("xrayd_resident_geometries") == daemon.metric("xrayd_host_geometries") == 0


def test_preload_takes_files_and_stored_geometries(start_daemon, tmp_path):
    (tmp_path / "a.gdml").write_text(cube(100))
    first = start_daemon("--preload", f"a={tmp_path}/a.gdml")
    assert resident(first) == {"a"}
    upload_cubes(first, b=200)
    second = start_daemon("--preload", "b", "--preload", "deleted", data_dir=first.data_dir)
    assert resident(second) == {"b"}
    assert "cannot preload deleted" in second.log


@pytest.mark.parametrize(("file", "cause"), [("absent.gdml", "No such file"), ("broken.gdml", "line 2")])
def test_a_file_that_cannot_be_preloaded_stops_the_start(tmp_path, file, cause):
    (tmp_path / "broken.gdml").write_text("<gdml>\n</broken>")
    result = run_xrayd("--port", 0, "--data-dir", tmp_path / "data", "--preload", f"a={tmp_path / file}")
    assert result.returncode == 1
    assert cause in result.stderr
