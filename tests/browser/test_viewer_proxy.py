"""The viewer under a path, behind a proxy."""

import subprocess
from urllib.parse import urljoin

import pytest
from geometries import tank
from harness import wait_until
from PIL import Image
from proxy import proxy_to


@pytest.fixture
def proxy(stocked_daemon):
    with proxy_to(stocked_daemon) as server:
        yield server


def test_everything_stays_under_the_path(page, proxy):
    page.open("geometry=water", root=f"{proxy.url}/").sharp().drop({"proxied.gdml": tank(44)})
    page.shows("#geometry-name", "proxied")
    page.sharp().hover(15, 15)
    page.shows("#value", "4.4 g/cm²")
    assert page.browser.current_url == f"{proxy.url}/?geometry=proxied"
    assert page.find("h1 img").get_property("naturalWidth") > 0
    assert page.script("return document.querySelector('#help-dialog a').href") == f"{proxy.url}/openapi.yaml"
    assert page.save("#save-data", "proxied-render.npy").read_bytes().startswith(b"\x93NUMPY")

    page.click("#copy-curl")
    command = page.find("#command").get_property("value")
    assert f"'{proxy.url}/v1/geometries/proxied/render?" in command
    subprocess.run(command, shell=True, check=True, cwd=page.folder)
    assert Image.open(page.folder / "proxied-render.png").width == page.plot["width"]
    page.press("Escape")

    page.click("#library-open")
    page.click("#geometries [aria-label='Delete proxied']")
    page.browser.switch_to.alert.accept()
    wait_until(lambda: page.browser.current_url == f"{proxy.url}/", "the geometry to close")
    assert page.daemon.get("/v1/geometries/proxied").status == 404
    assert proxy.strays == []


@pytest.mark.parametrize("ending", ["", "/viewer/index.html"])
def test_another_address_of_the_page_leads_to_the_one_with_a_slash(page, proxy, ending):
    page.open("geometry=water&view=x", root=proxy.url + ending).sharp()
    assert page.browser.current_url == f"{proxy.url}/?geometry=water&view=x"
    # The browser may have looked ahead for the page's files before it left the first address.
    assert all("/viewer/" in entry["message"] for entry in page.browser.get_log("browser"))


def test_the_location_of_an_upload_and_the_specification_s_server_are_under_the_path(page, proxy):
    page.open("geometry=water", root=f"{proxy.url}/")
    location, geometry, specification = page.browser.execute_async_script(
        "const [body, done] = arguments;"
        "fetch('v1/geometries', {method: 'POST', body}).then(async (reply) => done(["
        "  reply.headers.get('Location'), await reply.json(), await (await fetch('openapi.yaml')).text()]))",
        tank(45),
    )
    assert urljoin(f"{proxy.url}/v1/geometries", location) == f"{proxy.url}/v1/geometries/{geometry['id']}"
    server = specification.split("\nservers:\n  - url: ")[1].split()[0]
    assert urljoin(f"{proxy.url}/openapi.yaml", server) == f"{proxy.url}/"
