"""pip's install from a git URL, and the wheel, each in a clean virtual environment outside the checkout.

They share one build, without CUDA, and take their dependencies from the package index.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from harness import ROOT, clean_environment

# What auditwheel leaves to the system.
SYSTEM_LIBRARIES = r"lib(c|m|dl|rt|pthread|resolv|z|gcc_s|stdc\+\+)\.so"
SESSION = """
import json, xrayd
detector = xrayd.open(xrayd.EXAMPLE)
image = detector.render(view="y", quantity="x0", width=64)
budget = detector.budget(volume="Tracker", rays=5000)
for name, result in {"image": image, "budget": budget, "slice": detector.slice(width=64)}.items():
    result.plot().figure.savefig(f"{name}.png")
sums = [budget.total.sum(), budget.to_hist().sum(), budget.to_pandas().values.sum()]
print(json.dumps({"package": xrayd.__file__, "unit": image.unit, "sums": sums}))
"""


def run(*command, cwd=None, **variables):
    environment = clean_environment({name: str(value) for name, value in variables.items()})
    environment.pop("PYTHONPATH", None)
    words = [str(word) for word in command]
    done = subprocess.run(words, cwd=cwd, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout[-6000:] + done.stderr[-6000:]
    return done.stdout


def pip_of_new_environment(folder):
    run(sys.executable, "-m", "venv", folder / "venv")
    return folder / "venv/bin/pip"


@pytest.fixture(scope="module")
def from_git(tmp_path_factory):
    """A folder with that environment, and the wheel that pip made for it. The repository is gone."""
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    folder = tmp_path_factory.mktemp("git")
    pip, repository = pip_of_new_environment(folder), folder / "repository"
    probe = [pip, "download", "--quiet", "--no-deps", "--retries=0", "--dest", folder, "scikit-build-core"]
    if subprocess.run(probe, capture_output=True, check=False).returncode != 0:
        pytest.skip("pip reaches no package index")

    git = ["git", "-c", "user.name=test", "-c", "user.email=test@localhost", "-C", repository]
    run("git", "init", repository)
    run(*git, "--work-tree", ROOT, "add", "--all")
    run(*git, "commit", "--no-gpg-sign", "--message", "The working tree")
    url = f"git+{repository.as_uri()}@{run(*git, 'rev-parse', 'HEAD').strip()}"  # pip keeps a commit's wheel
    run(pip, "install", "--no-compile", "--cache-dir", folder / "cache", url, CMAKE_ARGS="-DXRAYD_CUDA=OFF")
    shutil.rmtree(repository)
    return folder


def check_environment(folder):
    """With nothing on the PATH but the environment."""
    programs = folder / "venv/bin"
    found = json.loads(
        run(programs / "python", "-W", "error:::xrayd", "-c", SESSION, cwd=folder, PATH=programs)
    )
    package = Path(found["package"]).parent
    assert package.is_relative_to(folder) and (package / "py.typed").exists()
    assert found["unit"] == "X0" and found["sums"][0] > 1
    assert found["sums"] == pytest.approx([found["sums"][0]] * 3)
    assert all((folder / f"{name}.png").stat().st_size > 5000 for name in ("image", "budget", "slice"))

    version = re.search(r"^Version: (.*)$", run(programs / "pip", "show", "xrayd"), re.M)[1]
    assert run("xrayd", "--version", PATH=programs) == f"xrayd {version}\n"
    assert "G4_PbWO4" in run(
        programs / "python", "-m", "xrayd", "materials", package / "example.gdml", cwd=folder
    )
    return package


def test_the_git_url(from_git):
    check_environment(from_git)


def test_the_wheel_holds_its_libraries(from_git, tmp_path):
    [plain] = (from_git / "cache").rglob("xrayd-*.whl")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"  # for patchelf
    run(sys.executable, "-m", "auditwheel", "repair", "--strip", "--wheel-dir", tmp_path, plain, PATH=path)
    [wheel] = tmp_path.glob("xrayd-*-py3-none-manylinux*.whl")
    pip = pip_of_new_environment(tmp_path)
    run(pip, "install", "--no-compile", "--only-binary=:all:", "--cache-dir", from_git / "cache", wheel)
    package = check_environment(tmp_path)

    for program in ("xrayd", "xrayd-pack"):
        libraries = dict(re.findall(r"(\S+) => (\S+)", run("ldd", package / "bin" / program)))
        outside = [name for name, path in libraries.items() if not Path(path).is_relative_to(tmp_path)]
        assert len(outside) < len(libraries)
        assert [name for name in outside if not re.match(SYSTEM_LIBRARIES, name)] == []
