"""The installed program and the .deb, run away from the checkout."""

import re
import shutil
import subprocess

import pytest
from harness import ROOT, XRAYD, Daemon

BUILD = XRAYD.parent

pytestmark = pytest.mark.skipif(
    not (BUILD / "CPackConfig.cmake").exists(), reason="$XRAYD is not in a build folder"
)


def run(*command):
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def check_installation(prefix, folder):
    program, shared, docs = prefix / "bin/xrayd", prefix / "share/xrayd", prefix / "share/doc/xrayd"
    assert str(ROOT) not in run("readelf", "--dynamic", program)
    assert (prefix / "lib/systemd/system/xrayd.service").is_file()
    for page in docs.rglob("*.md"):
        for link in re.findall(r"\]\(([^:)#]+)[)#]", page.read_text()):
            assert (page.parent / link).exists(), f"{page.name} links to {link}"
    assert (docs / "docs/development.md").is_file()

    example = f"example={shared / 'examples/detector.gdml'}"
    daemon = Daemon(folder, "--config", shared / "xrayd.json", "--preload", example, program=program)
    try:
        assert daemon.image("example", width=16).max() > 0
        assert "<html" in daemon.get("/").expect(200).text
    finally:
        daemon.stop()


def test_cmake_install(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run("cmake", "--install", BUILD, "--prefix", tmp_path / "prefix")
    check_installation(tmp_path / "prefix", tmp_path)


@pytest.mark.skipif(not shutil.which("dpkg-shlibdeps"), reason="dpkg-dev is not installed")
def test_deb(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path)
    [package] = tmp_path.glob("xrayd_*.deb")
    depends = run("dpkg-deb", "--field", package, "Depends")
    assert "libmicrohttpd" in depends
    assert "cuda" not in depends and "nvidia" not in depends
    run("dpkg-deb", "--extract", package, tmp_path / "root")
    check_installation(tmp_path / "root/usr", tmp_path)
