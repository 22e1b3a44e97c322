"""Models as released versions wrote them. These files must never be written again."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from tests.model.export.engines import EPOCH, in_duckdb, in_onnxruntime, in_sqlite
from tests.servers import Api, noted, running

FORMAT_1 = Path(__file__).with_name("format-1")
# For each kind of model, trained on 60 synthetic rows: calls in order, each with the answer that
# release 0.1.0 gave, to 13 digits and without the wording of its notes.
ANSWERS = Path(__file__).with_name("format-1-answers")
KINDS = sorted(path.stem for path in ANSWERS.glob("*.json"))
TOLERANCE = {"rel": 1e-9, "abs": 1e-9}
BY_NAME = (".coefficients", ".contributions", ".scaler")  # these may gain no key
# `exact` and `descent` were trained at degree 2 on synthetic rows of
# y = 1 + 2x + 3x^2 + 10 [k is bee] + 20 [k is c], where x ran from 0 to 5 and 4 of the 40 rows
# had no x and y = 100. `descent` had max_levels=2, l2=0.001.
ROWS = {"x": [2, 4, None], "k": ["a", "Bee ", "a"]}


@pytest.fixture(scope="module")
def http(tmp_path_factory):
    with running(shutil.copytree(FORMAT_1, tmp_path_factory.mktemp("old") / "store")) as server:
        yield server.http


@pytest.fixture(scope="module")
def unchanged(tmp_path_factory):
    """The same models, in a store that no test updates."""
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


def recorded(kind):
    return json.loads((ANSWERS / f"{kind}.json").read_text())


def ask(api, call, tables):
    options = call["options"]
    if not call["path"].startswith("/models/"):
        options = options | {"model": api.model}
    body = {"data": tables[call["table"]]} if call["table"] else None
    return api.http.request(call["method"], call["path"], params=options, json=body)


def differences(found, expected, place):
    """Where a reply departs from the recorded one. It may have more fields, and more notes."""
    if place.endswith(".notes"):
        for note in expected:
            if not any(note.items() <= other.items() for other in found):
                yield f"{place} lacks {note}"
    elif isinstance(expected, dict) and isinstance(found, dict):
        if place.endswith(BY_NAME) and list(found) != list(expected):
            yield f"{place} has {list(found)}, not {list(expected)}"
        for key, value in expected.items():
            yield from differences(found.get(key, "absent"), value, f"{place}.{key}")
    elif isinstance(expected, list) and isinstance(found, list) and len(found) == len(expected):
        for i, value in enumerate(expected):
            yield from differences(found[i], value, f"{place}[{i}]")
    elif isinstance(expected, float):
        if found != approx(expected, **TOLERANCE):
            yield f"{place} is {found}, not {expected}"
    elif found != expected:
        yield f"{place} is {found}, not {expected}"


@pytest.mark.parametrize("kind", KINDS)
def test_a_format_1_model_answers_and_updates_as_it_did_when_released(http, kind):
    record = recorded(kind)
    faults = []
    for call in record["calls"]:
        reply = ask(Api(http, kind), call, record["tables"])
        assert reply.is_success, reply.text
        faults += differences(reply.json(), call["answer"], call["path"])
    assert faults == []


@pytest.mark.parametrize("kind", KINDS)
def test_a_format_1_model_exports_the_predictions_it_gave_when_released(unchanged, kind):
    record = recorded(kind)
    answer = next(call["answer"] for call in record["calls"] if call["path"] == "/predict")
    rows = pd.DataFrame(record["tables"]["rows"])
    if "day" in rows:
        rows["day"] = (pd.to_datetime(rows["day"]) - EPOCH).dt.days
    for engine in (in_sqlite, in_duckdb, in_onnxruntime):
        found = engine(Api(unchanged, kind), rows)
        np.testing.assert_allclose(found, answer["predictions"], rtol=1e-9, atol=1e-9)
