import json
import random

import numpy as np
import pytest

from fitline.limits import Limits
from fitline.tables import Column, Reading, Schema, Upload, unpack
from tests.tables.samples import read, refusal, survey, table, unbatch, values

AB = [Column("a"), Column("b")]


def payload(document):
    return unpack(Upload(json.dumps(document).encode()), Limits())


def test_every_shape_gives_the_same_table():
    records = [{"x1": 1, "y": 3}, {"y": "4", "X1": 2}]
    shapes = [
        records,
        {"data": records},
        {"data": {"x1": [1, 2], "y": [3, 4]}},
        {"X": [[1], [2]], "y": [3, 4]},
        {"X": [1, 2], "y": [[3], [4]]},
    ]
    assert [read(shape) for shape in shapes] == [{"x1": [1, 2], "y": [3, 4]}] * 5


def test_y_beside_a_matrix_takes_the_targets_name():
    assert read({"X": [1], "y": [2]}, target="price") == {"x1": [1], "price": [2]}


def test_other_keys_are_options_even_with_no_table():
    assert (payload({"model": "m"}).options, payload({"model": "m"}).empty) == (
        {"model": "m"},
        True,
    )
    large = payload({"features": ["a"], "X": np.ones((999, 2)).tolist(), "y": [1] * 999, "l2": 1})
    assert (large.options, large.empty) == ({"features": ["a"], "l2": 1}, False)


def test_nan_is_a_gap_and_text_that_says_nan_is_kept():
    assert read('\ufeff[{"c": "a NaN", "y": NaN}]') == {"c": ["a NaN"], "y": [None]}


@pytest.mark.parametrize(
    "body",
    [
        '{"X": [1], "X": [2]}',
        '[{"y": 1}, {"t": "1:00", "y": 1, "y": 2}]',
        f'{{"X": {[[1.5]] * 999}, "X": [[2]]}}',
    ],
)
def test_a_repeated_key_is_refused(body):
    assert "repeated" in refusal(survey, body).detail


@pytest.mark.parametrize(
    "body",
    [
        {"X": [[1, 2], [3]]},
        {"X": [1, 2], "y": [1]},
        {"data": {"x": [1], "y": [1, 2]}},
        [{"y": 1}, 2],
        {"data": "x,y"},
        {"data": [1], "X": [1]},
    ],
)
def test_a_misshapen_table_is_refused(body):
    assert refusal(survey, body).code == "invalid_table"


@pytest.mark.parametrize(
    "rows", [[[1], [2, 3, 4]], [[1, [2]]], [[1, True]], [[[1, 2], []]], ["ab"], [{"a": 1, "b": 2}]]
)
def test_a_flaw_deep_in_a_large_matrix_is_seen(rows):
    flawed = payload({"X": [[0.5, 1.5]] * 999 + rows})
    assert flawed.plain(Schema(AB)) is None
    assert refusal(flawed.table(Reading()).conform, AB).facts["row"] == 999


def test_json_lines_name_a_bad_line_and_find_a_late_column(monkeypatch):
    monkeypatch.setattr("fitline.tables.files.handles.PIECE_BYTES", 200)
    lines = '{"y": 1}\n\n' * 30
    assert read(lines + '{"y": 1, "x": 2}')["x"] == [None] * 30 + [2]
    assert refusal(survey, lines + '{"y": }').facts == {"line": 61}
    assert values(table('{"a": 1, "b": 2}', "application/x-ndjson").conform(AB)) == {
        "a": [1],
        "b": [2],
    }


def test_the_short_way_agrees_with_the_general_reader():
    chance, answered = random.Random(0), 0
    choices = [
        *AB,
        Column("s", missing_values=("-200",)),
        Column("c", "category", ("007", "1", "Oslo", "true"), missing_values=("lost",)),
        Column("d", "date", day_first=True, missing_values=("0",)),
    ]
    usual = {
        "date": ["2024-02-29", "2024-02-29T10:00+01:00", "1/2/2024", "1970-01-01", 0, None],
        "number": [0, 1.5, -200, 2**63, None],
        "category": ["Oslo", " OSLO", "new", "lost", "", 1.0, 7, True, None],
    }
    odd = [True, "1.5", "NA", "word", [1], {}, []]
    for _ in range(2000):
        columns = chance.sample(choices, chance.randint(1, 4))
        names = [column.name for column in columns]
        rows = [
            [chance.choice(odd if chance.random() < 0.05 else usual[c.kind]) for c in columns]
            for _ in range(chance.randint(1, 3))
        ] * chance.choice([1] * 20 + [400])
        records = [dict(zip(names, row, strict=True)) for row in rows]
        by_column = dict(zip(names, zip(*rows, strict=True), strict=True))
        posted = payload({"data": chance.choice([rows, rows[0], records, records[0], by_column])})
        if batch := posted.plain(Schema(columns)):
            answered += 1
            assert unbatch(columns, batch) == values(posted.table(Reading()).conform(columns))
    assert answered > 1000


def test_a_single_value_among_columns_holds_for_every_row():
    def conformed(data):
        return values(table({"data": data}).conform(AB))

    assert conformed({"a": [1, 2], "b": 5}) == {"a": [1, 2], "b": [5, 5]}
    assert conformed({"a": 1, "b": 5, "tags": [7, 8]}) == {"a": [1], "b": [5]}
    assert conformed({"a": {"0": 1, "1": 2}, "b": {"1": 4, "0": 3}}) == {"a": [1, 2], "b": [3, 4]}


def test_fenced_json_is_told_so():
    assert "fence" in refusal(table, '```json\n{"data": [{"a": 1}]}\n```').detail


def test_an_iso_date_takes_the_short_way():
    batch = payload({"data": {"d": "1970-01-03T12:00:00Z"}}).plain(Schema([Column("d", "date")]))
    assert batch.numbers.tolist() == [[2.5]]
