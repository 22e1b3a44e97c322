import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.linear_model import LinearRegression

import fitline
from fitline.model.baselines import errors_of_the_mean
from tests.oracles import features, mse, table

FRAME = table(200, city=True).eval("y = y + 20")
MODELS = [
    {},
    {"degree": 0},
    {"degree": 3},
    {"method": "ridge"},
    {"intercept": False},
    {"terms": ["smooth(a)", "city*b"]},
    {"transform": "log", "degree": 2},
]


@pytest.mark.parametrize("options", MODELS, ids=str)
def test_every_model_is_set_beside_the_same_mean_and_line(options):
    x = pd.get_dummies(features(FRAME))
    line = LinearRegression().fit(x[:160], FRAME.y[:160]).predict(x[160:])
    found = fitline.fit(FRAME, shuffle=False, **options).baselines
    assert found.mean.mse == approx(mse(FRAME.y[:160].mean(), FRAME.y[160:]))
    assert found.line.mse == approx(mse(line, FRAME.y[160:]))
    assert found.line.r2 == approx(1 - found.line.mse / FRAME.y[160:].var(ddof=0))


def test_what_is_unknown_is_null():
    assert fitline.fit(FRAME, test_size=0).baselines is None
    assert fitline.fit(FRAME, transform="log").update(FRAME[:50]).baselines.line is None


@pytest.mark.parametrize("split", [{}, {"time": "t"}], ids=str)
def test_the_mean_is_scored_on_each_fold_as_a_model_of_degree_0_is(split):
    frame = FRAME.drop(columns="city").assign(t=np.arange(200))
    constant = fitline.fit(frame, degree=0, **split)
    for transform in ("none", "sqrt"):
        training = fitline.fit(frame, transform=transform, **split)._fitted.training
        errors = errors_of_the_mean(training)
        by_fold = [errors[each.part] for each in training.parts.rounds]
        assert np.mean(by_fold) == approx(constant.cross_validation.mse)
