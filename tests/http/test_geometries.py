"""Upload, list, describe and delete, names, and the HTTP that all routes share."""

import gzip
import io
import re
import tarfile

import pytest
from harness import cube, cube_side, gdml, physvol, read_reply, upload_head, volume

SMALL = "render?width=8&height=8"


def form(*parts):
    """The body and headers of a multipart upload. A part is (name, content), or (name, content, filename)."""
    body = b""
    for name, content, *filename in parts:
        disposition = f'form-data; name="{name}"' + "".join(f'; filename="{each}"' for each in filename)
        data = content.encode() if isinstance(content, str) else content
        body += f"--edge\r\nContent-Disposition: {disposition}\r\n\r\n".encode() + data + b"\r\n"
    return body + b"--edge--\r\n", {"Content-Type": "multipart/form-data; boundary=edge"}


def test_a_geometry_from_upload_to_delete(start_daemon):
    daemon = start_daemon()
    assert daemon.get("/v1/geometries").json()["geometries"] == []
    created = daemon.post(cube(), name="cube").expect(201)
    geometry = created.json()
    assert re.fullmatch("[0-9a-f]{32}", geometry["id"])
    assert created.headers["Location"] == f"../v1/geometries/{geometry['id']}"
    assert (geometry["names"], geometry["volumes"], geometry["placements"]) == (["cube"], 2, 2)
    assert (geometry["size"], geometry["resident"]) == (len(cube()), True)
    assert geometry["bounds"] == {"min": [-500] * 3, "max": [500] * 3}
    for reference in ("cube", geometry["id"], geometry["id"].upper()):
        assert daemon.get(f"/v1/geometries/{reference}").json() == geometry
    assert daemon.get("/v1/geometries").json() == {"geometries": [geometry], "damaged": []}
    assert daemon.post(cube(), name="again").expect(200).json()["names"] == ["again", "cube"]

    assert daemon.delete("cube").expect(204).body == b""
    for reference in ("cube", "again", geometry["id"]):
        daemon.get(f"/v1/geometries/{reference}").problem(404)
        daemon.ask(reference, SMALL).problem(404)
        daemon.delete(reference).problem(404)
    assert daemon.metric("xrayd_host_bytes") == daemon.metric("xrayd_resident_bytes") == 0
    assert daemon.post(cube()).expect(201).json()["names"] == []


def test_a_name_moves_to_the_newest_upload_that_gives_it(daemon):
    first = daemon.upload(cube(101), name="moving")["id"]
    daemon.upload(cube(102), name="moving")
    assert cube_side(daemon, "moving") == 102
    assert daemon.get(f"/v1/geometries/{first}").json()["names"] == []
    daemon.post(cube(101), name="moving").expect(200)
    assert cube_side(daemon, "moving") == 101
    daemon.post("<broken", name="moving").problem(422)
    assert cube_side(daemon, "moving") == 101


@pytest.mark.parametrize("name", ["", ".hidden", "..", "a/b", "-x", "a b", "é", "a" * 65, "0aF9" * 8, "a\n"])
def test_a_bad_name_is_refused(daemon, name):
    assert "name" in daemon.post(cube(), name=name).problem(400)["detail"]


@pytest.mark.parametrize("name", ["7", "a" * 64, "v1.2_rc-3", "a" * 31, "g" * 32])
def test_a_good_name_works(daemon, name):
    daemon.upload(cube(103), name=name)
    assert cube_side(daemon, name) == 103


def test_a_misspelt_name_gets_a_hint(daemon):
    daemon.upload(cube(), name="tracker")
    assert 'did you mean "tracker"' in daemon.get("/v1/geometries/trakcer").problem(404)["detail"]


def test_wrapping_does_not_change_the_id(daemon):
    text = cube(104).encode()
    wanted = daemon.upload(text)["id"]
    for body, headers in [
        (gzip.compress(text), {"Content-Type": "text/plain"}),
        form(("file", text, "x.gdml")),
        form(("anything", gzip.compress(text), "x.gdml.gz")),
        form(("file", text)),
        (text, {"Content-Type": "multipart/form-data; boundary=untrue"}),
        (iter([text[:100], text[100:]]), {}),
    ]:
        assert daemon.post(body, headers).expect(200).json()["id"] == wanted


