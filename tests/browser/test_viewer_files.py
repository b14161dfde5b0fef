"""Uploads, the list of geometries, the token, and what can be saved."""

import base64
import gzip
import hashlib
import io
import os
import re
import subprocess
import zipfile

import numpy as np
import pytest
from geometries import WATER, bars, tank
from harness import Daemon, wait_until
from PIL import Image

MARKUP = """<img src=x onerror="document.title='run'"><b>&amp;'"""


@pytest.fixture
def guarded(page, tmp_path):
    """The page, in front of an empty daemon whose token is `sesame-sesame-sesame`."""
    (tmp_path / "token").write_text("sesame-sesame-sesame\n")
    page.daemon = Daemon(
        tmp_path / "guarded", "--token-file", tmp_path / "token", token="sesame-sesame-sesame"
    )
    yield page
    page.daemon.stop()


def test_a_dropped_file_is_shown_under_its_name(page):
    page.open("geometry=example").drop({"Détecteur v2.gdml": tank(80)})
    page.shows("#geometry-name", "Detecteur-v2")
    page.sharp().hover(20, 20)
    page.shows("#value", "8 g/cm²")
    assert page.state == {"geometry": "Detecteur-v2"}


def test_a_new_version_under_the_same_name_replaces_the_picture(page):
    page.open("geometry=water")
    for side in (60, 70):
        page.upload("moving.gdml.gz", gzip.compress(tank(side).encode()))
        wait_until(lambda: not page.text("#library-dialog") and page.state == {"geometry": "moving"})
        page.sharp().hover(20, 20)
        page.shows("#value", f"{side // 10} g/cm²")


def test_a_slow_upload_shows_its_progress_and_can_be_cancelled(page):
    page.open("geometry=water").sharp()
    page.browser.set_network_conditions(latency=0, download_throughput=-1, upload_throughput=100_000)
    try:
        page.upload("slow.gdml", WATER + " " * 5_000_000)
        wait_until(lambda: 0 < page.find("#upload-progress").get_property("value") < 1, "some progress")
        assert "Sending slow.gdml" in page.text("#upload-text")
        page.click("#upload-cancel")
    finally:
        page.browser.delete_network_conditions()
    assert page.text("#upload-status") == page.text("#upload-error") == ""
    assert page.daemon.get("/v1/geometries/slow").status == 404


def test_a_broken_file_is_refused_with_its_file_and_line(page):
    broken = WATER.replace('<world ref="World"/>', '<world ref="Wrold"/>')
    line = broken[: broken.index("Wrold")].count("\n") + 1
    page.open("geometry=water").upload("broken.gdml", broken)
    assert f"broken.gdml, line {line}" in page.shows("#upload-error", "Wrold")
    assert page.state == {"geometry": "water"}


def test_an_archive_of_several_geometries_is_sent_again_with_its_main_file(page):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("a.gdml", tank(50))
        archive.writestr("b.gdml", tank(90))
    page.open("geometry=water").upload("pair.zip", packed.getvalue())
    assert page.shows("#upload-error", "b.gdml").splitlines()[0] == "pair.zip"
    page.find("#upload-entry").send_keys("b.gdml")
    page.click("#upload-again")
    page.shows("#geometry-name", "pair")
    page.sharp().hover(20, 20)
    page.shows("#value", "9 g/cm²")


def test_warnings_are_listed_with_their_line(page):
    warning = page.daemon.get("/v1/geometries/bars").json()["warnings"][0]
    page.open("geometry=bars").click("#warnings summary")
    assert f"line {warning['line']}" in page.shows("#warnings", warning["message"])


def test_geometries_are_opened_and_deleted_from_the_list(page):
    page.daemon.upload(tank(33), name="doomed")
    page.open().shows("#geometry-name", "doomed")
    page.click("#library-open")
    page.click("#geometries [aria-label='Delete water']")
    page.browser.switch_to.alert.dismiss()
    page.click("#geometries [aria-label='Delete doomed']")
    page.browser.switch_to.alert.accept()
    wait_until(lambda: "doomed" not in page.text("#geometries"))
    assert page.daemon.get("/v1/geometries/doomed").status == 404
    page.click("#geometries li:has([aria-label='Delete water']) .entry")
    assert page.sharp().state == {"geometry": "water"}


