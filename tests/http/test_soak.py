"""A short run of soak.py, with budgets so small that geometries are evicted all the time."""

import re
import subprocess
import sys

import pytest
import soak
from harness import XRAYD


@pytest.mark.soak
def test_64_clients_get_what_a_lone_one_gets(start_daemon):
    scale = start_daemon()
    scale.upload(soak.detector(50, "larger than any of the soak's"))
    budgets = ["--host-memory", 4 * scale.metric("xrayd_host_bytes")]
    budgets += ["--device-memory", 2 * scale.metric("xrayd_resident_bytes")]
    daemon = start_daemon(*budgets, "--render-queue", 24)
    # A sanitizer keeps freed memory, and finds leaks by itself.
    growth = ["--max-growth", "inf"] if re.search(rb"__[at]san_init", XRAYD.read_bytes()) else []
    command = [sys.executable, soak.__file__, daemon.url, "--requests", "12", "--size", "24"]
    result = subprocess.run(command + growth, check=False, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr + daemon.log[-4000:]
    assert daemon.metric("xrayd_evictions_total") > 0
    assert daemon.metric("xrayd_host_evictions_total") > 0
    daemon.wait_for_metric("xrayd_buffer_bytes", 0)
    assert daemon.metric("xrayd_host_bytes") == daemon.metric("xrayd_resident_bytes") == 0
