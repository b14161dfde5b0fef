"""Writes small ROOT files, and takes real ones apart so that they can be stored in other ways.

As a program, it writes uncompressed copies of the corpus's files into a folder, as seeds for the fuzzer.
"""

from __future__ import annotations

import struct
import sys
import zlib
from dataclasses import dataclass
from pathlib import Path

FEATURES = Path(__file__).resolve().parents[1] / "corpus" / "root" / "features"
KEY_SIZE = 120  # of the records written here; tags count from the start of the key
COUNTED = 0x40000000
MANY = 1 << 17


def string(text):
    data = text.encode() if isinstance(text, str) else text
    return (bytes([len(data)]) if len(data) < 255 else struct.pack(">Bi", 255, len(data))) + data


def head(version, body):
    return struct.pack(">Ih", COUNTED | len(body) + 2, version) + body


def tobject(bits=0):
    return struct.pack(">hII", 1, 0, bits) + (b"\0\0" if bits & 16 else b"")


def tnamed(name, bits=0):
    return head(1, tobject(bits) + string(name) + string(""))


@dataclass
class Record:
    """One key's object, unpacked."""

    kind: str
    name: str
    data: bytes
    key_size: int = KEY_SIZE
    cycle: int = 1
    stored: bytes | None = None  # in place of the data, such as compressed blocks
    size: int | None = None  # what the key says that they unpack to


@dataclass
class Directory:
    name: str
    entries: list


def block(letters, packed, size):
    return letters + b"\1" + len(packed).to_bytes(3, "little") + size.to_bytes(3, "little") + packed


def write(info, entries, wide=False):
    """A file of this StreamerInfo and these records and directories. The last record ends it."""
    offset, extra = ("q", 1000) if wide else ("i", 0)
    directory_form = f">hIIii3{offset}"
    out = bytearray(100 + struct.calcsize(directory_form))
    pending, places = [(100, entries)], {}

    def key(record, at):
        stored = record.data if record.stored is None else record.stored
        sizes = record.key_size + len(stored), 4 + extra, record.size or len(record.data), 0, record.key_size
        start = struct.pack(f">ihIIhh2{offset}", *sizes, record.cycle, at, 100)
        start += string(record.kind) + string(record.name)
        return start + string(" " * (record.key_size - len(start) - 1)), stored

    def add(record):
        at = len(out)
        own, stored = key(record, at)
        out.extend(own + stored)
        return at, own

    info_at, _ = add(info)
    records = []
    while pending:
        at, listed = pending.pop(0)
        copies = []
        for entry in listed:
            if isinstance(entry, Directory) and id(entry) not in places:
                places[id(entry)] = add(Record("TDirectory", entry.name, bytes(60)))
                pending.append((places[id(entry)][0] + KEY_SIZE, entry.entries))
            copies.append(places[id(entry)][1] if isinstance(entry, Directory) else bytes(entry.key_size))
        keys_at, _ = add(Record("TFile", "keys", struct.pack(">i", len(listed)) + b"".join(copies)))
        struct.pack_into(directory_form, out, at, 5 + extra, 0, 0, 0, 0, at, 0, keys_at)
        at = keys_at + KEY_SIZE + 4
        for entry, copy in zip(listed, copies):
            records += [(at, entry)] if isinstance(entry, Record) else []
            at += len(copy)
    for at, record in records:
        out[at : at + record.key_size] = add(record)[1]
    fields = 62804 + 1000 * extra, 100, len(out), 0, 0, 0, 0, 4, 0, info_at
    struct.pack_into(f">4sii2{offset}iiiBi{offset}", out, 0, b"root", *fields)
    return bytes(out)


def take_apart(data):
    """The StreamerInfo and the first record of a small file from ROOT that is plain or packed with zlib."""

    def record(at):
        size, _, unpacked, _, key_size, cycle, at, _ = struct.unpack_from(">ihiIhhii", data, at)
        kind = data[at + 27 : at + 27 + data[at + 26]]
        name_at = at + 28 + len(kind)
        stored = data[at + key_size : at + size]
        plain = stored if len(stored) == unpacked else zlib.decompress(stored[9:])
        return Record(
            kind.decode(), data[name_at : name_at + data[name_at - 1]].decode(), plain, key_size, cycle
        )

    begin, name_bytes, info_at = struct.unpack_from(">8xi16xi5xi", data)
    (keys_at,) = struct.unpack_from(">26xi", data, begin + name_bytes)
    (key_size,) = struct.unpack_from(">14xh", data, keys_at)
    return record(info_at), record(keys_at + key_size + 4)


