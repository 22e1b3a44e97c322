"""Each export, run by its own engine, against /predict. All data is synthetic."""

import itertools
import json
import sqlite3
from contextlib import closing

import duckdb
import numpy as np
import pandas as pd
import pytest

from tests.model.export.engines import (
    DIALECTS,
    ENGINES,
    EPOCH,
    RUNTIMES,
    SHARED_SQL,
    SQL,
    assert_agree,
    export,
    from_document,
    in_duckdb,
    in_onnxruntime,
    in_sqlite,
    in_sqlite_dialect,
    served,
)
from tests.servers import Api, running


def homes(rows, seed):
    random = np.random.default_rng(seed)
    area = random.integers(40, 200, rows)
    table = pd.DataFrame(
        {
            "area": area,
            "city": random.choice(["Oslo", "Rome", "Bergen", "Nice"], rows, p=[0.5, 0.3, 0.1, 0.1]),
            "rooms": area / 30 + random.normal(size=rows),
            "age": random.uniform(0, 80, rows),
            "heat": random.choice(["gas", "wood"], rows),
            "year": random.integers(2015, 2025, rows),
        }
    )
    table["y"] = area**1.3 + 9 * table.rooms - table.age + 90 * (table.city == "Oslo")
    table["y"] += (table.year - 2020) ** 2 + random.normal(size=rows)
    table.loc[::7, "age"] = np.nan
    table.loc[::9, "heat"] = None
    return table


def with_every_gap(table, names):
    patterns = np.array(list(itertools.product([False, True], repeat=len(names))))
    rows = table.head(len(patterns)).copy()
    rows[names] = rows[names].mask(patterns)
    return rows


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"degree": 0},
        {"degree": 3},
        {"degree": 2, "max_levels": 2, "encoding": "one_hot"},
        {"degree": 4, "interactions": False, "method": "ridge", "l2": 3},
        {"degree": 2, "method": "lasso", "l1": 2, "missing": "drop"},
        {"intercept": False, "categorical": "year"},
        {"features": ["city", "heat"]},
        {"terms": ["log(area)"], "transform": "log", "degree": 2},
        {"transform": "sqrt"},
        {"transform": "log1p", "degree": 0, "terms": ["smooth(area)"]},
    ],
    ids=str,
)
def test_exports_match_with_every_pattern_of_gaps_and_unseen_levels(api, options):
    api.train(homes(300, 0), **options)
    rows = with_every_gap(homes(64, 1), ["area", "city", "rooms", "age", "heat", "year"])
    rows.loc[::5, "city"], rows.loc[::11, "heat"], rows.loc[1, "area"] = "Paris", "oil", 260
    assert_agree(api, rows, RUNTIMES if "categorical" in options else ENGINES)


@pytest.mark.parametrize(
    "options",
    [
        {"terms": ["smooth(area)*city", "log(year)", "age*heat", "city*heat"], "max_levels": 3},
        {"terms": ["smooth(age)*smooth(rooms)", "area*year"], "method": "ridge", "l2": 1},
    ],
    ids=str,
)
def test_products_match_where_their_features_are_filled_or_estimated(api, options):
    table = homes(300, 0)
    api.train(table.assign(rooms=table.rooms.mask(table.index % 6 == 0)), **options)
    rows = with_every_gap(homes(32, 1), ["area", "city", "rooms", "age", "heat"])
    rows.loc[::5, "city"], rows.loc[1, "area"] = "Paris", 260
    assert_agree(api, rows)


def test_degree_thirty_far_from_zero_keeps_its_digits(api):
    x = 1.8e12 + 1e6 * np.cos(np.linspace(0, np.pi, 200))
    y = np.random.default_rng(0).normal(size=200)
    api.train({"x": x.tolist(), "y": y.tolist()}, degree=30)
    assert_agree(api, pd.DataFrame({"x": [*(x[1:] + 17), np.nan]}))


def test_gaps_in_features_that_depend_on_each_other_exactly(api):
    table = homes(100, 0)[["area", "rooms", "y"]].assign(feet=lambda t: t.area * 10 + 3, same=4.0)
    api.train(table)
    assert_agree(api, with_every_gap(table, ["area", "rooms", "feet", "same"]))


