import re
import subprocess
import sys

from scripts.type_options import KEYWORDS, source

PROGRAM = """\
from fitline import AsyncClient, Client

async def use(client: Client, twin: AsyncClient) -> float:
    client.train("a.csv", target="y", degree="auto", features=["a"], missing_values=-200, sheet=2)
    client.train("a.csv", taget="y")
    client.train("a.csv", method="ridges")
    client.predict("a.csv", interval="wide")
    await twin.predict("a.csv", target="y")
    client.predict("a.csv").notes[0].code + 1
    return (await twin.predict("a.csv", interval=0.9)).predictions[0]
"""


def test_the_keywords_are_those_of_the_options():
    assert KEYWORDS.read_text() == source(), "run `make keywords`"


def test_a_type_checker_catches_wrong_options(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    # Only fitline's own types matter here, and reading those of its libraries takes long.
    config = "[mypy]\nmypy_path = {}\nno_site_packages = True\nfollow_imports = silent\n"
    (tmp_path / "mypy.ini").write_text(config.format(KEYWORDS.parents[1]))
    command = [sys.executable, "-m", "mypy", "program.py"]
    ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert re.findall(r"program.py:(\d+): error", ran.stdout) == ["5", "6", "7", "8", "9"], ran
