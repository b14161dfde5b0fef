"""Runs the code blocks of the manual, and checks what its text says of them."""

import csv
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import suppress

import numpy as np
import pytest
from harness import PATIENCE, ROOT
from PIL import Image


def blocks(page, language):
    return "\n".join(
        re.findall(rf"^```{language}\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.M | re.S)
    )


def run(command, folder):
    """The output. Whatever the command leaves running is ended."""
    log, environment = folder / "output", os.environ | {"no_proxy": "127.0.0.1"}
    with log.open("w") as output:
        process = subprocess.Popen(
            command, cwd=folder, env=environment, stdout=output, start_new_session=True
        )
    try:
        assert process.wait(5 * PATIENCE) == 0, log.read_text()
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    return log.read_text()


def shades(path):
    return len(np.unique(Image.open(path).convert("L")))


def check_the_overlap(folder):
    figure = (folder / "overlap.svg").read_text()
    assert "G4_KEVLAR" in figure and "#ff00c8" in figure and "#00c8ff" in figure


def test_the_tutorial_in_python(tmp_path):
    output = run(
        [sys.executable, "-W", "error::UserWarning", "-c", blocks("tutorial.md", "python")], tmp_path
    )
    assert all(name in output for name in ("Hall", "Tracker", "Ecal", "Hcal"))
    assert all(shades(tmp_path / name) > 50 for name in ("x0.png", "budget.png", "rz.png"))
    assert "0.08 X0 just above" in output
    assert "['SupportTube', 'Disc'] overlap by 10.0 mm" in output
    assert "adds 0.10 X0" in output
    check_the_overlap(tmp_path)


def test_the_tutorial_with_curl(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    shutil.copy(ROOT / "api/examples/detector.gdml", tmp_path)
    commands = 'curl() { command curl --fail-with-body "$@"; }\n' + blocks("tutorial.md", "sh") + "wait $!"
    output = run(["bash", "-euc", commands.replace("8080", str(port))], tmp_path)
    assert shades(tmp_path / "x0.png") > 50 and np.load(tmp_path / "x0.npy").shape[1] == 800
    assert "G4_Si" in (tmp_path / "budget.svg").read_text() and "<image" in (tmp_path / "rz.svg").read_text()
    bins = list(csv.DictReader((tmp_path / "budget.csv").read_text().splitlines()))
    assert float(bins[25]["total"]) == pytest.approx(0.08, abs=0.005)
    assert re.search(r"^overlap +10 .*SupportTube.*Disc", output, re.M)
    check_the_overlap(tmp_path)


def test_the_examples_of_the_python_page(daemon, tmp_path):
    shutil.copy(ROOT / "api/examples/detector.gdml", tmp_path)
    (tmp_path / "token").write_text(daemon.token)
    code = blocks("python.md", "python").replace("https://gpu-host:8080", daemon.url)
    run([sys.executable, "-c", code], tmp_path)
    assert shades(tmp_path / "side.png") > 50
    daemon.get("/v1/geometries/mine").expect(200)