def test_a_model_near_the_term_limit_is_within_the_engines_depth_limits(api):
    table = pd.DataFrame(np.random.default_rng(0).uniform(size=(1500, 7)), columns=[*"abcdefy"])
    api.train(table, degree=6, method="ridge", l2=1, folds=2)
    assert_agree(api, table.head(3), RUNTIMES)


def test_a_wide_model_gives_null_where_its_sql_has_no_branch(api):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 31))).add_prefix("x")
    api.train(table, target="x30")
    rows = table.head(4).mask(np.arange(31) < np.array([[0], [1], [2], [30]]))
    expected = served(api, rows)
    assert_agree(api, rows, [in_onnxruntime, from_document], expected)
    assert_agree(api, rows, SQL, np.where([1, 1, 0, 0], expected, np.nan))
    assert "max_gaps=1" in export(api, "sql").text
    np.testing.assert_allclose(in_sqlite(api, rows, max_gaps=2), [*expected[:3], np.nan], 1e-9)
    np.testing.assert_allclose(in_sqlite(api, rows, max_gaps=0), [expected[0], *[np.nan] * 3], 1e-9)
    assert api.get("/export", format="sql", max_gaps=9, fails=422)["code"] == "not_exportable"


def test_dates_are_days_since_1970(api):
    days = pd.Series(pd.date_range("2024-01-01", periods=40, freq="31h"))
    api.train(pd.DataFrame({"when": days, "y": np.arange(40) ** 1.5}), features="when", degree=2)
    expected = api.predict({"when": days.astype(str).tolist()})["predictions"]
    rows = pd.DataFrame({"when": (days - EPOCH) / pd.Timedelta(days=1)})
    assert_agree(
        api, rows, [*SHARED_SQL, in_sqlite_dialect, in_onnxruntime, from_document], expected
    )


def test_calendar_terms_agree_from_1899_to_2101(api):
    times = pd.Series(pd.date_range("1899-01-01", "2101-01-01", freq="3001h"))
    y = times.dt.month**2 + times.dt.hour * (times.dt.day_of_week > 4)
    seen = times.dt.month != 7
    terms = ["month(when)", "weekday(when)*hour(when)"]
    api.train(pd.DataFrame({"when": times, "y": y})[seen], terms=terms, method="ridge", l2=0.1)
    expected = api.predict({"when": times[:40].astype(str).tolist()})["predictions"]
    rows = pd.DataFrame({"when": (times[:40] - EPOCH) / pd.Timedelta(days=1)})
    assert_agree(api, rows, [*SHARED_SQL, in_onnxruntime, from_document], expected)
    assert_agree(api, pd.DataFrame({"when": times[:40]}), SQL, expected)


@pytest.mark.parametrize("trained_with_gaps", [False, True])
def test_calendar_terms_agree_on_a_missing_date(api, trained_with_gaps):
    times = pd.Series(pd.date_range("2024-01-01", periods=90, freq="29h"))
    frame = pd.DataFrame({"when": times, "x": np.arange(90) % 4, "y": times.dt.day_of_week**2})
    gappy = frame.assign(when=times.mask(frame.index % 5 == 0))
    api.train(gappy if trained_with_gaps else frame, terms="weekday(when)*x")
    rows = gappy[["when", "x"]][:12]
    expected = api.predict(rows)["predictions"]
    in_days = rows.assign(when=(rows.when - EPOCH) / pd.Timedelta(days=1))
    assert_agree(api, in_days, [*SHARED_SQL, in_onnxruntime, from_document], expected)


def test_names_and_levels_stay_text(api):
    names = ['a"); DROP TABLE t; --', "it's */ 100%", "prediction", "_0"]
    levels = ["O'Hara", 'x" OR 1=1', "a\\b (c)", "東京", "/* no"]
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(60, 5)), columns=[*names, "y"])
    table[names[1]] = levels * 12
    api.train(table)
    assert_agree(api, table, [in_duckdb, in_onnxruntime, from_document])
    assert_agree(api, table.head(5), [in_sqlite, *DIALECTS])


