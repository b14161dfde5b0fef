"""The README's first command, on the build that is under test."""

import re
import signal
import subprocess

import pytest
from harness import PATIENCE, ROOT, XRAYD, Client, clean_environment, wait_until


@pytest.mark.skipif(not XRAYD.with_name("CMakeCache.txt").exists(), reason="$XRAYD is not in a build folder")
def test_prints_the_address_of_the_example_and_stops_on_ctrl_c(tmp_path):
    command = [ROOT / "deploy/quickstart", "--port", "0", "--data-dir", tmp_path / "data"]
    environment = clean_environment({"BUILD_DIR": str(XRAYD.parent)})
    log = tmp_path / "log"
    with log.open("w") as output:
        process = subprocess.Popen(command, cwd=tmp_path, env=environment, stdout=output, stderr=output)

    def address():
        assert process.poll() is None, log.read_text()
        return re.search(r"^Open (http://\S+)/\?geometry=example$", log.read_text(), re.M)

    try:
        client = Client(wait_until(address, "an address to open")[1])
        assert client.get("/v1/geometries/example").expect(200).json()["placements"] > 100_000
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE) == 0
    finally:
        process.kill()
