"""A large JSON document, read in runs, gives what it would if it were read whole."""

import json
import random
import tracemalloc

import pytest

from fitline.tables.files import handles
from tests.tables.samples import read, refusal, survey, table

TEXTS = ["a,b", 'say "[x]"', "back\\", "}{", "\\\\", "é", None]


def documents(seed):
    chance = random.Random(seed)
    rows = [
        [chance.choice([1, 2.5, None]), chance.choice(TEXTS), chance.random()] for _ in range(900)
    ]
    records = [dict(zip("acy", row, strict=True)) for row in rows]
    numbers = [[chance.random(), chance.randrange(9)] for _ in rows]
    return [
        records,
        {"l2": 1, "data": [*records, {"A": 3, "late": 4, "y": 1}], "ignore": ["z"] * 900},
        {"data": dict(zip("acy", zip(*rows, strict=True), strict=True))},
        {"X": numbers, "y": [[row[2]] for row in rows]},
        {"X": [row[:2] for row in rows], "y": [row[2] for row in rows]},
        {"X": [row[2] for row in rows], "y": list(range(900))},
    ]


@pytest.mark.parametrize("seed", range(4))
def test_runs_give_the_same_table(seed, monkeypatch):
    encoding = "utf-16" if seed == 3 else "utf-8"
    bodies = [
        json.dumps(each, indent=seed % 2 or None).encode(encoding) for each in documents(seed)
    ]
    expected = [read(body) for body in bodies]
    monkeypatch.setattr(handles, "PIECE_BYTES", [1000, 3000, 10_000, 5000][seed])
    assert [read(body) for body in bodies] == expected


@pytest.mark.parametrize(
    ("end", "facts"),
    [
        ("[1]]}", {"row": 2000}),
        ("[1, ]]}", {"line": 2001}),
        ("]}", None),
        ("[1, 2]", {}),
        ("[1, 2]],}", {"line": 2001}),
    ],
)
def test_a_flaw_in_a_late_run_is_refused_by_its_place(end, facts, monkeypatch):
    monkeypatch.setattr(handles, "PIECE_BYTES", 1000)
    error = refusal(survey, '{"X": [' + "[1, 2],\n" * 2000 + end)
    assert error.code == "invalid_json" if facts is None else error.facts == facts


def test_memory_stays_in_proportion_to_the_text(monkeypatch):
    monkeypatch.setattr(handles, "PIECE_BYTES", 400_000)
    body = json.dumps([{"a": i / 7, "c": f"level {i % 9}", "y": i} for i in range(30_000)]).encode()
    survey("c,y\na,1\n")  # imports
    tracemalloc.start()
    table(body).survey(target="y")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 2 * len(body)
