"""The scripts in api/examples work against a daemon."""

import subprocess
import sys

import numpy as np
import pytest
from harness import PATIENCE, ROOT
from PIL import Image

EXAMPLES = ROOT / "api" / "examples"


def test_the_curl_tour(daemon, tmp_path):
    subprocess.run([EXAMPLES / "tour.sh", daemon.url], cwd=tmp_path, check=True, timeout=5 * PATIENCE)
    for name in ("side.png", "tracker.png", "etaphi.png"):
        assert len(np.unique(Image.open(tmp_path / name))) > 20
    assert "G4_PbWO4" in (tmp_path / "slice.svg").read_text()
    assert "G4_Si" in (tmp_path / "budget.svg").read_text()
    assert "Sensor" in (tmp_path / "ray.csv").read_text()


def test_the_python_figure(daemon, tmp_path):
    pytest.importorskip("matplotlib")
    command = [
        sys.executable,
        EXAMPLES / "plot.py",
        "--url",
        daemon.url,
        "--volume",
        "Tracker",
        "--output",
        "figure.png",
    ]
    done = subprocess.run(
        command, cwd=tmp_path, check=True, capture_output=True, text=True, timeout=5 * PATIENCE
    )
    assert 0.05 < float(done.stdout.split()[-2]) < 5
    assert len(np.unique(Image.open(tmp_path / "figure.png").convert("L"))) > 100
    failed = subprocess.run([*command, "--volume", "Trakcer"], capture_output=True, text=True, check=False)
    assert failed.returncode == 1 and 'did you mean "Tracker"' in failed.stderr
