from datetime import UTC, datetime

import polars as pl
import pytest

from tests.tables.samples import read, refusal, survey, table, values, written

DATED = "id,Day,x,y\n1,2020-01-13,5,1\n2,2020-01-14,7,2\n3,2020-01-15,6,4\n"


def test_a_column_named_in_a_term_is_a_feature():
    assert list(read(DATED, also=["day"])) == ["Day", "x", "y"]
    dataset = survey(DATED, features=["x"], also=[" ID"])
    assert [column.name for column in dataset.columns] == ["x", "id", "y"]
    assert dataset.column_name("DAY ") == "Day"
    assert refusal(survey, DATED, also=["week"]).code == "unknown_column"


def test_dates_are_features_on_request_unless_ignored():
    assert list(read(DATED, dates=True)) == ["Day", "x", "y"]
    assert list(read(DATED, dates=True, ignore=["day"])) == ["x", "y"]
    assert list(read(DATED, dates=True, features=["x"])) == ["x", "y"]


@pytest.mark.parametrize("cell", ["soon", "03/04/2020"])
def test_an_unreadable_date_that_nobody_named_is_left_out(cell):
    body = DATED.replace("2020-01-14", cell)
    dataset = survey(body, dates=True, ignore=["id"])
    assert list(values(dataset)) == ["x", "y"]
    assert [cell in note["message"] for note in dataset.notes] == [True]
    assert refusal(survey, body, dates=True, also=["day"]).facts["column"] == "Day"


@pytest.mark.parametrize("typed", [False, True])
def test_a_local_time_is_the_wall_clocks(typed):
    body = "at,y\n1970-01-02T06:00+09:00,1\n2 Jan 1970 06:00 +0900,2\n"
    if typed:
        times = pl.Series([datetime(1970, 1, 1, 21, tzinfo=UTC)] * 2)
        frame = pl.DataFrame({"at": times.dt.convert_time_zone("Asia/Tokyo"), "y": [1, 2]})
        body = written(frame.write_parquet)
    assert read(body)["at"] == [0.875] * 2
    for local in (True, ["AT"]):
        dataset = survey(body, local=local)
        assert values(dataset)["at"] == [1.25] * 2
        assert values(table(body).conform(dataset.columns[:1]))["at"] == [1.25] * 2


def test_a_key_that_one_record_has_is_no_feature():
    records = [{"x": row % 5, "y": row} for row in range(30)]
    records[0]["remark"] = "new"
    dataset = survey(records)
    assert (list(values(dataset)), dataset.notes[0]["column"]) == (["x", "y"], "remark")
