"""Queues, deadlines, limits on clients and memory, and shutting down. Nothing here measures speed."""

import signal
import socket
import time
from contextlib import ExitStack

import pytest
from harness import cube, cube_side, read_reply, upload_head, wait_until

HELD = "render?width=8&height=8"  # the switch hold_render stops this, and lets cube_side() through
LARGE = (
    "render?width=2048&height=2048&format=f32&window=600,700,600,700"  # 16 MiB, of rays that miss the world
)
RENDERING = 'xrayd_queue_active{queue="render"}'
WAITING = 'xrayd_queue_waiting{queue="render"}'


def get(endpoint):
    return f"GET /v1/geometries/a/{endpoint} HTTP/1.1\r\nHost: localhost\r\n\r\n"


def expect_busy(reply, cause):
    assert cause in reply.problem(503)["detail"]
    assert int(reply.headers["Retry-After"]) >= 1


def is_closed(connection):
    try:
        return connection.recv(1) == b""
    except ConnectionResetError:
        return True


def is_alone(connection):
    connection.sendall(b"GET /metrics HTTP/1.1\r\nHost: localhost\r\n\r\n")
    return "\nxrayd_connections 1\n" in read_reply(connection).text


def refuses_connections(daemon):
    try:
        daemon.raw().close()
    except ConnectionError:
        return True
    return False


@pytest.fixture
def start_holding(start_faulty):
    """Starts a daemon with the geometry `a`, whose renders do not end."""

    def start(*flags):
        daemon = start_faulty(*flags)
        daemon.upload(cube(), name="a")
        daemon.switch_on("hold_render")
        return daemon

    return start


def test_a_full_render_queue_refuses_while_all_else_answers(start_holding, background):
    daemon = start_holding("--max-renders", 2, "--render-queue", 3)
    held = [background(daemon.ask, "a", HELD) for _ in range(5)]
    daemon.wait_for_metric(WAITING, 3)
    expect_busy(daemon.ask("a", HELD), "render queue is full")
    for target in ("/healthz", "/readyz", "/v1/geometries/a", "/v1/geometries/a/materials"):
        daemon.get(target).expect(200)
    daemon.post(cube(200)).expect(201)
    daemon.switch_off("hold_render")
    assert [each.result().status for each in held] == [200] * 5
    assert daemon.metric('xrayd_queue_refusals_total{queue="render"}') == 1


BAD_SYNTAX = [
    "render?widht=8",
    "render?format=f32&scale=log",
    "render?direction=0,1,0&up=0,2,0",
    "render?within=0,1",
    "slice?view=x&direction=1,0,0",
    "budget?span=-50,50",
    "budget?by=material&parts=A",
    "overlaps?limit=many",
    "ray?eta=1&theta=2",
    "volumes?depth=-1",
    "materials?format=png",
]


def test_bad_syntax_is_refused_even_when_the_queue_is_full(start_holding):
    daemon = start_holding("--max-renders", 1, "--render-queue", 0)
    with daemon.raw(get(HELD)):
        daemon.wait_for_metric(RENDERING, 1)
        expect_busy(daemon.ask("a", HELD), "render queue is full")
        for target in BAD_SYNTAX:
            daemon.ask("a", target).problem(400)


def test_bad_syntax_loads_no_geometry(start_daemon, tmp_path):
    start_daemon(data_dir=tmp_path / "data").upload(cube(), name="a")
    daemon = start_daemon(data_dir=tmp_path / "data")
    for target in BAD_SYNTAX:
        daemon.ask("a", target).problem(400)
    daemon.ask("a", "render?width=60000&height=60000").problem(413)
    daemon.ask("absent", HELD).problem(404)
    assert daemon.metric("xrayd_host_loads_total") == 0
    daemon.ask("a", HELD).expect(200)
    assert daemon.metric("xrayd_host_loads_total") == 1


