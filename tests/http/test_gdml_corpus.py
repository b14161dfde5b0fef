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


@pytest.mark.parametrize("folder", ["lenient", "public", "real"])
def test_other_peoples_files_match_geant4(daemon, corpus, folder):
    conform(daemon, corpus, f"{folder}/*")
