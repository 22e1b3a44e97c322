"""Transforms of the target, through the library. Data is synthetic unless a test says otherwise."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pytest import approx

import fitline

KINDS = ["log", "log1p", "sqrt"]


def prices(rows=400, seed=0):
    rng = np.random.default_rng(seed)
    a, b, noise = rng.normal(size=(3, rows))
    return pd.DataFrame({"a": a, "b": b, "y": np.exp(3 + a + b / 2 + noise / 2)})


@pytest.mark.parametrize("kind", KINDS)
def test_coefficients_are_on_the_transforms_scale_and_say_so(kind):
    frame = prices()
    model = fitline.fit(frame, transform=kind)
    truth = sm.OLS(getattr(np, kind)(frame.y), sm.add_constant(frame[["a", "b"]])).fit()
    assert [model.intercept, *model.coefficients.values()] == approx(truth.params.tolist())
    assert model.scale == model.summary().scale == model.cost_curve().scale == f"{kind}(y)"


@pytest.mark.parametrize("kind", KINDS)
def test_all_else_is_in_the_targets_units(kind):
    frame = prices()
    model = fitline.fit(frame, transform=kind, shuffle=False, refit=False)
    assert model.train.mse == approx(model.evaluate(frame[:320]).mse)
    on_test = model.evaluate(frame[320:])
    assert (model.test.mse, model.test.r2) == approx((on_test.mse, on_test.r2))
    assert 0.5 < model.cross_validation.mse / model.train.mse < 2
    answer = model.predict(frame, interval=0.9, explain=True)
    assert np.mean(answer.predictions[:320]) == approx(frame.y[:320].mean())
    assert 0.85 < frame.y.between(answer.lower, answer.upper).mean() < 0.97
    total = answer.baseline + np.sum([*answer.contributions.values()], axis=0)
    assert total == approx(answer.predictions)


@pytest.mark.parametrize("kind", KINDS)
def test_the_mean_prediction_is_the_mean_price_of_the_public_diamonds(reference_data, kind):
    frame = pd.read_csv(reference_data / "suite" / "diamonds.csv")
    predictions = fitline.fit(frame, transform=kind).predict(frame).predictions
    assert np.mean(predictions) == approx(frame.y.mean(), rel=0.02)


def test_an_update_adds_its_rows_errors_to_the_earlier_ones():
    frame = prices(4000).eval("y = y ** 0.3")
    whole = fitline.fit(frame, transform="log")
    updated = fitline.fit(frame[:3000], transform="log").update(frame[3000:])
    assert updated.coefficients == approx(whole.coefficients)
    assert updated.train.rmse == approx(whole.train.rmse, rel=0.05)
    assert updated.predict(frame).predictions == approx(whole.predict(frame).predictions, rel=0.002)


@pytest.mark.parametrize(("power", "kind"), [(1, "none"), (2, "sqrt"), (None, "log")])
def test_auto_finds_the_transform_that_made_the_table(power, kind):
    frame = prices()
    line = 5 + frame.a + np.log(frame.y) / 10
    frame["y"] = line**power if power else np.exp(line)
    assert fitline.fit(frame, transform="auto").options.transform == kind


def test_auto_takes_no_transform_that_a_held_out_row_rules_out():
    frame = prices()
    frame.loc[399, "y"] = -5
    assert fitline.fit(frame, transform="auto", shuffle=False).options.transform == "none"


@pytest.mark.parametrize(("kind", "value"), [("log", 0), ("log1p", -1), ("sqrt", -0.1)])
def test_a_value_outside_the_domain_is_refused_by_its_row(api, kind, value):
    frame = prices()
    frame.loc[[11, 30], "y"] = value
    refusal = api.train(frame, transform=kind, fails=422)
    assert (refusal["code"], refusal["row"], refusal["line"]) == ("outside_domain", 11, 13)