def test_a_small_render_passes_a_long_one(start_holding):
    daemon = start_holding()
    with daemon.raw(get(HELD)):
        daemon.wait_for_metric(RENDERING, 1)
        assert cube_side(daemon, "a") == 100


def test_a_full_upload_queue_refuses(start_faulty, background):
    daemon = start_faulty("--max-uploads", 1, "--upload-queue", 1)
    daemon.upload(cube(), name="a")
    daemon.switch_on("hold_parse")
    held = [background(daemon.post, cube(side)) for side in (200, 300)]
    daemon.wait_for_metric('xrayd_queue_waiting{queue="upload"}', 1)
    expect_busy(daemon.post(cube(400)), "upload queue is full")
    assert cube_side(daemon, "a") == 100
    daemon.switch_off("hold_parse")
    assert [each.result().status for each in held] == [201, 201]


def test_the_deadline_ends_a_request_at_work_or_waiting(start_holding, background):
    daemon = start_holding("--request-timeout", 0.3, "--max-renders", 1)
    for held in [background(daemon.ask, "a", HELD) for _ in range(3)]:
        expect_busy(held.result(), "deadline")
    assert daemon.metric(RENDERING) == daemon.metric(WAITING) == 0


def test_work_stops_when_its_client_leaves(start_holding):
    daemon = start_holding("--max-renders", 1)
    with daemon.raw(get(HELD)):
        daemon.wait_for_metric(RENDERING, 1)
        with daemon.raw(get(HELD)):
            daemon.wait_for_metric(WAITING, 1)
        daemon.wait_for_metric(WAITING, 0)
    daemon.wait_for_metric('xrayd_requests_total{route="render",status="499"}', 2)
    assert daemon.metric(RENDERING) == 0


def test_the_engine_itself_stops_for_a_deadline(start_daemon):
    daemon = start_daemon("--request-timeout", 0.05)
    daemon.upload(cube(), name="a")
    expect_busy(daemon.ask("a", "render?width=8192&height=8192&samples=16"), "deadline")


def test_a_render_may_take_longer_than_the_idle_timeout(start_holding):
    daemon = start_holding("--idle-timeout", 1)
    with daemon.raw(get(HELD)) as connection:
        time.sleep(2.2)
        daemon.switch_off("hold_render")
        read_reply(connection).expect(200)


def test_an_upload_past_a_size_limit_gets_413(start_daemon):
    daemon = start_daemon("--max-upload", "100K", "--max-unpacked", "50K")
    large = b" " * (8 << 20)
    for body in (large, iter([large])):
        assert "--max-upload" in daemon.post(body).problem(413)["detail"]
    expecting = upload_head(len(large), headers="Expect: 100-continue\r\n")
    for head in (expecting, upload_head(len(large)), upload_head(10**15)):
        with daemon.raw(head) as connection:
            read_reply(connection).problem(413)
    daemon.post(cube() + " " * 60000).problem(413)
    daemon.post(cube()).expect(201)


def test_uploads_and_responses_share_a_memory_budget(start_daemon):
    daemon = start_daemon("--buffer-memory", "24M")
    daemon.upload(cube(), name="a")
    assert (
        "--buffer-memory"
        in daemon.ask("a", "render?width=4096&height=4096&format=f32").problem(413)["detail"]
    )
    with daemon.raw(upload_head(20 << 20) + " " * (12 << 20)):
        wait_until(lambda: daemon.metric("xrayd_buffer_bytes") >= 12 << 20)
        expect_busy(daemon.ask("a", LARGE), "memory")
        expect_busy(daemon.post(b" " * (13 << 20)), "memory")
        assert cube_side(daemon, "a") == 100
    daemon.wait_for_metric("xrayd_buffer_bytes", 0)
    daemon.ask("a", LARGE).expect(200)


