"""Answers for a whole table: one for each row, beside the columns that are kept."""

import csv
import io
import json
from datetime import date

import polars as pl
import pyarrow as pa
import pytest

import fitline
from tests.servers import codes, noted
from tests.tables.samples import workbook, written

TRAINING = b"x,y\n1,2\n2,4\n3,6\n4,8\n5,10\n"
ROWS = 'id,prediction,x\n007,=1+1,1.50\n\n-5,"a, b",2\nTotal,,3.5\n'
ARROW = "application/vnd.apache.arrow.stream"


@pytest.fixture
def doubling(api):
    api.train(TRAINING, test_size=0)
    return api


def sent(api, body, accept, **options):
    params = {"model": api.model, **options}
    reply = api.http.post("/predict", content=body, params=params, headers={"Accept": accept})
    assert (reply.status_code, reply.headers["X-Model"]) == (200, api.model), reply.text
    return reply.content


def test_kept_columns_lead_a_csv_reply_and_a_blank_line_gets_no_answer(doubling):
    rows = list(csv.reader(io.StringIO(sent(doubling, ROWS, "text/csv", keep="*").decode())))
    assert [row[:3] + row[4:] for row in rows] == [
        ["id", "prediction_input", "x", "notes"],
        ["007", "'=1+1", "1.50", ""],
        ["", "", "", ""],
        ["-5", "a, b", "2", ""],
        ["Total", "", "3.5", "totals_row"],
    ]
    assert [row[3] and round(float(row[3]), 9) for row in rows[1:]] == [3, "", 4, 7]


def test_an_arrow_reply_has_the_same_rows(doubling):
    reply = pa.ipc.open_stream(sent(doubling, ROWS, ARROW, keep="ID", interval=0.9)).read_all()
    assert reply.column_names == ["id", "prediction", "lower", "upper", "notes"]
    assert reply["id"].to_pylist() == ["007", "", "-5", "Total"]
    assert [reply[name].null_count for name in ("prediction", "lower")] == [1, 1]


def test_json_and_the_library_keep_columns_alike(doubling):
    reply = doubling.predict(ROWS.encode(), keep=["x", "id"])
    assert reply["kept"] == {"x": ["1.50", "2", "3.5"], "id": ["007", "-5", "Total"]}
    assert noted(reply, "totals_row") == [2]
    result = fitline.fit(TRAINING, test_size=0).predict(ROWS.encode(), keep=["x", "id"])
    assert (result.kept, result.to_polars().columns[:3]) == (
        reply["kept"],
        ["x", "id", "prediction"],
    )


@pytest.mark.parametrize(
    ("body", "kept"),
    [
        (json.dumps([{"k": [1], "x": 1}, {"k": 2**62 + 1, "x": 2}]).encode(), [[1], 2**62 + 1]),
        (workbook(A=[["k", "x"], [7, 1], ["a", 2]]), [7, "a"]),
        (
            written(pl.DataFrame({"k": [date(2020, 1, 2), None], "x": [1, 2]}).write_parquet),
            ["2020-01-02", None],
        ),
    ],
    ids=["json", "xlsx", "parquet"],
)
def test_typed_cells_come_back_as_they_were(doubling, body, kept):
    assert doubling.predict(body, keep="k")["kept"] == {"k": kept}
    texts = [
        row[0]
        for row in csv.reader(io.StringIO(sent(doubling, body, "text/csv", keep="k").decode()))
    ]
    assert texts == ["k", *(str(value or "") for value in kept)]


def test_keep_names_a_column_that_is_there(doubling):
    assert doubling.predict([{"x": 1}], keep="id", fails=422)["code"] == "unknown_column"


def test_strict_minds_a_row_of_totals_but_no_blank_line(doubling):
    assert doubling.predict(ROWS.encode(), strict=True, fails=422)["code"] == "totals_row"
    assert sent(doubling, "z,x\na,1\n\nb,2\n", "text/csv", strict=True).count(b"\n") == 4


def test_one_line_of_json_lines_is_read_by_its_content_type(doubling):
    headers = {"Content-Type": "application/x-ndjson"}
    params = {"model": doubling.model}
    reply = doubling.http.post("/predict", content='{"x": 2}\n', params=params, headers=headers)
    assert reply.json()["predictions"] == [pytest.approx(4)]


def test_a_stored_model_remembers_how_its_file_was_read(api):
    body = b"x~y\n1.5K~2\nlost~4\n3M~6\n4.5K~8\n\nOther\nx~y\n1~1\n2~2\n"
    trained = api.train(body, delimiter="~", strays="gap", section=1, test_size=0)
    assert (trained["options"]["strays"], trained["options"]["section"]) == ("gap", 1)
    assert len(api.predict(body)["predictions"]) == 4
    score = api.post("/evaluate", body)
    assert (score["rows"], codes(score) >= {"strays", "section_chosen"}) == (4, True)
    assert api.post("/update", body)["rows"]["used"] == 8
