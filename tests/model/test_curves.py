import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.linear_model import Lasso, LinearRegression, Ridge
from sklearn.model_selection import cross_val_score

from tests.oracles import features, mse, scaled_terms, table
from tests.servers import codes, noted

WAVE = pd.DataFrame({"x": np.linspace(0, 6 * np.pi, 100)}).eval("y = sin(x)")


def fold_errors(peer, frame):
    return -cross_val_score(peer, features(frame), frame.y, scoring="neg_mean_squared_error")


@pytest.mark.parametrize("seed", range(4))
def test_auto_takes_the_lowest_degree_within_a_standard_error(api, seed):
    frame = table(150, seed)
    errors = np.array(
        [fold_errors(scaled_terms(d, LinearRegression()), frame[:120]) for d in (1, 2, 3, 4)]
    )
    excess = errors - errors[errors.mean(axis=1).argmin()]
    expected = 1 + (excess.mean(axis=1) <= excess.std(axis=1, ddof=1) / 5**0.5).argmax()
    model = api.train(frame, degree="auto", max_degree=4, shuffle=False)
    curve = api.get("/degree-curve")
    assert model["options"]["degree"] == curve["chosen"] == expected
    assert curve["degrees"] == [0, 1, 2, 3, 4]
    assert curve["cv_mse"][1:] == approx(errors.mean(axis=1), rel=1e-8)
    assert curve["test_mse"][expected] == approx(model["test"]["mse"])


def test_auto_finds_an_exact_degree_and_no_degree_in_noise(api):
    x = np.linspace(-3, 3, 50)
    assert api.train(pd.DataFrame({"x": x, "y": x**3 - x}), degree="auto")["options"]["degree"] == 3
    noise = pd.DataFrame({"x": x, "y": (-1.0) ** np.arange(50)})
    assert api.train(noise, degree="auto")["options"]["degree"] == 0
    assert "no_better_than_mean" in codes(api.train(noise))


def test_auto_stops_at_the_term_limit(api):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 25))).add_prefix("c")
    api.train(frame.eval("y = c0 + c1"), degree="auto")
    assert api.get("/degree-curve")["degrees"] == [0, 1, 2]


@pytest.mark.parametrize("seed", range(12))
def test_training_error_falls_all_the_way_to_interpolation(api, seed):
    api.train(WAVE, test_size=0.8, degree="auto", max_degree=20, seed=seed)
    curve = api.get("/degree-curve")
    assert np.isfinite([curve[key] for key in ("train_mse", "cv_mse", "test_mse")]).all()
    assert (np.diff(curve["train_mse"]) <= 0).all()
    assert curve["train_mse"][20] < curve["train_mse"][1] / 1e6


@pytest.mark.parametrize("seed", range(5))
def test_wild_swings_between_training_points_are_noted(api, seed):
    noisy = WAVE.assign(y=WAVE.y + np.random.default_rng(seed).normal(0, 0.1, 100))
    model = api.train(noisy, test_size=0.8, degree=17, refit=False, seed=seed)
    assert "overfit" in codes(model)
    reply = api.predict(WAVE)
    wild = np.flatnonzero(abs(reply["predictions"] - WAVE.y) > 1)
    assert len(wild)
    assert set(wild) <= set(noted(reply, "extrapolation"))
    assert len(noted(reply, "extrapolation")) <= 80


@pytest.mark.parametrize(
    ("method", "penalty", "peer"),
    [("ridge", "l2", Ridge), ("lasso", "l1", lambda l1: Lasso(l1, tol=1e-14, max_iter=10**6))],
)
def test_an_automatic_penalty_has_the_least_cross_validated_error(api, method, penalty, peer):
    frame = table(60)
    model = api.train(frame, method=method, degree=3, shuffle=False)
    curve = api.get("/penalty-curve")
    best = np.argmin(curve["cv_mse"])
    assert 0 < best < len(curve["penalties"]) - 1
    assert model["options"][penalty] == curve["chosen"] == approx(curve["penalties"][best])
    for i in (0, best, 35):
        expected = fold_errors(scaled_terms(3, peer(curve["penalties"][i])), frame[:48]).mean()
        assert curve["cv_mse"][i] == approx(expected, rel=1e-7)
    assert curve["coefficients"].keys() == model["coefficients"].keys()


def test_degree_and_both_penalties_can_be_chosen_together(api):
    model = api.train(table(300), method="lasso", l2="auto", degree="auto", max_degree=4)
    assert model["options"]["degree"] == 2
    assert model["test"]["mse"] < 1.5
    assert api.get("/degree-curve")["cv_mse"][2] == approx(model["cross_validation"]["mse"])


def test_the_learning_curve_refits_on_ever_more_rows(api):
    frame = table(100)
    api.train(frame, shuffle=False)
    curve = api.get("/learning-curve")
    assert curve["rows"] == [16, 32, 48, 64, 80]
    for rows, train, test in zip(curve["rows"], curve["train_mse"], curve["test_mse"], strict=True):
        peer = scaled_terms(1, LinearRegression()).fit(features(frame)[:rows], frame.y[:rows])
        fitted = peer.predict(features(frame))
        assert (train, test) == approx(
            (mse(fitted[:rows], frame.y[:rows]), mse(fitted[80:], frame.y[80:]))
        )


def test_every_point_of_the_learning_curve_is_scored_on_the_same_rows(api):
    frame = table(100)
    trained = api.train(frame, shuffle=False)
    folds = np.arange(80).reshape(5, 16)
    expected = []
    for count in range(1, 5):
        errors = []
        for held, rows in enumerate(folds):
            others = np.delete(folds, held, axis=0)[:count].ravel()
            peer = scaled_terms(1, LinearRegression())
            peer.fit(features(frame.iloc[others]), frame.y[others])
            errors.append(mse(peer.predict(features(frame))[rows], frame.y[rows]))
        expected.append(np.mean(errors))
    curve = api.get("/learning-curve")["cv_mse"]
    assert curve == approx([*expected, None])
    assert curve[-2] == approx(trained["cross_validation"]["mse"])


@pytest.mark.parametrize("method", ["normal_equation", "gradient_descent", "ridge"])
def test_a_posted_table_gives_the_degrees_above_the_models_own(api, method):
    frame = table(100)
    api.train(frame, method=method)
    own, higher = api.get("/degree-curve"), api.post("/degree-curve", frame)
    assert (own["degrees"], higher["degrees"][:3], higher["chosen"]) == ([0, 1], [0, 1, 2], 1)
    assert higher["cv_mse"][:2] == approx(own["cv_mse"])
    assert api.get("/evaluate")["version"] == higher["version"] == 1


def test_curves_have_nulls_where_nothing_was_held_out(api):
    api.train({"x": [1, 2], "y": [1, 3]})
    for path in ("/degree-curve", "/penalty-curve", "/learning-curve"):
        assert set(api.get(path)["test_mse"]) == {None}
