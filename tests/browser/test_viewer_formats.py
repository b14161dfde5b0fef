"""Uploads of ROOT files, meshes, compressed files, several files and folders."""

import bz2
import io
import json
import lzma
import subprocess
import zipfile

import pytest
from geometries import OBJ, PLY, STL, tank
from harness import ROOT, gdml, physvol, volume, wait_until

BOX = (ROOT / "tests/corpus/root/features/box.root").read_bytes()
ALUMINIUM_DENSITY = 2.699


def zstd(text):
    """A frame of one raw block (RFC 8878)."""
    content = text.encode()
    header = b"\x28\xb5\x2f\xfd\xa0" + len(content).to_bytes(4, "little")
    return header + (len(content) << 3 | 1).to_bytes(3, "little") + content


def opened(page, name):
    page.shows("#geometry-name", name)
    assert page.state["geometry"] == name
    return page.daemon.get(f"/v1/geometries/{name}").json()


def test_a_compressed_file_is_named_without_its_endings(page):
    page.open("geometry=water")
    text = tank(51)
    packed = {"xz": lzma.compress(text.encode()), "bz2": bz2.compress(text.encode()), "zst": zstd(text)}
    for ending, content in packed.items():
        page.upload(f"as-{ending}.gdml.{ending}", content)
        assert opened(page, f"as-{ending}")["volumes"] == 4


def test_a_root_file_takes_a_unit(page):
    page.open("geometry=water").upload("in-cm.root", BOX)
    in_cm = opened(page, "in-cm")["bounds"]["max"][0]
    page.click("#library-open")
    page.find("#root-unit").send_keys("mm")
    page.upload("in-mm.root", BOX)
    assert opened(page, "in-mm")["bounds"]["max"][0] == pytest.approx(in_cm / 10)
    page.shows("#facts", "unit mm")
    page.upload("cut.root", BOX[:1000])
    assert page.shows("#upload-error", "cut").splitlines()[0] == "cut.root"


def test_a_mesh_waits_for_its_material_and_unit(page):
    page.open("geometry=water")
    for name, text in {"a.stl": STL, "b.OBJ": OBJ, "c.ply": PLY}.items():
        page.drop({name: text})
        page.shows("#mesh-form", f"What is {name} made of?")
        page.press("G4_Al")
        page.find("#mesh-unit").find_element("xpath", "option[.='cm']").click()
        page.click("#mesh-form button")
        assert opened(page, name[0])["options"] == {"material": "G4_Al", "unit": "cm"}
    assert page.mass("#tree", "upload") == pytest.approx(ALUMINIUM_DENSITY / 6, rel=0.02)
    page.shows("#facts", "material G4_Al")
    page.drop({"after.gdml": tank(52)})  # which would be refused with a material
    assert "options" not in opened(page, "after")


def test_a_mesh_in_an_archive_is_asked_about_too_and_a_wrong_material_can_be_mended(page):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("frame.stl", STL)
    page.open("geometry=water").upload("frame.zip", packed.getvalue())
    page.shows("#mesh-form", "frame.zip")
    assert page.text("#upload-error") == ""
    page.type("#mesh-material", "G4_KAPTO")
    page.shows("#upload-error", "G4_KAPTO")
    page.type("#mesh-material", "N")
    assert opened(page, "frame")["options"] == {"material": "G4_KAPTON"}


def test_loose_meshes_go_together_with_their_parts_json(page):
    parts = {"parts": [{"file": "lid.obj", "material": "G4_Fe"}]}
    page.open("geometry=water").drop({"lid.obj": OBJ, "parts.json": json.dumps(parts)})
    page.shows("#tree", "lid")
    page.sharp().click("#material-section summary")
    page.shows("#materials", "G4_Fe")
    assert len(page.state["geometry"]) == 32  # its id: no file's name is that of them all


def test_a_dropped_folder_is_the_same_geometry_as_its_tar(page):
    path = f"{'sólidos/' * 15}part.xml"  # longer than a tar's header holds
    main = gdml("&part;", volume("Part", "part"), physvol("Part"))
    main = main.replace("<gdml>", f'<!DOCTYPE gdml [<!ENTITY part SYSTEM "{path}">]><gdml>')
    files = {"main.gdml": main, path: '<box name="part" x="70" y="70" z="70"/>', ".git/old.gdml": tank(53)}
    page.open("geometry=water").drop({f"repository/{name}": text for name, text in files.items()})
    command = ["tar", "-c", "main.gdml", path]
    archive = subprocess.run(command, cwd=page.folder / "repository", check=True, capture_output=True).stdout
    assert opened(page, "repository")["id"] == page.daemon.upload(archive)["id"]

    page.drop({"hollow/.hidden": ""})
    wait_until(lambda: "no file" in page.text("#upload-error"))
