"""Compressed uploads, files that are not read, and geometries of many files on disk."""

import bz2
import gzip
import json
import lzma
import struct

import pytest
from harness import cube, cube_side, run_xrayd
from meshfiles import binary_stl, obj, prism
from test_meshes import zipped


def zstd(data):
    """A frame of one raw block."""
    return (
        b"\x28\xb5\x2f\xfd\xa0"
        + struct.pack("<I", len(data))
        + struct.pack("<I", len(data) << 3 | 1)[:3]
        + data
    )


def zstd_blanks(mebibytes):
    """A frame of run-length blocks, which does not state its size."""
    block = struct.pack("<I", 1 << 20 | 2)[:3] + b" "
    return b"\x28\xb5\x2f\xfd\x00\x38" + block * 8 * mebibytes + b"\x01\0\0"


COMPRESSIONS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress, "zst": zstd}
PLAIN = cube(70).encode()
SOLIDS = PLAIN[PLAIN.index(b"<solids>") : PLAIN.index(b"<structure>")]


def including(path):
    return PLAIN.replace(SOLIDS, b"&s;").replace(
        b"<gdml>", f'<!DOCTYPE gdml [<!ENTITY s SYSTEM "{path}">]><gdml>'.encode()
    )


@pytest.mark.parametrize("ending", COMPRESSIONS)
def test_compression_does_not_change_the_id(daemon, ending):
    compress = COMPRESSIONS[ending]
    plain = daemon.upload(PLAIN)["id"]
    assert daemon.upload(compress(PLAIN))["id"] == plain
    assert daemon.upload(compress(PLAIN[:99]) + compress(PLAIN[99:]))["id"] == plain
    files = {"a.gdml": including("s.xml"), "s.xml": SOLIDS}
    inner = daemon.upload(zipped({f"{name}.{ending}": compress(content) for name, content in files.items()}))
    assert cube_side(daemon, inner["id"]) == 70
    assert daemon.upload(compress(zipped(files)))["id"] == inner["id"]
    assert "cut short" in daemon.post(compress(PLAIN)[:-9]).problem(422)["detail"]


