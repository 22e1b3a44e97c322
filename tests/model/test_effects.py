"""Effects whose shapes are known by construction. All data is synthetic."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx

import fitline
from tests.oracles import table


def by_axes(model):
    return {" ".join(effect.axes): effect for effect in model.effects().effects}


def crossed():
    """Every combination once, so that the features are independent."""
    values = [np.linspace(0, 10, 11), np.linspace(1, 3, 5), ["u", "v", "w"]]
    return pd.MultiIndex.from_product(values, names=["a", "b", "k"]).to_frame(index=False)


def test_a_line_has_its_slope_its_spread_and_least_squares_band():
    frame = table(city=True)
    truth, effect = smf.ols("y ~ a + b + c + city", frame).fit(), by_axes(fitline.fit(frame))["a"]
    distance = np.array(effect.x) - frame.a.mean()
    assert (effect.x[0], effect.x[-1]) == (frame.a.min(), frame.a.max())
    assert effect.effect == approx(truth.params.a * distance)
    assert effect.importance == approx(abs(truth.params.a) * frame.a.std(ddof=0))
    ends = np.outer(distance, truth.conf_int().loc["a"])
    assert (effect.lower, effect.upper) == (approx(ends.min(axis=1)), approx(ends.max(axis=1)))


@pytest.mark.parametrize(
    "options", [{"degree": 2}, {"terms": "a*b"}, {"terms": "smooth(a)*smooth(b)"}], ids=str
)
def test_a_product_gives_its_average_to_the_main_effects(options):
    frame = crossed().eval("y = a * b")
    effects = by_axes(fitline.fit(frame.drop(columns="k"), test_size=0, **options))
    a, b, pair = effects["a"], effects["b"], effects["a b"]
    assert [*effects] == ["a", "b", "a b"]
    assert a.effect == approx(2 * (np.array(a.x) - 5), abs=1e-9)
    assert b.effect == approx(5 * (np.array(b.x) - 2), abs=1e-9)
    assert pair.effect == approx(np.outer(np.array(pair.y) - 2, np.array(pair.x) - 5), abs=1e-9)
    assert pair.importance == approx(frame.a.std(ddof=0) * frame.b.std(ddof=0))


def test_a_category_has_a_value_for_each_level_and_in_a_pair():
    frame = crossed()
    frame["y"] = frame.a * (frame.k == "w") + np.log(frame.b)
    effects = by_axes(fitline.fit(frame, terms=["k*a", "log(b)"], test_size=0))
    assert (effects["k"].x, effects["k"].effect) == ([*"uvw"], approx([-5 / 3, -5 / 3, 10 / 3]))
    assert (effects["a k"].features, effects["a k"].y) == (["a", "k"], [*"uvw"])
    assert effects["b"].effect == approx(np.log(effects["b"].x) - np.log(frame.b).mean())


def test_a_gap_is_part_of_its_features_effect():
    model = fitline.fit({"x": [1, 2, None, 4, 5], "y": [2, 4, 100, 8, 10]}, test_size=0)
    (effect,) = model.effects().effects
    assert (effect.missing, effect.importance) == approx((94, np.std([2, 4, 100, 8, 10])))


def test_a_calendar_part_is_drawn_by_its_own_levels():
    days = pd.date_range("2024-01-01", periods=70)
    frame = pd.DataFrame({"day": days, "y": 7 * (days.day_of_week == 6)})
    (effect,) = fitline.fit(frame, terms="weekday(day)").effects().effects
    assert (effect.features, effect.axes, effect.x[0]) == (["day"], ["weekday(day)"], "Mon")
    assert effect.effect == approx([-1] * 6 + [6])


def test_effects_under_a_transform_are_in_the_targets_units():
    frame = pd.DataFrame({"x": np.linspace(0, 3, 50)}).eval("y = exp(x)")
    reply = fitline.fit(frame, transform="log").effects()
    assert reply.baseline + np.array(reply.effects[0].effect) == approx(np.exp(reply.effects[0].x))


@pytest.mark.parametrize(
    "options",
    [
        {"degree": 0, "terms": "a*city"},
        {"degree": 3, "method": "lasso"},
        {"method": "gradient_descent", "iterations": 3, "intercept": False, "max_levels": 1},
        {"degree": "auto", "terms": "smooth(c)*a", "refit": False},
    ],
    ids=str,
)
def test_any_model_has_effects_over_http(api, options):
    frame = table(200, city=True)
    frame.loc[::7, "b"] = None
    api.train(frame, **options)
    reply = api.get("/effects", limit=2)
    first, second = reply["effects"]
    assert first["importance"] >= second["importance"] > 0
    assert reply["total"] > 2


def test_a_product_of_a_feature_and_its_own_logarithm_is_one_curve():
    b = np.linspace(1, 9, 50)
    effects = by_axes(fitline.fit({"b": b, "y": b * np.log(b)}, terms="b*log(b)"))
    x = np.array(effects["b"].x)
    assert list(effects) == ["b"]
    assert effects["b"].effect == approx(x * np.log(x) - np.mean(b * np.log(b)))
    assert effects["b"].importance == approx(np.std(b * np.log(b)))
