"""A short run of soak.py, with budgets so small that geometries are evicted all the time."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from harness import XRAYD, cube


@pytest.mark.soak
def test_64_clients_get_what_a_lone_one_gets(start_daemon):
    scale = start_daemon()
    scale.upload(cube())
    budgets = ["--host-memory", 8 * scale.metric("xrayd_host_bytes")]
    budgets += ["--device-memory", 80 * scale.metric("xrayd_resident_bytes")]
    daemon = start_daemon(*budgets, "--render-queue", 24)
    # A sanitizer keeps freed memory, and finds leaks by itself.
    growth = ["--max-growth", "inf"] if re.search(rb"__[at]san_init", XRAYD.read_bytes()) else []
    command = [
        sys.executable,
        Path(__file__).with_name("soak.py"),
        daemon.url,
        "--requests",
        "12",
        "--size",
        "24",
    ]
    result = subprocess.run(command + growth, check=False, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr + daemon.log[-4000:]
    assert daemon.metric("xrayd_loads_total") > daemon.metric("xrayd_host_loads_total")
    assert daemon.metric("xrayd_host_evictions_total") > 0
    daemon.wait_for_metric("xrayd_buffer_bytes", 0)
    assert daemon.metric("xrayd_host_bytes") == daemon.metric("xrayd_resident_bytes") == 0
