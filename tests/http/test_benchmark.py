"""The benchmark still runs, in miniature. Its figures are not judged here."""

import json
import subprocess
import sys

from harness import ROOT, cube


def test_every_case_gives_figures_and_leaves_the_daemon_as_it_was(start_daemon, tmp_path):
    daemon = start_daemon()
    mine, figures = tmp_path / "cube.gdml", tmp_path / "figures.json"
    mine.write_text(cube())
    kept = daemon.upload(cube(), name="kept")
    options = ["--size", "16", "--runs", "1", "--scale", "0.001", "--geant4", "", "--json", figures]
    subprocess.run([sys.executable, ROOT / "tests/benchmark", daemon.url, mine, *options], check=True)

    results = json.loads(figures.read_text())
    for case in ("views", "pixels", "budget", "tracks", "placements", "mesh"):
        assert results[case] and all(row["trace ms"] > 0 for row in results[case])
    assert [row["placements"] for row in results["placements"][:4]] == [4, 31, 301, 11_111]
    assert [row["when"] for row in results["queueing"]] == ["alone", "behind", "after"]
    assert len(results["fairness"]) == 7 and all(row["worst upload ms"] > 0 for row in results["fairness"])
    assert [row["stored"] for row in results["store"]] == [1, 10]
    assert all(row["requests/s"] > 0 and row["refused"] == 0 for row in results["throughput"])
    assert [geometry["id"] for geometry in daemon.get("/v1/geometries").json()["geometries"]] == [kept["id"]]
