"""Images against Geant4's: the project's own feature files, and the whole corpus where it is at hand."""

import subprocess
import sys

import pytest
from harness import ROOT

OWN_CORPUS = ROOT / "tests" / "corpus"


def conform(daemon, corpus, pattern):
    command = [sys.executable, OWN_CORPUS / "conform", daemon.url, pattern, "--corpus", corpus]
    result = subprocess.run(command, check=False, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def test_each_feature_matches_geant4(daemon):
    conform(daemon, OWN_CORPUS, "features/*")


@pytest.mark.parametrize(
    ("name", "kind", "words"),
    [
        ("empty-builtin-material.gdml", "not-geant4", "built-in material"),
        ("include-absolute-path.tar.gz", "include-path", "/data/cad/export/alloys.xml"),
        ("operand-defined-later.gdml", "not-geant4", "defined only later"),
        ("para-right-angle.gdml", "no-thickness", "right angle"),
        ("physvol-foreign-child.gdml", "ignored", "physvolid"),
        ("text-before-declaration.gdml", "not-geant4", "before the XML declaration"),
        ("world-assembly.gdml", "not-geant4", "is an assembly"),
        ("xtru-negative-scale.gdml", "assumed-value", "negative factors"),
    ],
)
def test_each_reported_trait_matches_geant4_with_a_warning(daemon, name, kind, words):
    conform(daemon, OWN_CORPUS / "reported", name)
    (warning,) = daemon.upload((OWN_CORPUS / "reported" / name).read_bytes())["warnings"]
    assert warning["kind"] == kind
    assert words in warning["message"]


@pytest.mark.parametrize("folder", ["lenient", "public", "real"])
def test_other_peoples_files_match_geant4(daemon, corpus, folder):
    conform(daemon, corpus, f"{folder}/*")


def test_all_reported_files_match_geant4(daemon, corpus):
    conform(daemon, corpus / "reported", "*")


def test_overlaps_match_geant4s_navigator(daemon, corpus):
    conform(daemon, corpus / "overlap", "*")
