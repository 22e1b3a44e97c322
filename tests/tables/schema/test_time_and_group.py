from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from fitline.tables.files import handles
from tests.tables.samples import refusal, survey, table, written

ROWS = 120
DAYS = [date(2021, 1, 1) + timedelta(row) for row in range(ROWS)]
NUMBERS = list(range(18628, 18628 + ROWS))


def frame(**columns):
    return pl.DataFrame(columns | {"x": np.arange(ROWS) % 7 / 2, "y": np.arange(ROWS) % 5})


def auto(data, **options):
    return survey(data.write_csv(), **{"time": "auto", "group": "auto"} | options)


def kinds(dataset):
    return {column.name: column.kind for column in dataset.columns[:-2]}


def joined(dataset, field):
    return np.concatenate([getattr(piece.load(), field) for piece in dataset.pieces]).tolist()


@pytest.fixture(params=["whole", "pieces", "spilled"])
def scratch(request, monkeypatch, tmp_path):
    if request.param != "whole":
        monkeypatch.setattr(handles, "PIECE_BYTES", 200)
    return tmp_path if request.param == "spilled" else None


@pytest.mark.parametrize("options", [{}, {"ignore": ["day", "customer_id"]}, {"features": ["x"]}])
def test_the_time_and_group_are_found_whether_or_not_they_are_features(options, scratch):
    dataset = auto(frame(day=DAYS, customer_id=np.arange(ROWS) // 4), scratch=scratch, **options)
    assert (dataset.time.name, dataset.group.name, kinds(dataset)) == ("day", "customer_id", {})
    assert joined(dataset, "time") == NUMBERS
    groups = np.reshape(joined(dataset, "group"), (30, 4))
    assert (groups == groups[:, :1]).all()
    assert len(set(groups[:, 0])) == 30
    assert dataset.pieces[0].load().numbers.shape[0] == 2


def test_by_default_there_is_neither():
    dataset = survey(frame(day=DAYS, customer_id=np.arange(ROWS) // 4).write_csv())
    batch = dataset.pieces[0].load()
    assert (dataset.time, dataset.group, batch.time, batch.group) == (None,) * 4
    assert kinds(dataset) == {"customer_id": "number"}


@pytest.mark.parametrize(
    "columns",
    [
        {"DateOfBirth": DAYS},
        {"dob": DAYS},
        {"day": DAYS[:19] * 6 + DAYS[:6]},
        {"day": DAYS[:100] + [None] * 20},
        {"day": [f"{1 + row % 12}/{1 + row // 12}/2020" for row in range(ROWS)]},
    ],
)
def test_a_date_that_cannot_order_the_rows_is_not_the_time(columns, scratch):
    assert auto(frame(**columns), scratch=scratch).time is None


def test_several_possible_times_are_named_and_none_is_taken():
    dataset = auto(frame(born=DAYS, ordered=DAYS, sent=DAYS))
    assert (dataset.time, dataset.time_candidates) == (None, ["ordered", "sent"])


def test_a_bad_cell_is_a_gap_in_a_time_that_nobody_named():
    data = frame(day=["soon", *map(str, DAYS[1:])])
    np.testing.assert_equal(joined(auto(data), "time"), [np.nan, *NUMBERS[1:]])
    assert refusal(auto, data, time="day").code == "not_a_date"


def test_a_named_time_may_be_numbers_and_a_feature():
    dataset = auto(frame(year=np.arange(ROWS) + 1900), time="YEAR")
    assert kinds(dataset) == {"year": "number"}
    assert joined(dataset, "time") == list(range(1900, 2020))


@pytest.mark.parametrize(
    ("name", "cells", "group", "kind"),
    [
        ("patient", [f"P{row % 20}" for row in range(ROWS)], True, None),
        ("storeId", np.arange(ROWS) % 19, False, "category"),
        ("subject", 10**17 + np.arange(ROWS) % 40, True, None),
        ("user_id", np.minimum(np.arange(ROWS), 115), False, None),
        ("customers", np.arange(ROWS) % 30, False, "number"),
        ("index", np.arange(ROWS) % 30, False, "number"),
        ("firm", np.arange(ROWS) % 30 / 4, False, "number"),
    ],
)
def test_a_repeating_identifier_is_never_a_slope(name, cells, group, kind, scratch):
    dataset = auto(frame(**{name: cells}), scratch=scratch)
    assert (bool(dataset.group), kinds(dataset).get(name)) == (group, kind)
    if group:
        assert len(set(joined(dataset, "group"))) == len(set(cells))


def test_an_identifier_named_in_features_is_not_the_group_unless_asked():
    data = frame(store_id=np.arange(ROWS) % 30)
    assert auto(data, features=["store_id", "x"]).group is None
    both = auto(data, features=["store_id", "x"], group="store_id")
    assert (both.group.name, kinds(both)) == ("store_id", {"store_id": "number"})


def test_of_two_identifiers_the_coarser_is_the_group():
    dataset = auto(frame(order_id=np.arange(ROWS) // 2, user=np.arange(ROWS) // 6))
    assert (dataset.group.name, kinds(dataset)) == ("user", {})


def test_a_group_has_one_hash_in_every_format_and_release():
    def hashes(body):
        return joined(survey(body, group="g"), "group")

    # SplitMix64's first output for the seed 0, as its reference implementation prints it.
    expected = [0xE220A8397B1DCDAF, 0]
    assert hashes("g,y\n0,1\n,2\n") == hashes("g,y\n0.0,1\nNA,2\n") == expected
    assert hashes({"data": {"g": ["0", None], "y": [1, 2]}}) == expected
    assert hashes(written(pl.DataFrame({"g": [0.0, None], "y": [1, 2]}).write_parquet)) == expected
    assert hashes("g,y\nAcme,1\n ACME,2\n") == [0x81A24D3CB3572630] * 2


def test_an_update_gets_the_time_and_group_that_its_file_has():
    data = frame(day=DAYS, firm=np.arange(ROWS) // 4)
    first = auto(data)
    columns, roles = (
        (first.columns[:1], first.columns[1]),
        {"time": first.time, "group": first.group},
    )
    again = table(data.write_csv()).conform(*columns, **roles)
    assert (joined(again, "time"), joined(again, "group")) == (NUMBERS, joined(first, "group"))
    batch = table(frame().write_csv()).conform(*columns, **roles).pieces[0].load()
    assert (batch.time, batch.group) == (None, None)