def test_case_and_space_variants_of_levels(api):
    levels = ["New York", "Zürich", "AA", "Aa", "no", "İzmir"]
    api.train({"g": levels * 4, "y": [2.0**k for k in range(6)] * 4}, missing_values="unknown")
    usual = [*levels, "NEW YORK", "ZÜRICH", "zürich", "NO", "aa", "", "Unknown", "York"]
    usual += ["AA ", " New York"]
    assert_agree(api, pd.DataFrame({"g": usual}), RUNTIMES)
    odd = pd.DataFrame({"g": [" new   yORK ", " AA  ", "  ", "zÜRICH"]})
    assert_agree(api, odd, SQL)
    assert np.isnan(in_onnxruntime(api, odd)).all()


@pytest.mark.parametrize("codes", [[1, 20, 7, 3], [1.0, 20.0, 2.5], ["1", "020", "2.50"]], ids=str)
def test_numeric_codes_match_whatever_the_column_type(api, codes):
    api.train(b"code,y\n" + b"1,1\n020,5\n2.50,11\n7,3\n" * 3, categorical="code")
    assert_agree(api, pd.DataFrame({"code": codes}), RUNTIMES)


def test_thousands_of_levels_most_of_them_pooled(api):
    shops = [f"Shop {n}" for n in range(3000)]
    table = pd.DataFrame({"shop": shops + shops[:40] * 5, "y": np.arange(3200) % 40})
    api.train(table, categorical="shop", max_levels=40)
    assert_agree(api, pd.DataFrame({"shop": ["Shop 3", "SHOP 2999", "Shop x"]}), RUNTIMES)


def test_sql_defines_a_generated_column_over_decimals(api):
    api.train({"x": [1, 2, 1, 2], "code": [7, 7, 9, 9], "y": [2, 4, 12, 14]}, categorical="code")
    columns = f"x DECIMAL, code DECIMAL, y DOUBLE GENERATED ALWAYS AS ({export(api, 'sql').text})"
    for connect in sqlite3.connect, duckdb.connect:
        with closing(connect(":memory:")) as database:
            database.execute(f"CREATE TABLE t ({columns})")
            database.execute("INSERT INTO t (x, code) VALUES (1.5, 9)")
            assert database.execute("SELECT y FROM t").fetchone() == pytest.approx((13,))


def test_truth_values_and_stand_ins_for_gaps(api):
    table = homes(60, 0)[["area", "age", "y"]].fillna(-200).assign(lift=[True, False, True] * 20)
    api.train(table, missing_values=-200)
    assert_agree(api, table, RUNTIMES)
    assert_agree(api, table.assign(lift=["true", "False", "TRUE"] * 20), SQL)


def test_sqlite_gives_null_for_an_absent_column_or_text_that_is_no_number(api):
    table = pd.DataFrame({"x": range(9), "smoker": ["smoker", "other", "other"] * 3})
    api.train(table.assign(y=table.x**2))
    assert_agree(api, table.astype(str), [in_sqlite])
    for rows in table[["x"]], table[["smoker"]], table.assign(x="n/a"), table.assign(x=""):
        assert np.isnan(in_sqlite(api, rows)).all()


def test_the_document_names_its_version_and_lists_the_coefficients(api):
    first = api.train({"x": [1, 2, 3], "y": [2, 4, 6]})
    api.train({"x": [1, 2, 3], "y": [3, 6, 9]})
    reply = export(api, "json", version=1)
    assert reply.headers["content-disposition"] == f'attachment; filename="{api.model}-1.json"'
    for key in "model", "version", "target", "features", "intercept", "coefficients":
        assert json.loads(reply.text)[key] == first[key]


def test_refusals_name_their_cause(api):
    assert api.get("/export", fails=404)["code"] == "model_not_found"
    api.train({"a": [1, 2, 3, 5], "A": [2, 1, 7, 3], "y": [1, 2, 3, 4]})
    assert api.get("/export", format="sql", fails=422)["code"] == "not_exportable"
    assert api.get("/export", format="pmml", fails=422)["code"] == "invalid_option"
    assert api.get("/export", format="onnx", max_gaps=1, fails=422)["code"] == "unused_option"


def test_without_onnx_the_refusal_names_the_extra(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys\nsys.modules['onnx'] = None\n")
    with running(tmp_path / "store", {"PYTHONPATH": str(tmp_path)}) as server:
        api = Api(server.http)
        api.train({"x": [1, 2, 3], "y": [2, 4, 6]})
        assert "fitline[onnx]" in api.get("/export", format="onnx", fails=422)["detail"]
        assert in_sqlite(api, pd.DataFrame({"x": [4]})) == pytest.approx([8])
