"""Each page's commands and snippets, run in order against a real service."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.servers import running

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
NUMBER = re.compile(r"(?<![\w.:-])-?\d+(?:\.\d+)?(?:e[+-]?\d+)?(?![\w:-])")
# These set up or test the project itself, so a test cannot run them; CI does.
PROJECT = re.compile(r"^(make|docker|pip|\S*\s*\.venv/bin/pytest|\.ci/\w+)\b.*$", re.MULTILINE)
PRELUDE = 'set -eo pipefail; curl() { command curl --fail-with-body --no-progress-meter "$@"; }\n'


def run(language, code, folder, url):
    code = code.replace("localhost:8000", url.removeprefix("http://"))
    command = ["bash", "-c", PRELUDE + code] if language == "sh" else [sys.executable, "-c", code]
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    env = os.environ | {"FITLINE_URL": url, "PATH": path}
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, f"{code}\n{done.stdout[-2000:]}\n{done.stderr[-2000:]}"
    return done.stdout


@pytest.mark.parametrize(
    "page",
    [p for p in PAGES if re.search("```(sh|python)", p.read_text())],
    ids=lambda page: page.name,
)
def test_a_pages_examples_run_and_print_what_it_shows(page, tmp_path):
    if not (shutil.which("curl") and shutil.which("jq")):
        pytest.skip("the examples need curl and jq")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    earlier, printed = {"sh": "", "python": ""}, ""
    with running(tmp_path / "models") as server:
        for language, code in BLOCK.findall(page.read_text()):
            if language == "sh":
                printed = run("sh", earlier["sh"] + PROJECT.sub("", code), tmp_path, server.url)
                earlier["sh"] += "".join(re.findall(r"^\w+='.*'\n", code, re.MULTILINE))
            elif language == "python":
                earlier["python"] += code
                printed = run("python", earlier["python"], tmp_path, server.url)
            elif language == "text":
                numbers = [float(number) for number in NUMBER.findall(printed)]
                for shown in NUMBER.findall(code):  # pages round to four digits
                    assert pytest.approx(float(shown), rel=1e-3) in numbers, printed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
