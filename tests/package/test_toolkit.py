"""Configuring where there is a CUDA toolkit. The quick start's advice follows the state in the cache."""

import os
import re
import shutil
import subprocess

import pytest
from harness import ROOT

pytestmark = pytest.mark.skipif(not shutil.which("nvcc"), reason="there is no nvcc")


def script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return str(path)


def test_an_unusable_toolkit_gives_a_cpu_build_until_it_is_mended(tmp_path):
    script(tmp_path / "nvidia-smi", "echo 8.6")
    environment = {key: value for key, value in os.environ.items() if key != "CUDAARCHS"}
    environment["PATH"] = f"{tmp_path}{os.pathsep}{os.environ['PATH']}"

    def configure(**variables):
        command = ["cmake", "-S", ROOT, "-B", tmp_path / "build", "-DXRAYD_NATIVE=ON"]
        done = subprocess.run(
            command, env=environment | variables, capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, done.stdout + done.stderr
        cache = (tmp_path / "build/CMakeCache.txt").read_text()
        return re.search(r"^XRAYD_CUDA_STATE:INTERNAL=(.*)$", cache, re.M)[1], done.stdout + done.stderr

    too_new = script(tmp_path / "c++-99", 'exec c++ -U__GNUC__ -D__GNUC__=99 "$@"')
    state, output = configure(CUDAHOSTCXX=too_new)
    assert state == "unusable-toolkit" and "CUDAHOSTCXX" in output
    assert "absent.c" in (tmp_path / "build/compile_commands.json").read_text()

    state, output = configure()
    assert state == "built" and "for 86-real" in output
    assert "trace32.cu" in (tmp_path / "build/compile_commands.json").read_text()
