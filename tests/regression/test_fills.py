"""Gaps in training, through the library. Data is synthetic unless a test says otherwise."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import fitline


def with_a_bystander(rng, rows=400, category=False):
    """`null` has no effect, and is correlated 0.7 with `real`, which has 20% gaps."""
    real, other, noise = rng.normal(size=(3, rows))
    null = 0.7 * real + 0.714 * other
    frame = pd.DataFrame({"real": real, "null": null, "y": 3 * real + noise})
    if category:
        frame["null"] = np.where(null > 0, "high", "low")
    return frame.assign(real=frame.real.mask(rng.random(rows) < 0.2))


@pytest.mark.parametrize("category", [False, True])
def test_a_correlated_feature_gets_no_effect_from_the_gaps(category):
    rng = np.random.default_rng(0)
    tables = (with_a_bystander(rng, category=category) for _ in range(40))
    real, _, null = np.mean([[*fitline.fit(t).coefficients.values()] for t in tables], axis=0)
    assert (real, null) == approx((3, 0), abs=0.08)


def test_gaps_that_first_come_in_an_update_are_filled_by_regression_too():
    frame = with_a_bystander(np.random.default_rng(1), 20_000)
    model = fitline.fit(frame[:5000].dropna()).update(frame[5000:])
    assert (model.coefficients["real"], model.coefficients["null"]) == approx((3, 0), abs=0.06)


def test_blanked_weights_leave_the_public_cars_coefficients_alone(reference_data):
    cars = pd.read_csv(reference_data / "real" / "Auto.csv")[
        ["mpg", "weight", "displacement", "year"]
    ]
    cars["weight"] = cars.weight.mask(cars.index % 10 == 0)
    terms = {row.term: row for row in fitline.fit(cars, target="mpg").summary().terms}
    assert terms["weight"].estimate == approx(-0.0066, abs=0.0004)
    assert terms["displacement"].p > 0.05


def test_features_that_are_missing_together_do_not_fill_each_other():
    rng = np.random.default_rng(2)
    frame = with_a_bystander(rng, 5000)
    frame["twin"] = frame.real + rng.normal(0, 0.3, 5000)
    assert fitline.fit(frame).coefficients["null"] == approx(0, abs=0.1)


def test_a_fill_stays_within_the_features_range():
    x = np.arange(100.0)
    frame = pd.DataFrame({"a": x, "b": 2 * x + np.sin(x), "y": x})
    frame.loc[50, "a"] = None
    model = fitline.fit(frame, test_size=0)
    far, edge = model.predict({"a": [None, 99], "b": [1e4, 1e4]}).predictions
    assert far - edge == approx(model.coefficients["a[missing]"], abs=1e-9)
