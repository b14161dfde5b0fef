"""xrayd.open() takes what the command line takes, and names the user's files in what it reports."""

import gzip
import io
import shutil

import numpy as np
import pytest
import xrayd
from harness import ROOT, cube, gdml, physvol, run_xrayd, volume
from meshfiles import binary_stl, prism
from toy import box, toy_gdml

SOLIDS = box("CubeBox", 40)


@pytest.fixture
def files(tmp_path, monkeypatch):
    """The working directory, with a geometry of each kind. The main files include ../common/solids.xml."""
    monkeypatch.chdir(tmp_path)
    for folder in ("common", "one é?", "two", "meshes"):
        (tmp_path / folder).mkdir()
    entity = '<!DOCTYPE gdml [<!ENTITY solids SYSTEM "../common/solids.xml">]><gdml>'
    main = gdml("&solids;", volume("Cube", "CubeBox"), physvol("Cube")).replace("<gdml>", entity)
    for path, content in {
        "common/solids.xml": SOLIDS.encode(),
        "one é?/main.gdml": main.encode(),
        "two/water.gdml": main.encode(),
        "two/iron.gdml": main.replace("G4_WATER", "G4_Fe").encode(),
        "cube.gdml.gz": gzip.compress(cube().encode()),
        "meshes/part.stl": binary_stl(prism()),
        "meshes/parts.json": b'{"parts": [{"file": "*.stl", "material": "G4_Pb"}]}',
    }.items():
        (tmp_path / path).write_bytes(content)
    shutil.make_archive("all", "zip", tmp_path / "meshes")
    shutil.copy(ROOT / "tests/corpus/root/features/box.root", tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    ("path", "options"),
    [
        ("cube.gdml.gz", {}),
        ("one é?/main.gdml", {}),
        ("one é?", {}),
        ("two", {"entry": "iron.gdml"}),
        ("meshes/part.stl", {"material": "G4_Al", "unit": "cm"}),
        ("meshes/parts.json", {}),
        ("meshes", {}),
        ("all.zip", {}),
        ("box.root", {"unit": "mm"}),
    ],
)
def test_it_gives_the_command_lines_picture(files, path, options):
    flags = [f"--{key}={value}" for key, value in options.items()]
    done = run_xrayd("render", path, "width=8", "-o", "want.npy", *flags)
    assert done.returncode == 0, done.stderr
    image = xrayd.open(path, **options).render(width=8)
    assert np.array_equal(image, np.load("want.npy")) and np.max(image) > 1


def test_paths_bytes_and_files_are_one_geometry(files, monkeypatch):
    monkeypatch.setenv("HOME", str(files))
    sources = [files / "cube.gdml.gz", "~/cube.gdml.gz", cube().encode(), io.BytesIO(cube().encode())]
    assert len({xrayd.open(source).id for source in sources}) == 1


def test_includes_reach_a_shared_daemon(files, client):
    assert client.open("two/water.gdml").ray(eta=0).total["density"] == pytest.approx(2)


def test_errors_name_the_file_on_disk(files):
    def failure(*arguments):
        with pytest.raises(xrayd.Error) as caught:
            xrayd.open(*arguments)
        return caught.value

    (files / "bad.gdml").write_text(cube(material="Unobtainium"))
    assert str(failure("bad.gdml")).startswith("bad.gdml:6: ")
    assert "entry" in failure("two").detail
    assert "material" in failure("meshes/part.stl").detail

    (files / "common/solids.xml").write_text("\n\n" + SOLIDS.replace("40", "forty"))
    error = failure("two/water.gdml")
    assert (error.file, error.line, "forty" in error.detail) == (str(files / "common/solids.xml"), 3, True)
    (files / "common/solids.xml").unlink()
    error = failure("two/water.gdml")
    assert (error.file, error.line, "solids.xml" in error.detail) == (str(files / "two/water.gdml"), 5, True)

    with pytest.raises(FileNotFoundError, match=r"absent\.gdml"):
        xrayd.open("absent.gdml")
    with pytest.raises(TypeError, match="bytes"):
        xrayd.open(cube())


def test_warnings_point_at_the_callers_line(files):
    (files / "open.stl").write_bytes(binary_stl(prism())[:80] + b"\x0b\0\0\0" + binary_stl(prism())[84:-50])
    with pytest.warns(xrayd.XraydWarning) as caught:
        xrayd.open("open.stl", material="G4_Al")
        xrayd.open(toy_gdml().encode()).budget(volume="Tank", bins=1, rays=100)
    assert [(each.message.kind, each.message.file, each.filename) for each in caught] == [
        ("open-mesh", "open.stl", __file__),
        ("own-frame", None, __file__),
    ]
