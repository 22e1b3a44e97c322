import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pytest import approx

from tests.oracles import features, table
from tests.servers import codes, noted


def wide(rows, seed=0):
    frame = pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, 60))).add_prefix("c")
    return frame.assign(y=5 * frame.c59)


def test_an_aliased_term_is_zero_even_where_a_product_holds_it(api):
    frame = table(city=True)[["city", "a", "y"]]
    frame.insert(1, "pop", frame.city.map({"Lima": 1, "Oslo": 2, "Rome": 5}))
    model = api.train(frame, degree=2)
    assert (model["coefficients"]["pop"], model["coefficients"]["pop^2"]) == (0, 0)
    dummies = pd.get_dummies(frame.city, drop_first=True, dtype=float)
    x = sm.add_constant(dummies.assign(a=frame.a, pa=frame["pop"] * frame.a, aa=frame.a**2))
    truth = sm.OLS(frame.y, x).fit()
    kept = pd.DataFrame(api.get("/summary")["terms"]).query("not aliased")
    assert kept.estimate.tolist() == approx(truth.params.tolist(), rel=1e-8)
    assert kept.std_error.tolist() == approx(truth.bse.tolist(), rel=1e-8)


def test_a_power_is_said_to_follow_from_the_lower_ones(api):
    (note,) = api.train({"s": [0, 1] * 9, "y": [1, 5] * 9}, degree=2)["notes"]
    assert "'s^2' is, to ten digits, a linear combination of 'intercept', 's'" in note["message"]


def test_a_descent_is_scored_as_the_fit_that_it_reaches(api):
    options = {"method": "gradient_descent", "shuffle": False}
    stepped = api.train(wide(30), iterations=2000, **options)
    model = api.train(wide(30), **options)
    assert model["cross_validation"] == approx(stepped["cross_validation"])
    for path in ("/learning-curve", "/degree-curve"):
        assert api.get(path)["test_mse"][-1] == approx(stepped["test"]["mse"])


@pytest.mark.parametrize("method", ["ridge", "lasso"])
def test_a_penalty_may_have_more_terms_than_rows(api, method):
    assert "aliased" not in codes(api.train(wide(30), method=method))
    assert not api.predict(features(wide(5, seed=1)) / 5)["notes"]


def test_a_small_break_in_a_wide_range_is_noted(api):
    a = np.r_[1:21, 1e7]
    api.train(pd.DataFrame({"a": a, "b": 2 * a, "y": 3 * a}))
    assert noted(api.predict([[5, 10], [5, 40]]), "extrapolation") == [1]


def test_a_lightly_weighted_training_row_is_no_extrapolation(api):
    data = {"x": [1, 2, 3, 4, 5, 6], "w": [100, 100, 100, 1, 1, 1], "y": [1, 4, 9, 16, 25, 37]}
    api.train(data, weight="w", degree=2)
    assert not api.predict(data)["notes"]


@pytest.mark.parametrize("method", ["ridge", "lasso"])
def test_an_automatic_penalty_can_spare_a_feature_in_tiny_units(api, method):
    revenue, rate = np.random.default_rng(0).uniform(size=(2, 100)) * [[1e7], [0.1]]
    frame = pd.DataFrame({"revenue": revenue, "rate": rate, "y": revenue / 1e6 + 100 * rate})
    model = api.train(frame, method=method, scaling="none")
    assert model["coefficients"]["rate"] == approx(100, rel=1e-3)


def test_coefficients_that_cancel_are_noted(api):
    years = pd.DataFrame({"x": np.arange(2000, 2025)}).eval("y = sin(x / 3)")
    assert "coefficients_cancel" in codes(api.train(years, degree=8))
    assert "coefficients_cancel" not in codes(api.train(years, degree=3))
