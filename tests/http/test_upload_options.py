"""A file's options, by every way of giving them, and how they are stored."""

import gzip
import io
import json
import lzma

import numpy as np
import pytest
from harness import ROOT, cube, cube_side, gdml, physvol, run_xrayd, volume

CENTRE = "window=-1,1,-1,1&width=1&height=1"
CORNERS = "".join(f"v {x} {y} {z}\n" for z in (-5, 5) for y in (-5, 5) for x in (-5, 5))
FACES = ("1 3 4 2", "5 6 8 7", "1 2 6 5", "3 7 8 4", "1 5 7 3", "2 4 8 6")
OBJ = CORNERS + "".join(f"f {face}\n" for face in FACES)  # a cube of side 10
OPTIONS = {"material": "G4_WATER", "unit": "cm"}


def record_of(daemon, geometry):
    return json.loads((daemon.data_dir / "geometries" / geometry["id"] / "record.json").read_text())


def centre_value(tmp_path, *words):
    result = run_xrayd("render", *words, CENTRE, "-o", tmp_path / "out.npy")
    assert result.returncode == 0, result.stderr
    return float(np.load(tmp_path / "out.npy")[0, 0])


@pytest.fixture
def folder(tmp_path):
    """A repository with two detectors, of sides 100 and 200, whose solids are in files of their own."""
    top = tmp_path / "repository"
    (top / "parts").mkdir(parents=True)
    for side in (100, 200):
        (top / "parts" / f"{side}.xml").write_text(f'<box name="b" x="{side}" y="{side}" z="{side}"/>')
        head = f'<!DOCTYPE gdml [<!ENTITY solids SYSTEM "parts/{side}.xml">]><gdml>'
        text = gdml("&solids;", volume("Cube", "b"), physvol("Cube")).replace("<gdml>", head)
        (top / f"d{side}.gdml").write_text(text)
    return top


def test_options_come_back_after_a_restart(start_daemon):
    first = start_daemon()
    large, small = first.upload(OBJ, name="a", **OPTIONS), first.upload(OBJ, name="b", material="G4_WATER")
    assert (large["options"], small["options"]) == (OPTIONS, {"material": "G4_WATER"})
    assert record_of(first, large).items() >= (OPTIONS | {"format": 2}).items()
    first.kill()
    second = start_daemon(data_dir=first.data_dir)
    assert second.get("/v1/geometries/a").json() == large | {"resident": False}
    assert (cube_side(second, "a"), cube_side(second, "b")) == (100, 10)
    assert second.post(gzip.compress(OBJ.encode()), **OPTIONS).expect(200).json()["id"] == large["id"]


def test_a_root_file_keeps_its_unit(start_daemon):
    first, data = start_daemon(), (ROOT / "tests/corpus/root/features/box.root").read_bytes()
    ids = [first.upload(data, unit=unit)["id"] for unit in ("cm", "mm")]
    second = start_daemon(data_dir=first.data_dir)
    in_cm, in_mm = (second.image(identity, "width=16") for identity in ids)
    assert in_cm.max() == pytest.approx(10 * in_mm.max(), rel=1e-4)


def test_a_form_gives_options_too(daemon):
    body = io.StringIO()
    for name, value in (("material", "G4_WATER"), ("unit", "cm"), ('file"; filename="a.obj', OBJ)):
        body.write(f'--b\r\nContent-Disposition: form-data; name="{name}"\r\n\r\n{value}\r\n')
    form = body.getvalue() + "--b--\r\n", {"Content-Type": "multipart/form-data; boundary=b"}
    assert daemon.post(*form).expect(200, 201).json()["id"] == daemon.upload(OBJ, **OPTIONS)["id"]
    assert "more than once" in daemon.post(*form, unit="mm").problem(400)["detail"]


def test_gdml_is_stored_in_format_1_whatever_its_compression(start_daemon):
    daemon = start_daemon()
    geometry = daemon.upload(lzma.compress(cube().encode()))
    record = record_of(daemon, geometry)
    assert (record["format"], set(record)) == (1, {"format", "id", "entry", "created", "size", "description"})
    assert "options" not in geometry
    stored = (daemon.data_dir / "geometries" / geometry["id"] / "upload").read_bytes()
    assert gzip.decompress(stored).decode() == cube()
    assert cube_side(start_daemon(data_dir=daemon.data_dir), geometry["id"]) == 100


def test_the_command_line_takes_options_as_its_messages_write_them(tmp_path):
    part = tmp_path / "part.obj"
    part.write_text(OBJ)
    assert "material=" in run_xrayd("materials", part).stderr
    assert centre_value(tmp_path, part, "material=G4_WATER", "unit=cm") == pytest.approx(10)
    assert centre_value(tmp_path, part, "--material", "G4_WATER", "--unit=cm") == pytest.approx(10)
    assert "minus=FILE?" in run_xrayd("budget", part, "material=G4_WATER", f"minus={part}").stderr
    words = [f"{part}?material=G4_WATER&unit=m", f"minus={part}?material=G4_WATER&unit=cm"]
    assert centre_value(tmp_path, *words) == pytest.approx(990)


def test_the_command_line_reads_a_main_file_or_a_folder(folder, tmp_path):
    assert centre_value(tmp_path, folder / "d100.gdml") == pytest.approx(10)
    assert "entry=" in run_xrayd("materials", folder).stderr
    assert centre_value(tmp_path, folder, "entry=d200.gdml") == pytest.approx(20)
    (folder / "parts/100.xml").write_text('\n<box name="b" x="wide" y="1" z="1"/>')
    assert f"{folder}/parts/100.xml:2: error" in run_xrayd("materials", folder / "d100.gdml").stderr


def test_what_is_preloaded_from_disk_outlives_its_files(start_daemon, folder, tmp_path):
    (folder / "part.obj").write_text(OBJ)
    assert (
        "?material=" in run_xrayd("--port=0", "--data-dir", tmp_path, f"--preload={folder}/part.obj").stderr
    )
    items = [f"a={folder}/d100.gdml", f"b={folder}?entry=d200.gdml", f"c={folder}/part.obj?material=G4_WATER"]
    first = start_daemon(*(f"--preload={item}" for item in items))
    folder.rename(tmp_path / "elsewhere")
    second = start_daemon(data_dir=first.data_dir)
    assert [cube_side(second, name) for name in "abc"] == [100, 200, 10]
