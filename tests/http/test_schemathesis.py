"""Requests generated from api/openapi.yaml get the replies that it describes."""

import re
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import urljoin

import pytest
import yaml
from harness import PATIENCE, ROOT, run_xrayd
from toy import faulty_gdml, toy_gdml

SPECIFICATION = ROOT / "api" / "openapi.yaml"
ENDPOINTS = ["render", "slice", "ray", "budget", "rays", "grid", "mass", "overlaps", "volumes", "materials"]


def test_the_daemon_serves_the_specification(daemon):
    assert daemon.get("/openapi.yaml").expect(200).body == SPECIFICATION.read_bytes()


def test_the_specification_has_each_endpoint_and_a_relative_server():
    document = yaml.safe_load(SPECIFICATION.read_text())
    commands = re.findall(r"^  (\w+) ", run_xrayd("render", "--help").stdout.split("\n\n")[2], re.M)
    described = [path.split("/")[-1] for path in document["paths"] if path.startswith("/v1/geometries/{id}/")]
    assert sorted(commands) == sorted(described) == sorted(ENDPOINTS)
    served_at = "https://example.org/user/proxy/openapi.yaml"
    assert urljoin(served_at, document["servers"][0]["url"]) == "https://example.org/user/proxy/"


@pytest.mark.parametrize("endpoint", ENDPOINTS)
def test_the_specification_has_each_parameter_and_choice_of_an_endpoint(toy, endpoint):
    document = yaml.safe_load(SPECIFICATION.read_text())
    ((method, operation),) = document["paths"][f"/v1/geometries/{{id}}/{endpoint}"].items()
    listed = operation["parameters"]

    def refusal(query):
        target, body = f"/v1/geometries/{toy.id}/{endpoint}?{query}", "[]" if method == "post" else None
        return toy.daemon.request(method.upper(), target, body).problem(400)["detail"]

    shared = document["components"]["parameters"]
    described = [shared[entry["$ref"].split("/")[-1]] if "$ref" in entry else entry for entry in listed]
    schemas = {entry["name"]: entry["schema"] for entry in described if entry["in"] == "query"}
    assert set(re.search(r" takes (.*)\)", refusal("nonsense=1"))[1].split(", ")) == set(schemas)
    for name, schema in schemas.items():
        if "enum" in schema:
            choices = re.search("one of (.*), not", refusal(f"{name}=nonsense"))[1].split(", ")
            assert set(choices) == set(map(str, schema["enum"]))


# A schema cannot say that a window must not be reversed or that a name must exist, so well-formed requests
# may be refused. A 503 is the answer to a request that asks for more work than the deadline allows.
SETTINGS = """
[checks]
positive_data_acceptance.enabled = false
not_a_server_error.expected-statuses = ["2xx", "3xx", "4xx", 503]
negative_data_rejection.expected-statuses = ["4xx"]

[[operations]]
include-path-regex = "/v1/geometries/.*/"
parameters = { "path.id" = "example" }

[[operations]]
include-method = "DELETE"
parameters = { "path.id" = "spare" }
"""


def test_schemathesis(start_daemon, tmp_path):
    program = shutil.which("schemathesis", path=Path(sys.executable).parent) or shutil.which("schemathesis")
    if not program:
        pytest.skip("schemathesis is not installed")
    daemon = start_daemon("--max-pixels", 1 << 20, "--request-timeout", 1)
    daemon.upload(faulty_gdml(), name="example")
    daemon.upload(toy_gdml(), name="spare")
    (tmp_path / "schemathesis.toml").write_text(SETTINGS)
    options = [
        "--url",
        daemon.url,
        "--max-examples",
        "15",
        "--seed",
        "1",
        "--phases",
        "examples,coverage,fuzzing",
    ]
    done = subprocess.run(
        [program, "run", SPECIFICATION, *options, "--no-color"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=10 * PATIENCE,
        check=False,
    )
    assert done.returncode == 0, done.stdout[-8000:] + done.stderr
    assert daemon.image("example", width=8).max() > 0