# Only the members that a picture needs, so the layouts are unlike those of any ROOT release. After a colon,
# d is a double, i an int, p a pointer, and a number an array of so many doubles. The rest are base classes.
CLASSES = {
    "TGeoShape": "TNamed",
    "TGeoBBox": "TGeoShape fOrigin:3 fDZ:d fDY:d fDX:d",
    "TGeoHalfSpace": "TGeoBBox fP:3 fN:3",
    "TGeoTube": "TGeoBBox fRmin:d fRmax:d fDz:d",
    "TGeoArb8": "TGeoBBox fDz:d fXY:16",
    "TGeoPcon": "TGeoBBox fPhi1:d fDphi:d fRmin:2 fRmax:2 fZ:2",
    "TwistedTube": "TGeoTube",
    "TGeoCompositeShape": "TGeoBBox fNode:p",
    "TGeoBoolNode": "TObject fLeft:p fRight:p fLeftMat:p fRightMat:p",
    "TGeoUnion": "TGeoBoolNode",
    "TGeoSubtraction": "TGeoBoolNode",
    "TGeoIntersection": "TGeoBoolNode",
    "TGeoMatrix": "TNamed",
    "TGeoTranslation": "TGeoMatrix fTranslation:3",
    "TGeoRotation": "TGeoMatrix fRotationMatrix:9",
    "TGeoScale": "TGeoMatrix fScale:3",
    "TGeoMaterial": "TNamed fA:d fZ:d fDensity:d fRadLen:d",
    "TGeoMedium": "TNamed fMaterial:p",
    "TGeoVolume": "TNamed fNodes:p fShape:p fMedium:p fRefCount:i",
    "TGeoVolumeAssembly": "TGeoVolume",
    "TGeoNode": "TNamed fVolume:p fNumber:i",
    "TGeoNodeMatrix": "TGeoNode fMatrix:p",
    "TGeoNodeOffset": "TGeoNode fIndex:i fFinder:p",
    "TGeoPatternFinder": "TObject fStep:d fStart:d",
    "TGeoPatternZ": "TGeoPatternFinder",
    "TGeoPatternHoneycomb": "TGeoPatternFinder",
    "TGeoManager": "TNamed fMasterVolume:p",
}


def new(kind, body):
    body = b"\xff" * 4 + kind.encode() + b"\0" + body
    return struct.pack(">I", COUNTED | len(body)) + body


def streamer_info(classes=CLASSES):
    def element(member):
        name, _, form = member.partition(":")
        code = {"": 0, "d": 8, "i": 3, "p": 64}.get(form, 28)
        numbers = struct.pack(">9i", code, 0, int(form) if code == 28 else 0, *[0] * 6)
        kind = "TStreamerBasicType" if form else "TStreamerBase"
        return new(kind, head(2, head(4, tnamed(name) + numbers + string(""))))

    def describe(name, members):
        elements = [element(member) for member in members.split()]
        array = head(3, tobject() + string("") + struct.pack(">ii", len(elements), 0) + b"".join(elements))
        return new(
            "TStreamerInfo", head(9, tnamed(name) + struct.pack(">Ii", 0, 1) + new("TObjArray", array))
        )

    items = b"".join(describe(*pair) + string("") for pair in classes.items())
    return Record(
        "TList", "StreamerInfo", head(5, tobject() + string("") + struct.pack(">i", len(classes)) + items)
    )


class Object:
    """A member that is not given is 0 or null. A TObjArray has `items`."""

    def __init__(self, kind, name="", bits=0, **members):
        self.kind, self.name, self.bits, self.members = kind, name, bits, members


OPEN, CLOSE = object(), object()  # around what a byte count counts


