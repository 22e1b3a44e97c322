"""Clients generated from /openapi.json, by the real generators, against a real service."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
GENERATORS = ROOT / ".venv-generators"
PROGRAMS = Path(__file__).with_name("generated")
HOUSES = ROOT / "examples" / "houses.csv"


@pytest.fixture
def run(server, tmp_path):
    """Runs a command in a folder that has the service's document."""
    if not (GENERATORS / "ready").exists():
        pytest.skip("run `make .venv-generators/ready` for the client generators")
    (tmp_path / "openapi.json").write_bytes(server.http.get("/openapi.json").content)
    (tmp_path / "node_modules").symlink_to(GENERATORS / "node_modules")
    path = f"{GENERATORS}/bin:{GENERATORS}/node_modules/.bin:{os.environ['PATH']}"

    def run(command, *arguments):
        ran = subprocess.run(
            [*command.split(), *arguments],
            cwd=tmp_path,
            env=os.environ | {"PATH": path},
            capture_output=True,
            text=True,
            timeout=180,
        )
        assert ran.returncode == 0, ran.stdout + ran.stderr
        return ran.stdout

    return run


def expected(api):
    answer = api.predict({"area": 1650, "bedrooms": 3, "age": 20, "city": "Oslo"}, interval=0.9)
    sql, onnx = (
        api.http.get("/export", params={"model": api.model, "format": format})
        for format in ("sql", "onnx")
    )
    return {
        "versions": [1, 2, 3],
        "degree": 2,
        "predictions": answer["predictions"],
        "lower": answer["lower"],
        "refusal": "missing_column",
        "sql": sql.text,
        "intercept": api.get("/export")["intercept"],
        "onnx": len(onnx.content),
    }


def test_a_generated_python_client_trains_predicts_and_exports(run, server, api, tmp_path):
    flags = "--path openapi.json --meta none --output-path service --fail-on-warning"
    run(f"openapi-python-client generate {flags}")
    shutil.copy(PROGRAMS / "use.py", tmp_path)
    assert json.loads(run("python use.py", server.url, api.model, HOUSES)) == expected(api)


def test_a_generated_typescript_client_compiles_strictly_and_runs(run, server, api, tmp_path):
    run("openapi-typescript openapi.json --output service.d.ts")
    shutil.copy(PROGRAMS / "use.mts", tmp_path)
    run("tsc --strict --target es2022 --module nodenext use.mts")
    printed = run("node use.mjs", server.url, api.model, HOUSES.read_text())
    assert json.loads(printed) == expected(api)