def test_a_form_may_carry_the_name(daemon):
    daemon.post(*form(("name", "formed"), ("entry", ""), ("file", cube(105), "x"))).expect(201)
    assert cube_side(daemon, "formed") == 105


def test_a_bad_form_is_explained(daemon):
    body, headers = form(("file", cube(), "x"))
    assert "cut short" in daemon.post(body[:-20], headers).problem(400)["detail"]
    assert "archive" in daemon.post(*form(("a", cube(), "a"), ("b", cube(), "b"))).problem(400)["detail"]
    assert "no file" in daemon.post(*form(("name", "x"))).problem(400)["detail"]
    assert (
        "more than once" in daemon.post(*form(("name", "x"), ("f", cube())), name="y").problem(400)["detail"]
    )


def test_the_entry_of_an_archive_survives_a_restart(start_daemon):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, side in (("a.gdml", 110), ("détecteur 100%.gdml", 120)):
            member = tarfile.TarInfo(name)
            member.size = len(cube(side))
            archive.addfile(member, io.BytesIO(cube(side).encode()))
    first = start_daemon()
    first.upload(packed.getvalue(), name="packed", entry="détecteur 100%.gdml")
    second = start_daemon(data_dir=first.data_dir)
    assert second.get("/v1/geometries/packed").json()["entry"] == "détecteur 100%.gdml"
    assert cube_side(second, "packed") == 120


def test_an_invalid_geometry_names_its_line_and_leaves_nothing(start_daemon):
    daemon = start_daemon()
    problem = daemon.post(gdml("", volume("V", "Missing"), physvol("V"))).problem(422)
    assert "Missing" in problem["detail"]
    assert problem["line"] == 6
    assert problem["file"]
    assert daemon.get("/v1/geometries").json()["geometries"] == []
    assert daemon.metric("xrayd_host_geometries") == 0


def test_a_forgotten_at_sign_is_named(daemon):
    assert daemon.post("cms.gdml.gz").problem(422)["detail"].endswith("write @cms.gdml.gz")


def test_a_damaged_wrapping_has_a_file_and_a_line_too(daemon):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        member = tarfile.TarInfo("a.gdml")
        member.size = len(cube())
        archive.addfile(member, io.BytesIO(cube().encode()))
    for body, file in (
        (gzip.compress(cube().encode())[:-20], "upload.gdml"),
        (packed.getvalue()[:600], "upload"),
    ):
        problem = daemon.post(body).problem(422)
        assert "cut short" in problem["detail"] and (problem["file"], problem["line"]) == (file, 1)


@pytest.mark.parametrize(
    ("method", "target", "status", "detail"),
    [
        ("GET", "/nowhere", 404, "no route"),
        ("GET", "/v1/geometries/x/rendre", 404, 'did you mean "render"'),
        (
            "POST",
            "/v1/geometries?overwrite=1",
            400,
            '"overwrite" (this route takes name, entry, material, unit, object)',
        ),
        ("GET", "/v1/geometries//render", 404, "no route"),
        ("GET", "/v1/geometries/..", 404, "no geometry"),
        ("GET", "/v1/geometries/%ff", 404, "no geometry"),
        ("GET", "/v1/geometries/" + "a" * 500, 404, "no geometry"),
        ("POST", "/v1/geometries?name=a%00b", 400, "zero byte"),
        ("GET", "/v1/geometries?limit=0", 400, "limit"),
        ("POST", "/v1/geometries?nmae=x", 400, 'did you mean "name"'),
        ("POST", "/v1/geometries?name=a&name=b", 400, "more than once"),
        ("POST", "/v1/geometries?entry", 400, "needs a value"),
        ("PUT", "/v1/geometries", 405, "GET, HEAD, POST"),
        ("DELETE", "/healthz", 405, "GET"),
    ],
)
def test_a_bad_request_gets_a_problem(daemon, method, target, status, detail):
    reply = daemon.request(method, target)
    assert detail in reply.problem(status)["detail"]
    assert ("Allow" in reply.headers) == (status == 405)


