"""`like` and `activate=if_not_worse`. All data is synthetic."""

import numpy as np
import pandas as pd
import pytest

NIGHTLY = {"like": "live", "activate": "if_not_worse"}


def sales(days, seed=0, noise=5.0):
    """Ten rows a day. A longer table starts with the rows of a shorter one."""
    draws = np.random.default_rng(seed).normal(size=(10 * days, 3))
    day = pd.Timestamp("2025") + pd.to_timedelta(np.arange(len(draws)) // 10, "D")
    a, b, error = draws.T
    return pd.DataFrame({"day": day, "a": a, "b": b, "sold": 10 * a + 4 * b**2 + noise * error})


def outcome(api, table, **options):
    """Why it did or did not go live, which must be what happened."""
    reply = api.train(table, **NIGHTLY | options)
    assert reply["live"] == (api.get("/evaluate")["version"] == reply["version"])
    assert reply["live"] == (reply["comparison"]["code"] in ("first_version", "not_worse"))
    return reply["comparison"]["code"]


def test_like_starts_from_what_was_asked_and_not_from_what_was_chosen(api):
    first = api.train(sales(9), target="sold", method="ridge", degree="auto", ignore="day")
    cubic = sales(30).assign(sold=lambda table: table.sold + 4 * table.b**3)
    second = api.train(cubic, like="live")["options"]
    assert (first["options"]["degree"], second["degree"], second["method"]) == (2, 3, "ridge")
    assert (second["like"], second["ignore"]) == (1, ["day"])
    assert second["l2"] != first["options"]["l2"]


def test_options_beside_like_win_and_drop_those_that_they_leave_unused(api):
    api.train(sales(9), target="sold", method="ridge", l2=2, degree=2)
    assert api.train(sales(9), like=1, l2=3)["options"]["l2"] == 3
    options = api.train(sales(9), like=1, method="normal_equation")["options"]
    assert (options["l2"], options["degree"]) == (0, 2)
    assert api.train(sales(9), like="live", l1=1, fails=422)["code"] == "unused_option"
    assert api.train(sales(9), like=9, fails=404)["code"] == "version_not_found"


def test_like_reads_the_table_the_same_way_even_after_an_update(api):
    table = "größe\ty\n1,250\t5\n2,500\t10\n-1\t7\n4,750\t19\n3,250\t13\n".encode("cp1252")
    reading = {"decimal": ",", "charset": "cp1252", "missing_values": -1}
    first = api.train(table, **reading)
    api.post("/update", {"größe": 1, "y": 4})
    assert api.train(table, like="live")["coefficients"] == first["coefficients"]
    assert api.train({"größe": [1, 2, 3], "y": [4, 8, 12]}, like="live")["version"] == 4


def test_a_first_version_goes_live(api):
    assert api.train(sales(9), **NIGHTLY, fails=404)["code"] == "model_not_found"
    assert outcome(api, sales(9), target="sold") == "first_version"


@pytest.mark.parametrize(
    "options", [{}, {"shuffle": False}, {"degree": "auto", "seed": 1}, {"method": "auto"}]
)
def test_yesterdays_table_plus_a_day_goes_live_night_after_night(api, options):
    api.train(sales(20), target="sold", **options)
    assert {outcome(api, sales(days)) for days in range(21, 31)} == {"not_worse"}


@pytest.mark.parametrize("noise", [0, 5, 30])
def test_shuffled_targets_stay_out_even_for_a_weak_model(api, noise):
    table = sales(100, noise=noise)
    api.train(table, target="sold", degree=2)
    shuffled = table.assign(sold=np.random.default_rng(0).permutation(table.sold))
    assert outcome(api, shuffled) == "worse_table"
    assert outcome(api, sales(101, noise=noise)) == "not_worse"


def test_shuffled_targets_stay_out_where_the_level_wanders_beyond_any_forecast(api):
    table = sales(60)
    table["sold"] += np.linspace(0, 60, len(table))
    assert api.train(table, target="sold")["test"]["r2"] < 0
    shuffled = table.assign(sold=np.random.default_rng(0).permutation(table.sold))
    assert outcome(api, shuffled) == "worse_table"


def test_a_damaged_table_stays_out_and_higher_prices_do_not(api):
    table = sales(60)
    api.train(table, target="sold", degree=2)
    assert (
        outcome(api, table.assign(sold=table.sold.mask(table.index % 3 == 0, 0))) == "worse_table"
    )
    assert outcome(api, table.drop(columns="a")) == "worse_table"
    assert outcome(api, table.assign(sold=100 * table.sold)) == "worse_table"
    assert outcome(api, table.assign(sold=table.sold * 2)) == "not_worse"
    assert outcome(api, table.head(2)) == "untested"


def test_options_are_judged_on_the_same_rows(api):
    api.train(sales(60), target="sold", degree=2)
    assert outcome(api, sales(60), degree=1) == "worse_options"
    assert outcome(api, sales(60), method="ridge") == "not_worse"


def test_an_overfitted_live_version_gains_nothing_from_having_seen_the_rows(api):
    api.train(sales(6), target="sold", degree=7)
    assert outcome(api, sales(6), degree=2) == "not_worse"


def test_a_version_that_callers_could_not_use_stays_out(api):
    api.train(sales(30).drop(columns="b"), target="sold")
    assert outcome(api, sales(30)) == "needs_columns"
    assert outcome(api, sales(30).drop(columns="b"), target="a") == "other_target"


def test_an_update_can_be_kept_out_too(api):
    api.train(sales(30), target="sold", degree=2)
    wrong = sales(30, seed=1).assign(sold=lambda table: -table.sold)
    assert not api.post("/update", wrong, activate="if_not_worse")["live"]
    assert api.post("/update", sales(1, seed=1), activate="if_not_worse")["live"]


def test_a_table_of_predictions_names_the_version_that_answered(api):
    api.train(sales(3), target="sold")
    body = {"data": {"a": 1, "b": 2}}
    reply = api.http.post(f"/predict?model={api.model}", json=body, headers={"Accept": "text/csv"})
    assert (reply.headers["X-Model"], reply.headers["X-Model-Version"]) == (api.model, "1")