def test_markup_in_names_stays_text(page):
    page.daemon.upload(bars(MARKUP, f"m{MARKUP}"), name="markup")
    page.open("geometry=markup&tab=slice&origin=0,0,300&pick=60,50")
    page.click("#warnings summary")
    page.click("#material-section summary")
    for place in ("#tree", "#materials", "#legend", "#ray", "#warnings"):
        page.shows(place, MARKUP)
    page.click("#tab-overlaps")
    page.shows("#overlaps", MARKUP)
    page.click("#overlaps .entry")
    page.shows("#chips", MARKUP)  # its outline
    page.browser.back()
    page.click("#ray .here .name")
    page.shows("#chips", MARKUP)
    assert page.sharp().state["volume"] == MARKUP
    assert page.script("return document.images.length") == 1  # the logo
    page.open("geometry=markup&view=x&pick=50,300").shows("#overlap-hint", MARKUP)
    page.click("#tab-budget")
    page.click("#tree .name")
    page.type("#groups", "<b>&amp;' = m*")
    wait_until(lambda: "X₀ <b>&amp;'" in page.budget())
    assert f"Material budget of {MARKUP[:30]}" in page.budget()
    wait_until(lambda: page.find("#budget img").get_property("naturalWidth") > 0)
    assert page.script("return document.images.length") == 2
    assert page.browser.title == "markup · xrayd"


def test_the_policy_allows_one_inline_script_and_nothing_from_elsewhere(stocked_daemon):
    reply = stocked_daemon.get("/")
    policy = reply.headers["Content-Security-Policy"]
    (script,) = re.findall(rb"<script>(.*?)</script>", reply.body, re.S)
    digest = base64.b64encode(hashlib.sha256(script).digest()).decode()
    sources = {word for directive in policy.split(";") for word in directive.split()[1:]}
    assert "default-src 'none'" in policy
    assert sources == {"'none'", "'self'", "blob:", "data:", f"'sha256-{digest}'"}


def test_a_token_is_asked_for_once_and_kept_out_of_sight(guarded):
    page = guarded.open()
    page.type("#token", "wrong")
    page.shows("#token-reason", "refused")
    page.type("#token", page.daemon.token)
    page.shows("#geometries", "None yet")
    page.upload("water.gdml", WATER)
    page.shows("#geometry-name", "water")
    page.browser.refresh()
    page.sharp().click("#copy-curl")
    command = page.find("#command").get_property("value")
    assert page.daemon.token not in command + page.browser.current_url
    subprocess.run(
        command, shell=True, check=True, cwd=page.folder, env=os.environ | {"TOKEN": page.daemon.token}
    )
    assert Image.open(page.folder / "water-render.png").width == page.plot["width"]


def test_the_saved_files_and_the_curl_command_give_what_is_on_show(page):
    page.open("geometry=water&view=x&quantity=x0&colormap=viridis&window=-150,150,-150,150").sharp()
    plot = page.plot
    on_show = page.canvas()[plot["y"] :, plot["x"] :][: plot["height"], : plot["width"]]

    saved = np.asarray(Image.open(page.save("#save-picture", "water-render.png")).convert("RGB"))
    assert saved.shape[:2] == tuple(2 * side for side in page.canvas().shape[:2])
    assert saved[:, : 2 * plot["x"] - 4].min() < 100  # the labels of an axis

    values = np.load(page.save("#save-data", "water-render.npy"))
    size = {"width": plot["width"], "height": plot["height"], "window": ",".join(map(str, plot["window"]))}
    assert values == pytest.approx(page.daemon.image("water", view="x", quantity="x0", **size), abs=1e-4)

    page.click("#copy-curl")
    subprocess.run(page.find("#command").get_property("value"), shell=True, check=True, cwd=page.folder)
    assert np.array_equal(Image.open(page.folder / "water-render.png").convert("RGB"), on_show)
