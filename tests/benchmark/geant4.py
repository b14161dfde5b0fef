"""The same image from one core of Geant4, through tests/oracle/g4xray."""

import gzip
import json
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray


class Failed(Exception):
    """Geant4 refused the file, or took too long."""


@dataclass
class Trace:
    load_ms: float
    trace_ms: float
    density: NDArray[np.float32]


def find_program() -> str | None:
    if shutil.which("geant4-config"):
        return str(Path(__file__).resolve().parents[1] / "oracle" / "g4xray")
    return shutil.which("g4xray")


def trace(program: str, path: Path, query: str) -> Trace:
    """The query must give the width, height and window."""
    with tempfile.TemporaryDirectory() as folder:
        if path.suffix == ".gz":
            data = gzip.decompress(path.read_bytes())
            path = Path(folder, "in.gdml")
            path.write_bytes(data)
        image = Path(folder, "out.npy")
        try:
            command = [program, str(path), query, str(image)]
            done = subprocess.run(command, capture_output=True, text=True, timeout=600, check=False)
        except subprocess.TimeoutExpired as error:
            raise Failed("no image after ten minutes") from error
        if done.returncode != 0:
            raise Failed(done.stderr.strip()[-300:])
        load, traced = map(json.loads, done.stdout.splitlines()[-2:])
        return Trace(1e3 * load["load_s"], 1e3 * traced["trace_s"], np.load(image)[0])
