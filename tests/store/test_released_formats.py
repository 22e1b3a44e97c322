"""Models as released versions wrote them. These files must never be written again."""

import shutil
from pathlib import Path

import pytest
from pytest import approx

from tests.servers import Api, noted, running

# Trained at degree 2 on synthetic rows of y = 1 + 2x + 3x^2 + 10 [k is bee] + 20 [k is c], where
# x ran from 0 to 5 and 4 of the 40 rows had no x and y = 100. `descent` had max_levels=2, l2=0.001.
FORMAT_1 = Path(__file__).with_name("format-1")
ROWS = {"x": [2, 4, None], "k": ["a", "Bee ", "a"]}


@pytest.fixture(scope="module")
def http(tmp_path_factory):
    with running(shutil.copytree(FORMAT_1, tmp_path_factory.mktemp("old") / "store")) as server:
        yield server.http


@pytest.mark.parametrize(("name", "within"), [("exact", 1e-9), ("descent", 0.02)])
def test_a_format_1_model_opens_whole(http, name, within):
    api = Api(http, name)
    reply = api.predict(ROWS, interval=0.9, explain=True)
    assert reply["predictions"] == approx([17, 67, 100], abs=within)
    assert noted(reply, "imputed") == [2]
    assert api.predict({"x": 0, "k": "c"})["predictions"] == approx([21], abs=within)
    assert api.get("/evaluate")["test"]["rows"] == 8
    assert api.get("/summary")["terms"][-1]["estimate"] == approx(3, abs=within)
    assert api.get("/cost-curve")["source"] == ("training" if name == "descent" else "replay")
    assert api.get("/degree-curve")["degrees"] == [0, 1, 2]
    assert api.post("/update", {"x": 9, "k": "a", "y": 262})["rows"]["used"] == 41
    assert api.predict({"x": 8, "k": "a"})["predictions"] == approx([209], abs=within)