def test_a_reader_that_stalls_holds_no_turn_and_is_dropped(start_daemon):
    daemon = start_daemon("--max-renders", 1, "--idle-timeout", 2)
    daemon.upload(cube(), name="a")
    with daemon.raw(get(LARGE)) as stalled:
        stalled.recv(1, socket.MSG_PEEK)
        assert daemon.metric(RENDERING) == 0
        assert daemon.metric("xrayd_buffer_bytes") >= 16 << 20
        daemon.wait_for_metric("xrayd_buffer_bytes", 0)


@pytest.mark.parametrize(
    "start", ["GET /healthz HTTP/1.1\r\nX-Slow: ", upload_head(10**6)], ids=["headers", "body"]
)
def test_a_client_that_trickles_is_dropped(start_daemon, start):
    daemon = start_daemon("--idle-timeout", 0.5)

    def is_dropped():
        try:
            connection.sendall(b"x")
        except ConnectionError:
            return True
        return False

    with daemon.raw(start) as connection:
        wait_until(is_dropped)
    assert daemon.metric("xrayd_connections_dropped_total") == 1


def test_an_idle_connection_makes_way_at_the_limit(start_daemon):
    daemon = start_daemon("--max-connections", 2, "--idle-timeout", 1000)
    with daemon.raw(get("materials")) as older:
        read_reply(older)
        wait_until(lambda: "status=404" in daemon.log)
        with daemon.raw() as newer:
            daemon.get("/v1/geometries").expect(200)
            assert is_closed(older)
            newer.sendall(get("materials").encode())
            read_reply(newer).problem(404)


def test_health_answers_after_a_flood_of_silent_connections(start_daemon):
    daemon = start_daemon("--max-connections", 4, "--idle-timeout", 1000)
    with ExitStack() as stack:
        for _ in range(4):
            for _ in range(100):
                stack.enter_context(daemon.raw())
            daemon.get("/healthz").expect(200)
            wait_until(lambda: daemon.metric("xrayd_connections") < 100)


def test_health_answers_when_every_connection_is_busy(start_holding):
    daemon = start_holding("--max-connections", 2)
    with daemon.raw() as first:
        wait_until(lambda: is_alone(first), "the upload's connection to end")
        first.sendall(get(HELD).encode())
        with daemon.raw(get(HELD)):
            daemon.wait_for_metric(RENDERING, 2)
            expect_busy(daemon.get("/v1/geometries"), "--max-connections")
            daemon.get("/healthz").expect(200)


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_lets_what_is_in_flight_finish(start_holding, background, stop):
    daemon = start_holding("--max-renders", 1)
    held = [background(daemon.ask, "a", HELD) for _ in range(2)]
    with (
        daemon.raw(upload_head(len(cube(200))) + cube(200)[:9]) as upload,
        daemon.raw() as probe,
        daemon.raw(),
    ):
        daemon.wait_for_metric(WAITING, 1)
        daemon.process.send_signal(stop)
        wait_until(lambda: refuses_connections(daemon))
        probe.sendall(b"GET /readyz HTTP/1.1\r\nHost: localhost\r\n\r\n")
        expect_busy(read_reply(probe), "shutting down")
        upload.sendall(cube(200)[9:].encode())
        assert read_reply(upload).expect(201).headers["Connection"] == "close"
        daemon.switch_off("hold_render")
        assert [each.result().status for each in held] == [200, 200]
        assert daemon.wait() == 0


def test_the_drain_delay_keeps_serving_until_a_second_signal(start_daemon):
    daemon = start_daemon("--drain-delay", 1000)
    daemon.process.terminate()
    wait_until(lambda: daemon.get("/readyz").status == 503)
    daemon.get("/healthz").expect(200)
    assert cube_side(daemon, daemon.upload(cube())["id"]) == 100
    daemon.process.terminate()
    assert daemon.wait() == 0


def test_the_drain_timeout_cancels_what_is_left(start_holding, background):
    daemon = start_holding("--drain-timeout", 0.1)
    held = background(daemon.ask, "a", HELD)
    daemon.wait_for_metric(RENDERING, 1)
    daemon.process.terminate()
    expect_busy(held.result(), "shutting down")
    assert daemon.wait() == 0
