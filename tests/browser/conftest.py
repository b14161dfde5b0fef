"""Headless Chromium in front of a real daemon."""

import os
import shutil

import pytest
from geometries import BARS, WATER, WATER_WIDER, barrel, swallowed
from harness import ROOT, Daemon
from page import Page


@pytest.fixture(scope="session")
def chromium():
    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (program and driver):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium or chromedriver is not installed")
    webdriver = pytest.importorskip("selenium.webdriver")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    options.add_argument("--headless=new")
    options.add_argument("--disable-dev-shm-usage")
    options.add_argument("--no-proxy-server")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")  # Chromium does not start as root with it
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    browser = webdriver.Chrome(service=webdriver.chrome.service.Service(driver), options=options)
    yield browser
    browser.quit()


@pytest.fixture(scope="session")
def stocked_daemon(tmp_path_factory):
    running = Daemon(tmp_path_factory.mktemp("viewer"), "--backend", "cpu")  # slow enough to interrupt
    running.upload((ROOT / "api/examples/detector.gdml").read_bytes(), name="example")
    texts = {"water": WATER, "wider": WATER_WIDER, "bars": BARS, "barrel": barrel(), "swallowed": swallowed()}
    for name, text in texts.items():
        running.upload(text, name=name)
    yield running
    running.stop()


@pytest.fixture
def page(chromium, stocked_daemon, tmp_path):
    """The viewer. A script error or a breach of the Content-Security-Policy fails the test."""
    opened = Page(chromium, stocked_daemon, tmp_path)
    yield opened
    assert opened.close() == []
