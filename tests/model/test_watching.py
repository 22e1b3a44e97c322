import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from statsmodels.stats.outliers_influence import variance_inflation_factor

import fitline
from tests.oracles import features
from tests.servers import noted

FALLING = {"x": [1, 2, 3, 4], "z": [1, 0, 0, 1], "y": [6, 4, 2, 0]}


def sizes(rows=300, seed=0):
    """Each kind comes in nearly one size."""
    rng = np.random.default_rng(seed)
    kind = rng.integers(0, 3, rows)
    size = 50 * kind + rng.normal(size=rows)
    y = 100 + size + rng.normal(size=rows)
    return pd.DataFrame({"size": size, "kind": np.array([*"sml"])[kind], "y": y})


@pytest.mark.parametrize("rows", [60, 5000])
@pytest.mark.parametrize("options", [{}, {"intercept": False}, {"terms": "size*kind"}], ids=str)
def test_a_number_that_a_category_nearly_gives_is_noted_and_watched(rows, options):
    frame = sizes(rows)
    model = fitline.fit(frame, **options)
    (note,) = (note for note in model.notes if note.code == "collinearity")
    x = sm.add_constant(pd.get_dummies(features(frame), drop_first=True, dtype=float))
    assert f"up to {variance_inflation_factor(x.to_numpy(), 1):.0f})" in note.message
    assert not model.predict(frame).notes
    (note,) = model.predict({"size": [50, 50, 80], "kind": [*"msl"]}).notes
    assert (note.code, note.column, note.rows) == ("extrapolation", "size", [1, 2])


def test_a_pair_of_near_twins_gives_a_row_one_note():
    a, b, noise = np.random.default_rng(0).normal(size=(3, 200))
    model = fitline.fit({"a": a, "b": a + b / 50, "y": a + noise})
    assert [note.rows for note in model.predict([[1, 1], [1, -1]]).notes] == [[1]]


def test_a_prediction_below_zero_is_noted_if_no_target_was(api):
    api.train(FALLING)
    assert noted(api.predict({"x": [4, 5, 1], "z": [1, 1, 1]}), "below_zero") == [1]
    api.post("/update", {"x": 5, "z": 0, "y": -2})
    assert not noted(api.predict({"x": 6, "z": 1}), "below_zero")


@pytest.mark.parametrize("options", [{"transform": "sqrt"}, {"method": "auto"}], ids=str)
def test_the_advice_for_a_prediction_below_zero_works(options):
    x = np.linspace(0, 10, 100)
    frame = pd.DataFrame({"x": x, "y": np.maximum(5 - x, 0)})
    assert [note.code for note in fitline.fit(frame).predict(frame).notes] == ["below_zero"]
    assert min(fitline.fit(frame, **options).predict({"x": 3 * x}).predictions) >= 0
