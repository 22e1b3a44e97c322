"""Exports of automatic models, on synthetic tables that are shaped like real ones."""

import numpy as np
import pandas as pd

from tests.model.export.engines import (
    DIALECTS,
    EPOCH,
    SQL,
    assert_agree,
    export,
    from_document,
    in_duckdb,
    in_onnxruntime,
    in_sqlite,
    served,
)


def with_one_gap_a_row(rows):
    return rows.mask(np.eye(*rows.shape, dtype=bool))


def test_skewed_prices_with_gaps_categories_and_a_useless_feature(api):
    random, n = np.random.default_rng(0), 500
    area, age = random.lognormal(4.5, 0.4, n), random.uniform(0, 90, n)
    district = random.integers(0, 12, n)
    table = pd.DataFrame(
        {
            "area": area,
            "age": age,
            "lot": area * random.lognormal(1, 0.3, n),
            "noise": random.normal(size=n),
            "district": [f"District {d}" for d in district],
            "garage": random.choice(["none", "attached", None], n),
        }
    )
    effects = np.log(area * table.lot) / 2 + np.cos(age / 15) * (table.garage == "none")
    table["y"] = np.exp(effects + district / 9 + random.normal(0, 0.05, n))
    table.loc[::6, "lot"] = np.nan
    api.train(table, method="auto")
    formula = export(api, "json").json()["formula"]
    assert formula["transform"]
    assert any(len(grid["axes"]) > 1 for grid in formula["grids"])
    assert any("regression" in number.get("gap", {}) for number in formula["numbers"])

    rows = with_one_gap_a_row(table.head(20))
    rows.loc[10, "district"], rows.loc[11, "area"], rows.loc[12, "age"] = "New", 1e12, -1e12
    assert_agree(api, rows, [in_sqlite, *DIALECTS, in_onnxruntime, from_document])
    shortest = in_duckdb(api, rows[6:], max_gaps=0)
    np.testing.assert_allclose(shortest, served(api, rows[6:]), 1e-9)
    assert_agree(api, rows.assign(area=np.nan, age=np.nan), DIALECTS)
    named = export(api, "sql", dialect="postgres", max_gaps=1).text
    assert len(named) < len(export(api, "sql", max_gaps=1).text) / 10


def test_hourly_demand_with_calendar_terms_and_a_floor_at_zero(api):
    random, n = np.random.default_rng(0), 700
    times = pd.Series(pd.date_range("2024-01-01", periods=n, freq="5h"))
    warmth = random.uniform(-5, 30, n)
    rush = np.sin(times.dt.hour / 4) + 1 + (times.dt.day_of_week > 4)
    y = np.maximum(rush * warmth + random.normal(size=n), 0)
    table = pd.DataFrame({"at": times, "warmth": warmth, "y": y})
    api.train(table, method="auto")
    grids = export(api, "json").json()["formula"]["grids"]
    assert any("cases" in axis for grid in grids for axis in grid["axes"])

    rows = with_one_gap_a_row(table.head(40)[["at", "warmth"]])
    expected = api.predict(rows)["predictions"]
    assert_agree(api, rows, SQL, expected)
    days = rows.assign(at=(rows["at"] - EPOCH) / pd.Timedelta(days=1))
    assert_agree(api, days, [in_sqlite, in_onnxruntime, from_document], expected)


def test_gaps_in_features_that_the_model_does_not_use_need_no_estimate(api):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 4)), columns=[*"abcd"])
    api.train(table.assign(y=9 * table.a), method="lasso", l1=1)
    rows = table.head(2).assign(a=[1, np.nan], b=np.nan, c=np.nan)
    expected = api.predict(rows)["predictions"][0]
    for engine in SQL:
        np.testing.assert_allclose(engine(api, rows, max_gaps=0), [expected, np.nan], 1e-9)
