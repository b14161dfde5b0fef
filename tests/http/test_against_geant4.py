"""Rays, helices, budgets and masses against Geant4, where ../shared/tools/g4xray has been set up."""

import gzip
import json
import os
import subprocess
from itertools import chain
from pathlib import Path

import numpy as np
import pytest
from harness import ROOT, SHARED
from pytest import approx
from rays import helix_points, scattered, trace, with_charge
from toy import Geometry

G4XRAY = SHARED / "tools" / "g4xray"
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
pytestmark = pytest.mark.skipif(
    not (G4XRAY.exists() and Path(os.environ.get("G4XRAY_HOME", CACHE / "g4xray"), "geant4").is_dir()),
    reason="Geant4 is not installed: run ../shared/tools/g4xray --where",
)
EXAMPLE = ROOT / "api" / "examples" / "detector.gdml"


def geant4(*words):
    lines = subprocess.run([G4XRAY, *words], check=True, capture_output=True, text=True).stdout.splitlines()
    return [json.loads(line) for line in lines[1:]]


def thick(steps):
    return [step for step in steps if step["to"] - step["from"] > 1e-5]


def test_rays_cross_the_same_volumes(daemon):
    random = np.random.default_rng(4)
    rays = [[",".join(map(str, random.normal(0, 30, 3))) for _ in range(2)] for _ in range(20)]
    theirs = thick(geant4(EXAMPLE, *[word for ray in rays for word in ("--ray", *ray)]))
    example = Geometry(daemon, EXAMPLE.read_bytes())
    ours = thick([s for p, d in rays for s in example.json("ray", origin=p, direction=d)["segments"]])
    assert len(ours) > 500
    assert [(s["volume"], s["material"]) for s in ours] == [(s["volume"], s["material"]) for s in theirs]
    assert [s["to"] for s in ours] == approx([s["to"] for s in theirs], abs=1e-4)


def test_the_budget_of_the_cms_tracker(daemon, corpus, tmp_path):
    packed = (corpus / "real" / "cms2015.gdml.gz").read_bytes()
    (tmp_path / "cms.gdml").write_bytes(gzip.decompress(packed))
    query = "view=etaphi&volume=Tracker&window=-2.5,2.5,-180,180&width=115&height=173"
    geant4(tmp_path / "cms.gdml", query, tmp_path / "out.npy")
    planes = np.nanmean(np.load(tmp_path / "out.npy").reshape(4, 173, 5, 23), axis=(1, 3))
    cms = Geometry(daemon, packed)
    for quantity, theirs in zip(["density", "x0", "lambda"], planes):
        budget = cms.json("budget?volume=Tracker&bins=5&span=-2.5,2.5&rays=20000", quantity=quantity)
        assert budget["total"] == approx(theirs, rel=0.02)  # the two sample different rays


def test_helices_are_the_sums_of_geant4s_steps_along_short_chords(daemon):
    example = Geometry(daemon, EXAMPLE.read_bytes())
    materials = example.json("materials")["materials"]
    rows = with_charge(scattered(3, 5), 600, [1, -2, 4])
    arcs = np.linspace(0, 600, 301)
    for row, ours in zip(rows, trace(example, rows, field=3, sagitta=1e-4, by="material")):
        points = helix_points(row, 3, arcs)
        chords = np.diff(points, axis=0)
        rays = [["--ray", *(",".join(map(str, each)) for each in ray)] for ray in zip(points, chords)]
        theirs, chord = dict.fromkeys((material["name"] for material in materials), 0.0), -1
        for step in geant4(EXAMPLE, *chain.from_iterable(rays)):
            chord += step["from"] == 0
            theirs[step["material"]] += max(0, min(step["to"], np.linalg.norm(chords[chord])) - step["from"])
        assert chord == len(chords) - 1
        assert ours == approx(list(theirs.values()), rel=0.01, abs=0.01)


def test_the_mass_is_the_integral_of_geant4s_picture(daemon, tmp_path):
    example = Geometry(daemon, EXAMPLE.read_bytes())
    half = np.linalg.norm(daemon.get(f"/v1/geometries/{example.id}").json()["bounds"]["max"])
    query = f"direction=5,3,-2&up=0,0,1&window=-{half},{half},-{half},{half}&width=300&height=300"
    geant4(EXAMPLE, query, tmp_path / "out.npy")
    grams = np.load(tmp_path / "out.npy")[0].mean(dtype=float) * (2 * half / 10) ** 2
    assert example.json("mass")["total"] == approx(grams / 1000, rel=0.003)