def parts_of(item, kind):
    """An object's body, as bytes, OPEN, CLOSE and the objects that it points to."""
    if kind in ("TObject", "TNamed"):
        return [tobject(item.bits) if kind == "TObject" else tnamed(item.name, item.bits)]
    if kind == "TObjArray":
        items = item.members["items"]
        return [OPEN, b"\0\3" + tobject() + string("") + struct.pack(">ii", len(items), 0), *items, CLOSE]
    parts = [OPEN, b"\0\1"]
    for member in CLASSES[kind].split():
        name, _, form = member.partition(":")
        value = item.members.get(name)
        if not form:
            parts += parts_of(item, name)
        elif form.isdigit():
            parts.append(struct.pack(f">{form}d", *(value or [0] * int(form))))
        else:
            parts.append(value if form == "p" else struct.pack(f">{form}", value or 0))
    return [*parts, CLOSE]


def record_of(top, name="geometry", cycle=1):
    """Each object is written where it is first mentioned, however deep that is."""
    out, tags, opened = bytearray(), {id(top): 1, id(None): 0}, []
    pending = parts_of(top, top.kind)[::-1]
    while pending:
        part = pending.pop()
        if isinstance(part, bytes):
            out += part
        elif part is OPEN:
            opened.append(len(out))
            out += bytes(4)
        elif part is CLOSE:
            at = opened.pop()
            struct.pack_into(">I", out, at, COUNTED | len(out) - at - 4)
        elif id(part) in tags:
            out += struct.pack(">I", tags[id(part)])
        else:
            tags[id(part)] = len(out) + KEY_SIZE + 2
            pending += [OPEN, b"\xff" * 4 + part.kind.encode() + b"\0", *parts_of(part, part.kind), CLOSE][
                ::-1
            ]
    return Record(top.kind, name, bytes(out), cycle=cycle)


def file_of(top):
    return write(streamer_info(), [record_of(top)])


def medium(density, name="matter", z=26, a=55.845, radlen=0):
    material = Object("TGeoMaterial", name, fDensity=density, fZ=z, fA=a, fRadLen=radlen)
    return Object("TGeoMedium", fMaterial=material)


def box(x, y=None, z=None):
    """Half lengths, in cm."""
    return Object("TGeoBBox", "box", fDX=x, fDY=y or x, fDZ=z or x)


def half_space(point, normal):
    return Object("TGeoHalfSpace", "half", fP=point, fN=normal)


def shift(x=0, y=0, z=0):
    return Object("TGeoTranslation", fTranslation=(x, y, z))


def boolean(kind, left, right, matrix=None):
    return Object(
        "TGeoCompositeShape", "composite", fNode=Object(kind, fLeft=left, fRight=right, fRightMat=matrix)
    )


def node(daughter, matrix=None, bits=0):
    return Object("TGeoNodeMatrix", "node", bits, fVolume=daughter, fMatrix=matrix)


def volume(name, shape, filling, *nodes):
    """Without a shape it is an assembly."""
    kind = "TGeoVolume" if shape else "TGeoVolumeAssembly"
    return Object(kind, name, fShape=shape, fMedium=filling, fNodes=Object("TObjArray", items=list(nodes)))


def write_seeds(folder):
    for path in sorted(FEATURES.glob("*.root")):
        data = path.read_bytes()
        if not path.stem.startswith(("compression-", "file-cycles")):
            info, geometry = take_apart(data)
            data = write(info, [geometry])
        if len(data) < 1 << 16 and path.stem != "compression-two-blocks":
            (folder / path.name).write_bytes(data)
    wedge = boolean(
        "TGeoIntersection", half_space((1, 2, 3), (0, 0, 1)), half_space((3, 2, 1), (0, 1, 0)), shift(1)
    )
    part = volume("Part", boolean("TGeoSubtraction", box(5), wedge), medium(2))
    inner = volume("Inner", box(9), medium(1), node(part, shift(1, 2, 3), MANY), node(part, shift(3, 2, 1)))
    top = volume("Top", None, None, node(inner, bits=MANY), node(inner, shift(4, 5, 6)), node(part))
    (folder / "nested.root").write_bytes(
        write(streamer_info(), [Directory("d", [record_of(top)])], wide=True)
    )


if __name__ == "__main__":
    write_seeds(Path(sys.argv[1]))
