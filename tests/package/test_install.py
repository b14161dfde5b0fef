"""The installed program and the .deb, run away from the checkout."""

import gzip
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
    man_page = gzip.decompress((prefix / "share/man/man1/xrayd.1.gz").read_bytes()).decode()
    assert man_page == run(program, "--help=man") and r"\-\-data\-dir" in man_page

    example = f"example={shared / 'examples/detector.gdml'}"
    daemon = Daemon(folder, "--config", shared / "xrayd.json", "--preload", example, program=program)
    try:
        assert daemon.image("example", width=16).max() > 0
        assert "<html" in daemon.get("/").expect(200).text
    finally:
        daemon.stop()


def test_the_program_is_hardened():
    assert "BIND_NOW" in run("readelf", "--dynamic", XRAYD)
    assert "GNU_RELRO" in run("readelf", "--segments", XRAYD)
    symbols = run("readelf", "--dyn-syms", "--wide", XRAYD)
    assert "__stack_chk_fail" in symbols
    if "__asan_init" not in symbols and "__tsan_init" not in symbols:
        assert "__vsnprintf_chk" in symbols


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
    for library in ("microhttpd", "archive", "xrl", "isal", "lzma", "zstd", "lz4", "xxhash", "utf8proc"):
        assert f"lib{library}" in depends
    assert "cuda" not in depends and "nvidia" not in depends
    run("dpkg-deb", "--extract", package, tmp_path / "root")
    check_installation(tmp_path / "root/usr", tmp_path)