@pytest.mark.parametrize("ending", ["gz", "bz2", "xz"])
def test_a_changed_bit_is_noticed(daemon, ending):
    packed = bytearray(COMPRESSIONS[ending](PLAIN))
    packed[len(packed) // 2] ^= 4
    assert "data is" in daemon.post(bytes(packed)).problem(422)["detail"]


def test_an_archive_that_loads_without_its_compressed_members_keeps_its_id(daemon):
    geometry = daemon.upload(
        zipped({"a.gdml": PLAIN, "b.gdml.zst": zstd(cube(20).encode()), "c.gz": b"\x1f\x8b"})
    )
    assert geometry["id"] == "54b11b667dfb19321aaaa70ed841ea77"  # as 1dc1bac gives it
    assert cube_side(daemon, geometry["id"]) == 70


def test_bombs_are_refused_and_a_large_honest_file_is_not(start_daemon):
    daemon = start_daemon("--max-unpacked", str(100 << 20))
    bomb = zstd_blanks(4096)
    for body in (bomb, zipped({"a.gdml.zst": bomb}), zipped({f"{i}.zst": zstd_blanks(30) for i in range(4)})):
        assert f"limit of {100 << 20} bytes" in daemon.post(body).problem(413)["detail"]
    assert cube_side(daemon, daemon.upload(zstd(PLAIN[:-8]) + zstd_blanks(70) + zstd(PLAIN[-8:]))["id"]) == 70


UNREAD = {
    "geoConverter -compact2tgeo": b'<?xml version="1.0"?>\n<!-- <gdml> -->\n<lccdd>\n<info/></lccdd>',
    "gm2gdml": b"SQLite format 3\0" + bytes(200),
    "mesh it": b"ISO-10303-21;\nHEADER;\n",
    "an HTML page": b"\n\n<!DOCTYPE html>\n<html lang=en><meta charset=utf-8>",
    "git lfs pull": b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n",
    "save it as UTF-8": obj(prism()).decode().encode("utf-16"),
}


@pytest.mark.parametrize("advice", UNREAD)
def test_what_is_not_read_is_named(daemon, advice):
    body = UNREAD[advice]
    replies = [
        daemon.post(body),
        daemon.post(body, material="G4_Al"),
        daemon.post(zipped({"a": body, "README": "Hello"})),
    ]
    for reply in replies:
        assert advice in reply.problem(422)["detail"]


def test_an_include_that_is_a_pointer_is_named(daemon):
    problem = daemon.post(zipped({"a.gdml": including("s.xml"), "s.xml": UNREAD["git lfs pull"]})).problem(
        422
    )
    assert '"s.xml" is a Git LFS pointer' in problem["detail"]


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def thickness(path, *flags):
    done = run_xrayd("ray", path, "origin=0.3,0.2,-400", "direction=0,0,1", "--backend", "cpu", *flags)
    assert done.returncode == 0, done.stderr
    return round(10 * json.loads(done.stdout)["segments"][-1]["density"])


@pytest.mark.parametrize(
    ("written", "stored"),
    [
        ("s.xml", "repo/det/s.xml"),
        ("../common/s.xml", "repo/common/s.xml"),
        ("../../repo/det/s.xml", "repo/det/s.xml"),
        ("Sub\\S.xml", "repo/det/sub/s.xml"),
        ("s.xml", "repo/det/s.xml.xz"),
        ("common/s.xml", "repo/common/s.xml"),
        ("{}/else/s.xml", "else/s.xml"),
        ("/no/such/folder/s.xml", "repo/det/s.xml"),
    ],
)
def test_includes_are_read_from_disk(tmp_path, written, stored):
    content = lzma.compress(SOLIDS) if stored.endswith(".xz") else SOLIDS
    write(
        tmp_path,
        {"repo/det/a.gdml": including(written.format(tmp_path)), stored: content, "repo/.git/b.gdml": PLAIN},
    )
    assert [thickness(tmp_path / path) for path in ("repo/det/a.gdml", "repo/det", "repo")] == [70] * 3


def test_a_folder_with_several_geometries_and_a_missing_include(tmp_path):
    write(tmp_path, {"a.gdml": including("s.xml"), "b.gdml": cube(20).encode()})
    assert '"a.gdml", "b.gdml"' in run_xrayd("volumes", tmp_path).stderr
    assert thickness(tmp_path, "--entry", "b.gdml") == 20
    assert f'"s.xml" is not in {tmp_path}' in run_xrayd("volumes", tmp_path / "a.gdml").stderr


def test_parts_are_read_from_disk(tmp_path):
    parts = [{"file": file, "material": "G4_WATER"} for file in ("*.stl", "../common/b*.obj")]
    files = {"det/parts.json": json.dumps({"parts": parts}).encode(), "det/a.STL": binary_stl(prism())}
    write(tmp_path, files | {"common/b1.obj": obj(prism(low=20, high=25)), "common/other.obj": b"junk"})
    assert thickness(tmp_path / "det") == thickness(tmp_path / "det/parts.json") == 15


def test_preload_stores_only_what_is_needed(start_daemon, tmp_path):
    files = {"det/a.gdml": including("../s.xml"), "s.xml": SOLIDS}
    write(tmp_path / "repo", files | {"det/events.root": bytes(1 << 20), "det/.git/config": b""})
    daemon = start_daemon("--preload", f"det={tmp_path}/repo/det")
    assert daemon.get("/v1/geometries/det").json()["id"] == daemon.upload(zipped(files))["id"]


def test_an_upload_reads_nothing_from_disk(daemon, tmp_path):
    write(tmp_path, {"s.xml": SOLIDS})
    body = including(tmp_path / "s.xml")
    for upload in (body, zipped({"a.gdml": body})):
        assert "is missing" in daemon.post(upload).problem(422)["detail"]


def test_a_compressed_include_with_its_plain_copy_beside_it(daemon):
    files = {"a.gdml": including("s.xml.gz"), "s.xml": SOLIDS, "s.xml.gz": gzip.compress(SOLIDS)}
    assert cube_side(daemon, daemon.upload(zipped(files))["id"]) == 70


@pytest.mark.parametrize("body", ["<", "<html", "<!--"])
def test_markup_that_ends_at_once(daemon, body):
    assert "cut short" in daemon.post(body).problem(422)["detail"]
