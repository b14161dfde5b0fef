"""The requests from the command line."""

import gzip
import json
import os
import pty
import select
import subprocess

import numpy as np
import pytest
from harness import PATIENCE, XRAYD, clean_environment, cube
from toy import faulty_gdml, toy_gdml


@pytest.fixture
def xrayd(tmp_path):
    """Runs the program in a folder that holds toy.gdml."""
    (tmp_path / "toy.gdml").write_text(toy_gdml())

    def run(*words, status=0, **streams):
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
        done = subprocess.run(
            [XRAYD, *words], cwd=tmp_path, env=clean_environment(), timeout=PATIENCE, check=False, **streams
        )
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.mark.parametrize(
    ("endpoint", "query", "form"),
    [
        ("render", "view=y&width=64&colormap=magma", "png"),
        ("render", "view=etaphi&width=32&exclude=G4%5FAIR", "npy"),
        ("slice", "width=64", "svg"),
        ("budget", "bins=4&rays=400", "csv"),
        ("ray", "direction=1,2,3", "json"),
        ("overlaps", "samples=50", "json"),
        ("volumes", "depth=1", "csv"),
        ("materials", "only=G4_S*", "json"),
    ],
)
def test_a_command_writes_what_the_daemon_sends(xrayd, toy, tmp_path, endpoint, query, form):
    expected = toy.ask(f"{endpoint}?{query}", format=form).expect(200).body
    xrayd(endpoint, "toy.gdml", query, "-o", f"out.{form}")
    assert (tmp_path / f"out.{form}").read_bytes() == expected
    assert (
        xrayd(endpoint, "--threads", "1", "toy.gdml", *query.split("&"), f"format={form}").stdout == expected
    )


def test_the_exit_status_tells_of_overlaps(xrayd, tmp_path):
    (tmp_path / "faulty.gdml").write_text(faulty_gdml())
    assert json.loads(xrayd("overlaps", "faulty.gdml", "limit=0", status=1).stdout)["total"] == 2
    xrayd("overlaps", "faulty.gdml", "tolerance=5")
    assert b"depends on an overlap" in xrayd("render", "faulty.gdml", "view=x&width=99", "-o", "x.png").stderr
    assert xrayd("render", "faulty.gdml", "view=x&width=99", "-q", "--output=x.png").stderr == b""


def test_standard_input_and_a_second_file(xrayd, tmp_path):
    (tmp_path / "small.gdml").write_text(cube(40))
    done = xrayd(
        "render", "-", "minus=small.gdml&width=1&height=1&format=f32", input=gzip.compress(cube().encode())
    )
    assert np.frombuffer(done.stdout, "<f4") == pytest.approx([6])
    assert b"X-Xray-Window: " in done.stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["render"], "which file?"),
        (["render", "none.gdml"], "error: cannot read none.gdml: No such file"),
        (["render", "broken.gdml"], "broken.gdml:2: error: "),
        (["render", "toy.gdml", "minus=none.gdml"], "none.gdml: error"),
        (["render", "toy.gdml", "veiw=x"], 'did you mean "view"'),
        (["render", "toy.gdml", "--ouput", "x"], 'did you mean "--output"'),
        (["render", "toy.gdml", "--width", "9"], "no dashes, as in width=512"),
        (["render", "toy.gdml", "-o", "x.jpg"], 'one of png, f32, npy, not "jpg"'),
        (["budget", "toy.gdml", "-o", "x.pdf"], 'one of json, csv, text, svg, not "pdf"'),
        (["rendre", "toy.gdml"], 'did you mean "render"'),
        (["render", "toy.gdml", "--port", "1"], "unknown option --port"),
        (["render", "toy.gdml", "--backend", "abacus"], "--backend"),
        (["render", "toy.gdml", "--max-pixels=10"], "too large"),
        (["render", "toy.gdml", "-o"], "-o needs a value"),
        (["render", "broken.gdml", "widht=4"], 'unknown parameter "widht"'),
        (["render", "toy.gdml", "--body", "toy.gdml"], "render takes no --body"),
        (["render", "toy.gdml", "width=4", "-o", "no/such/x.png"], "cannot write no/such/x.png"),
        (["render", "toy.gdml", "-o", "./toy.gdml"], "would overwrite the geometry"),
        (["render", "toy.gdml", "minus=kept.png"], "would overwrite the geometry"),
        (["overlaps", "toy.gdml", "-o", "/dev/full"], "No space left"),
    ],
)
def test_trouble_is_status_2_and_leaves_the_output_alone(xrayd, tmp_path, words, message):
    (tmp_path / "broken.gdml").write_text("<gdml>\n<solids></gdml>")
    (tmp_path / "kept.png").write_text("kept")
    done = xrayd(words[0], "-o", "kept.png", *words[1:], status=2)
    assert message in done.stderr.decode()
    assert (tmp_path / "kept.png").read_text() == "kept"


def test_help(xrayd):
    assert b"exit status" in xrayd("budget", "--help").stdout


@pytest.fixture
def terminal():
    screen, device = pty.openpty()
    yield screen, device
    os.close(screen)
    os.close(device)


def test_a_terminal_gets_a_table_and_no_image(xrayd, terminal):
    screen, device = terminal
    xrayd("materials", "toy.gdml", "only=G4_Si", stdout=device)
    assert os.read(screen, 4096).split()[:2] == [b"index", b"name"]
    assert b"-o FILE.png" in xrayd("render", "toy.gdml", stdout=device, status=2).stderr


def test_long_work_shows_a_bar_on_a_terminal(tmp_path, terminal):
    screen, device = terminal
    (tmp_path / "toy.gdml").write_text(toy_gdml())
    command = [
        XRAYD,
        "render",
        "toy.gdml",
        "width=4096&samples=16",
        "-o",
        "x.png",
        "--backend=cpu",
        "--threads=1",
    ]
    with subprocess.Popen(command, cwd=tmp_path, stderr=device, env=clean_environment()) as process:
        try:
            assert select.select([screen], [], [], PATIENCE)[0]
            assert os.read(screen, 4096).startswith(b"\rrender [")
        finally:
            process.kill()
