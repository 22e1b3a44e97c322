from datetime import date, datetime, timedelta

import pytest

from fitline.tables.values import convert
from tests.tables.samples import again, column, refusal, values


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("20200401T000000", date(2020, 4, 1)),
        ("20200401T020000+0200", date(2020, 4, 1)),
        *((text, date(2020, 4, 1)) for text in ("2020Q2", "2020-Q2", "2020 q2", "Q2 2020")),
        *((text, date(2020, 4, 1)) for text in ("2020M04", "2020-M04", "Apr-20", "2020 Apr")),
        *((text, date(2020, 4, 1)) for text in ("Q2'20", "Q2-20", "2Q20", "2Q2020", "2020_Q2")),
        *((text, date(2020, 4, 1)) for text in ("2020M4", "APR2020", "Apr. 2020", "2020年4月")),
        ("1890Q2", date(1890, 4, 1)),
        ("2020-H2", date(2020, 7, 1)),
        ("2020-W03", date(2020, 1, 13)),
        ("2020-W03-2", date(2020, 1, 14)),
    ],
)
def test_a_period_is_its_first_day(text, day):
    assert values(column([text, text]))["x"] == [(day - date(1970, 1, 1)).days] * 2


@pytest.mark.parametrize("text", ["2020Q5", "2020-W54", "Abc-20", "Q1"])
def test_what_only_resembles_a_period_is_a_level(text):
    assert column([text, text]).columns[0].kind == "category"


@pytest.mark.parametrize("local", [False, True])
@pytest.mark.parametrize(
    "format",
    [
        "%Y-%m-%d %H:%M:%S.%f",
        "%Y-%m-%dT%H:%M:%SZ",
        "%Y-%m-%dT%H:%M+05:30",
        "%Y-%m-%d %H:%M:%S UTC",
        "%d/%m/%Y %H:%M",
        "%m/%d/%Y %I:%M:%S %p",
        "%d.%m.%y %H:%M",
    ],
)
def test_many_timestamps_read_as_each_would_alone(format, local, monkeypatch):
    start, step = datetime(2019, 12, 30), timedelta(hours=7, seconds=61.25)
    cells = [(start + row * step).strftime(format) for row in range(200)] + ["13 Jan 2020", "NA"]
    singly = values(column(cells, local=local))
    monkeypatch.setattr(convert, "_MANY_DATES", 10)
    assert values(column(cells, local=local)) == singly


def test_a_later_file_may_prove_the_order_that_training_did_not_need():
    model = column(["1970-01-01", "1970-01-09"])
    assert values(again(model, "x\n02/01/1970\n13/01/1970\n14/01/1970\n"))["x"] == [1, 12, 13]
    assert refusal(again, model, "x\n02/01/1970\n13/01/1970\n").code == "ambiguous_date"