def test_minus_is_resolved_like_the_geometry(daemon):
    daemon.upload(cube(300), name="large")
    small = daemon.upload(cube(200), name="small")["id"]
    for minus, wanted in (("small", 10), (small, 10), ("large", 0)):
        image = daemon.image("large", "window=-1,1,-1,1&width=1&height=1", minus=minus)
        assert image[0, 0] == pytest.approx(wanted, abs=1e-4)
    assert "minus" in daemon.ask("large", SMALL, minus="absent").problem(404)["detail"]


def test_an_etag_holds_until_the_answer_changes(daemon):
    daemon.upload(cube(130), name="tagged")
    daemon.upload(cube(131), name="other")
    target = f"/v1/geometries/tagged/{SMALL}&minus=other"
    etag = daemon.get(target).expect(200).headers["ETag"]
    for known in (etag, f'"x", W/{etag}', "*"):
        unchanged = daemon.get(target, {"If-None-Match": known}).expect(304)
        assert (unchanged.body, unchanged.headers["ETag"]) == (b"", etag)
    daemon.get(target + "&view=x", {"If-None-Match": etag}).expect(200)
    for name in ("other", "tagged"):
        daemon.upload(cube(132), name=name)
        etag = daemon.get(target, {"If-None-Match": etag}).expect(200).headers["ETag"]
    daemon.delete("tagged")
    daemon.get(target, {"If-None-Match": etag}).problem(404)


@pytest.mark.parametrize(
    "target", ["/", "/openapi.yaml", "/v1/geometries/head", f"/v1/geometries/head/{SMALL}"]
)
def test_head_and_etag_work_on_one_connection(daemon, target):
    daemon.upload(cube(140), name="head")
    full = daemon.get(target).expect(200)
    connection = daemon.connect()
    for method, headers, status in (("HEAD", {}, 200), ("GET", {"If-None-Match": full.headers["ETag"]}, 304)):
        connection.request(method, target, headers=headers)
        response = connection.getresponse()
        assert (response.status, response.read(), response.will_close) == (status, b"", False)
        assert status == 304 or int(response.headers["Content-Length"]) == len(full.body)
    connection.request("GET", target)
    assert connection.getresponse().read() == full.body
    connection.close()


def test_an_image_says_where_its_time_went(daemon):
    timing = daemon.ask(daemon.upload(cube())["id"], SMALL).headers["Server-Timing"]
    match = re.fullmatch(r"queue;dur=([\d.]+), trace;dur=([\d.]+), encode;dur=([\d.]+)", timing)
    assert float(match[2]) > 0


def test_the_viewer_has_a_strict_policy(daemon):
    page = daemon.get("/?geometry=cms&view=x").expect(200)
    assert page.headers["Content-Type"].startswith("text/html")
    assert page.headers["X-Content-Type-Options"] == "nosniff"
    assert "default-src 'none'" in page.headers["Content-Security-Policy"]
    assert "unsafe" not in page.headers["Content-Security-Policy"]


def test_an_upload_that_is_cut_short_is_not_kept(start_daemon):
    daemon = start_daemon()
    with daemon.raw(upload_head(len(cube()) + 1, "?name=cut") + cube()):
        daemon.wait_for_metric("xrayd_buffer_bytes", len(cube()))
    daemon.wait_for_metric('xrayd_requests_total{route="upload",status="499"}', 1)
    daemon.wait_for_metric("xrayd_buffer_bytes", 0)
    daemon.get("/v1/geometries/cut").problem(404)


def test_pipelined_requests_are_each_answered(daemon):
    with daemon.raw(
        "GET /nowhere HTTP/1.1\r\nHost: localhost\r\n\r\nGET /healthz HTTP/1.0\r\n\r\n"
    ) as connection:
        assert re.findall(rb"HTTP/1.1 (\d+)", connection.makefile("rb").read()) == [b"404", b"200"]


def test_expect_is_answered_before_the_body(daemon):
    with daemon.raw(upload_head(9, "?name=/", "Expect: 100-continue\r\n")) as connection:
        read_reply(connection).problem(400)
