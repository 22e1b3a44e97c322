import re

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import fitline
from tests.oracles import table


def said(model, code):
    return " ".join(note.message for note in model.notes if note.code == code)


def noise(rows, columns, seed):
    values = np.random.default_rng(seed).normal(size=(rows, columns + 1))
    return pd.DataFrame(values, columns=[*(f"x{j}" for j in range(columns)), "y"])


@pytest.mark.parametrize("seed", range(10))
def test_the_mean_itself_is_always_no_better_than_the_mean(seed):
    assert said(fitline.fit(table(60, seed), degree=0), "no_better_than_mean")


@pytest.mark.parametrize(("rows", "columns"), [(50, 1), (200, 3), (2000, 2)])
def test_pure_noise_is_nearly_always_noted_and_a_weak_signal_never(rows, columns):
    frames = [noise(rows, columns, seed) for seed in range(20)]
    assert sum(bool(said(fitline.fit(each), "no_better_than_mean")) for each in frames) >= 18
    weak = [each.assign(y=each.y + each.x0 * 10 / rows**0.5) for each in frames]
    assert not any(said(fitline.fit(each), "no_better_than_mean") for each in weak)


def test_a_test_score_far_under_the_means_is_noted_though_the_folds_are_good():
    frame = noise(200, 1, 0).eval("y = x0 + y / 10")
    frame.loc[160:, "y"] *= -1
    model = fitline.fit(frame, shuffle=False)
    assert model.test.r2 < -1
    assert said(model, "no_better_than_mean").startswith("On the test rows")


def test_a_trend_that_beats_the_mean_is_not_noted_though_its_r2_is_negative():
    t = np.arange(200.0)
    model = fitline.fit({"t": t, "y": t**2}, time="t", features="t")
    assert model.test.r2 < 0 < model.baselines.mean.mse - model.test.mse
    assert not said(model, "no_better_than_mean")


def test_one_far_cell_is_not_called_overfitting():
    frame = table(200)
    frame.loc[0, "a"] = 9999
    assert [note.code for note in fitline.fit(frame, shuffle=False).notes] == ["outlier"]


@pytest.mark.parametrize("row", [700, 804])
def test_a_mistyped_target_in_the_test_rows_is_not_called_overfitting(reference_data, row):
    frame = pd.read_csv(reference_data / "real/insurance.csv")
    frame.loc[row, "charges"] *= 100
    model = fitline.fit(frame, target="charges", method="auto")
    assert model.test.mse > 5 * model.train.mse
    assert [note.code for note in model.notes] == ["outlier"]


@pytest.mark.parametrize(
    ("options", "advice", "absent"),
    [
        ({"degree": 5}, {"degree": "auto"}, "l2="),
        ({"degree": 4}, {"method": "ridge"}, "l1="),
        ({"degree": 5, "method": "ridge", "l2": 1e-9}, {"l2": "auto"}, "method=ridge"),
    ],
)
def test_overfitting_quotes_the_reply_and_gives_advice_that_works(options, advice, absent):
    model = fitline.fit(table(80), **options)
    message = said(model, "overfit")
    held_out, train = map(float, re.findall(r" (\d[\d.e+-]*) [io]n ", message))
    assert held_out == approx(max(model.test.mse, model.cross_validation.mse), rel=0.005)
    assert train == approx(model.train.mse, rel=0.005)
    assert "{}={}".format(*next(iter(advice.items()))) in message
    assert absent not in message
    mended = fitline.fit(table(80), **options | advice)
    assert mended.cross_validation.mse < model.cross_validation.mse / 2


def test_a_ridge_at_degree_1_is_not_told_to_try_either():
    frame = noise(40, 60, 0).eval("y = x0 + x1 + x2")
    message = said(fitline.fit(frame, method="ridge"), "overfit")
    assert message
    assert "ridge" not in message
    assert "degree" not in message
