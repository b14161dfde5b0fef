"""ROOT files that are cut off, altered, cyclic or too large are refused with the cause and the place."""

import random
import struct
import zlib
from dataclasses import replace

import numpy as np
import pytest
from rootfile import (
    CLASSES,
    KEY_SIZE,
    MANY,
    Directory,
    Object,
    Record,
    block,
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
from test_root import cube, feature, in_vacuum


def refusal(daemon, data, status=422):
    problem = daemon.post(data).problem(status)
    assert problem["file"] == "upload.root"
    return problem["detail"]


def holding(shape, matrix=None):
    return in_vacuum(node(volume("Part", shape, medium(1)), matrix))


def test_a_file_cut_off_anywhere(daemon):
    data = feature("compression-none")
    for size in range(4, 41):
        assert "are left for it" in refusal(daemon, data[:size])
    for size in [*range(41, len(data), 997), len(data) - 1]:
        assert f"cut off at byte {size}: its header says that it has {len(data)}" in refusal(
            daemon, data[:size]
        )


@pytest.mark.parametrize(("name", "letters"), [("zlib", b"ZL\x08"), ("lzma", b"XZ\0"), ("lz4", b"L4\1")])
def test_a_checksum_catches_an_altered_block(daemon, name, letters):
    data = bytearray(feature(f"compression-{name}"))
    at = data.index(letters)
    data[at + 300] ^= 1
    assert f"damaged at byte {at} of the file" in refusal(daemon, bytes(data))


@pytest.mark.parametrize("name", ["none", "old", "zstd"])
def test_an_altered_file_is_refused_or_renders(daemon, name):
    original, rng, refused = feature(f"compression-{name}"), random.Random(name), 0
    for _ in range(100):
        data = bytearray(original)
        for _ in range(3):
            data[rng.randrange(5, len(data))] = rng.randrange(256)
        reply = daemon.post(bytes(data)).expect(200, 201, 413, 422)
        if reply.status < 400:
            assert np.isfinite(daemon.image(reply.json()["id"], "width=8&height=8")).all()
        refused += reply.status >= 400
    assert refused > 20


def test_every_byte_count_is_checked(daemon):
    info, geometry = take_apart(feature("file-voxels"))
    for name in (b"TGeoIdentity", b"TGeoTube", b"TGeoVoxelFinder", b"TGeoMedium"):
        data = bytearray(geometry.data)
        data[data.index(name + b"\0") + len(name) + 4] ^= 1
        assert 'of the record "geometry"' in refusal(
            daemon, write(info, [replace(geometry, data=bytes(data))])
        )


def test_counts_larger_than_the_file(daemon):
    record = cube(1, "cube")
    at = record.data.index(b"TObjArray\0") + 10 + 6 + 10 + 1
    data = record.data[:at] + struct.pack(">i", 2**31 - 1) + record.data[at + 4 :]
    detail = refusal(daemon, write(streamer_info(), [replace(record, data=data)]))
    assert f'byte {at} of the record "cube": 2147483647 items' in detail

    data = bytearray(write(streamer_info(), [record]))
    at = data.index(b"\5TFile") - 26 + KEY_SIZE
    data[at : at + 4] = struct.pack(">i", 10**9)
    assert f"byte {at} of the file: 1000000000 keys" in refusal(daemon, bytes(data))

    info, geometry = take_apart(feature("tessellated"))
    data = geometry.data.replace(bytes.fromhex("d251826100000005"), bytes.fromhex("d25182617fffffff"))
    assert "2147483647 items of a vector" in refusal(daemon, write(info, [replace(geometry, data=data)]))


@pytest.mark.parametrize(
    ("stored", "size", "status", "says"),
    [
        (block(b"ZL", zlib.compress(bytes(100)), 100), 10**9, 422, "their key says 1000000000"),
        (block(b"ZL", zlib.compress(bytes(100)), 200), 200, 422, "does not unpack to its 200 bytes"),
        (block(b"ZL", zlib.compress(bytes(300)), 200), 200, 422, "does not unpack to its 200 bytes"),
        (block(b"QQ", b"what", 200), 200, 422, "names no compression"),
        (block(b"ZS", b"", 2**24 - 1) * 120, 120 * (2**24 - 1), 413, "past the limit"),
    ],
)
def test_sizes_that_are_not_true(daemon, stored, size, status, says):
    data = write(streamer_info(), [Record("TGeoManager", "geometry", b"", stored=stored, size=size)])
    assert says in refusal(daemon, data, status)


def test_a_record_obeys_the_limit_on_unpacking(start_daemon):
    daemon = start_daemon("--max-unpacked", "1M")
    assert "past the limit of 1048576" in refusal(daemon, feature("compression-two-blocks"), 413)
    daemon.upload(feature("compression-zstd"))


def test_a_file_without_a_geometry_says_what_it_holds(daemon):
    data = write(streamer_info(), [Directory("plots", [Record("TH1F", "energy", b"bins")])])
    assert 'no geometry, that is no TGeoManager or TGeoVolume; it holds "energy" (TH1F)' in refusal(
        daemon, data
    )
    extract = Record("TEveGeoShapeExtract", "Gentle", b"shapes")
    assert "has no materials" in refusal(daemon, write(streamer_info(), [extract]))
    assert "no top volume" in refusal(daemon, file_of(Object("TGeoManager", "empty")))


def test_a_file_that_was_never_closed(daemon):
    data = feature("box")
    assert "never closed" in refusal(daemon, data[:37] + bytes(4) + data[41:])


@pytest.mark.parametrize(
    ("kind", "members", "says"),
    [
        ("TGeoTranslation", None, "does not describe the TGeoTranslation"),
        ("TGeoTranslation", "TGeoMatrix fOther:3", "has no number fTranslation"),
        ("TGeoTranslation", "TGeoMatrix fTranslation:2", "its byte count says 8 bytes later"),
        ("TGeoTranslation", "TGeoMatrix fTranslation:99999", "only 24 are left"),
        ("TGeoMatrix", "TGeoMatrix", "is no byte count"),
    ],
)
def test_a_streamer_info_that_does_not_fit(daemon, kind, members, says):
    classes = {name: value for name, value in (CLASSES | {kind: members}).items() if value}
    top = volume("World", box(9), medium(0), node(volume("Part", box(1), medium(1)), shift(1)))
    assert says in refusal(daemon, write(streamer_info(classes), [record_of(top)]))


def test_cyclic_and_shared_directories(daemon):
    loop = Directory("loop", [])
    loop.entries.append(Directory("inner", [loop]))
    assert '"loop/inner/loop/" contains itself' in refusal(daemon, write(streamer_info(), [loop]))
    shared = Directory("d", [])
    for _ in range(60):
        shared = Directory("d", [shared, shared])
    assert "more than one directory" in refusal(daemon, write(streamer_info(), [shared]))
    deep = Directory("d", [cube(1, "cube")])
    for _ in range(64):
        deep = Directory("d", [deep])
    assert "limit of 64" in refusal(daemon, write(streamer_info(), [deep]), 413)


@pytest.mark.parametrize("bits", [0, MANY])
def test_a_volume_that_contains_itself(daemon, bits):
    outer = volume("Outer", box(9), medium(1))
    outer.members["fNodes"].members["items"].append(
        node(volume("Inner", box(5), medium(1), node(outer, bits=bits)), bits=bits)
    )
    assert "contains itself" in refusal(daemon, file_of(outer))


def test_a_shape_that_is_made_of_itself(daemon):
    shape = boolean("TGeoUnion", box(1), None)
    shape.members["fNode"].members["fRight"] = boolean("TGeoUnion", shape, box(2))
    assert '"composite" is made of itself' in refusal(daemon, holding(shape))


@pytest.mark.parametrize(
    ("levels", "copies", "bits"), [(5000, 1, 0), (5000, 1, MANY), (12, 10, 0), (12, 10, MANY)]
)
def test_trees_past_the_limits(daemon, levels, copies, bits):
    shape, filling = box(1), medium(1)
    top = volume("Leaf", shape, filling)
    for _ in range(levels):
        top = volume("Level", shape, filling, *[node(top, bits=bits)] * copies)
    assert "limit" in refusal(daemon, file_of(top), 413)


@pytest.mark.parametrize(("levels", "doubles"), [(300, False), (60, True)])
def test_half_spaces_past_the_limits(daemon, levels, doubles):
    shape = plane = half_space((0, 0, 0), (0, 0, 1))
    for _ in range(levels):
        shape = boolean("TGeoUnion", shape, shape if doubles else plane)
    assert "limit" in refusal(daemon, holding(boolean("TGeoSubtraction", box(1), shape)), 413)


@pytest.mark.parametrize(
    ("shape", "matrix", "says"),
    [
        (box(-1), None, 'TGeoBBox "box": fDX is negative'),
        (box(float("nan")), None, 'TGeoBBox "box": fDX is nan'),
        (Object("TGeoTube", fRmax=-1), None, 'TGeoTube "Part": fRmax is negative'),
        (half_space((0, 0, 0), (0, 0, 1)), None, '"Part" has no end'),
        (boolean("TGeoSubtraction", box(1), half_space((0, 0, 0), (0, 0, 0))), None, "normal"),
        (boolean("TGeoUnion", box(1), None), None, "has nothing as its fRight"),
        (Object("TwistedTube", "twist"), None, '"twist": its class, TwistedTube, is not'),
        (shift(1), None, "is not the expected TGeoShape"),
        (box(1), Object("TGeoScale", fScale=(1, 2, 1)), "TGeoScaledShape"),
        (box(1), Object("TGeoRotation", fRotationMatrix=(1, 0, 0) * 3), "neither a rotation nor a mirror"),
    ],
)
def test_what_has_no_picture_is_named(daemon, shape, matrix, says):
    assert says in refusal(daemon, holding(shape, matrix))


def test_a_honeycomb_is_refused(daemon):
    cell = Object(
        "TGeoNodeOffset", fVolume=volume("Cell", box(1), medium(1)), fFinder=Object("TGeoPatternHoneycomb")
    )
    assert "TGeoPatternHoneycomb is not supported" in refusal(daemon, in_vacuum(cell))
