"""The Python package of the checkout, with the programs of the build that $XRAYD is in."""

import os

import pytest
import xrayd
from harness import ROOT, XRAYD, Daemon
from toy import toy_gdml


@pytest.fixture(scope="module", autouse=True)
def environment():
    """Also for the scripts that the tests start."""
    with pytest.MonkeyPatch.context() as patch:
        for key in [key for key in os.environ if key.startswith("XRAYD_")]:
            patch.delenv(key)
        patch.setenv("PATH", str(XRAYD.parent), prepend=os.pathsep)
        patch.setenv("PYTHONPATH", str(ROOT / "api/python"))
        patch.setenv("MPLBACKEND", "agg")
        yield


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    """A shared daemon with a token, and the harness's own client of it."""
    folder = tmp_path_factory.mktemp("daemon")
    (folder / "token").write_text("secret\n")
    running = Daemon(folder, "--token-file", folder / "token", "--max-upload", "12M", token="secret")
    yield running
    running.stop()


@pytest.fixture
def client(daemon):
    return xrayd.connect(daemon.url, token=daemon.token)


@pytest.fixture
def toy(client):
    return client.upload(toy_gdml().encode())
