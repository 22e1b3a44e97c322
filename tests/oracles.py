"""Synthetic tables, and slow computations on their rows that share no code with fitline."""

import numpy as np
import pandas as pd
import statsmodels.api as sm
from pytest import approx
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

FIVE = {"x": [1, 2, 3, 4, 5], "y": [2, 4, 5, 4, 5]}


def table(rows=120, seed=0, city=False):
    """Three correlated features in very different units, and a target that curves."""
    rng = np.random.default_rng(seed)
    a, b, c = rng.normal(size=(3, rows))
    frame = pd.DataFrame({"a": 50 + 10 * a, "b": (a + b) / 100, "c": np.exp(c / 2)})
    y = 3 + 2 * a - b + 0.5 * a * b + frame.c**2 + rng.normal(size=rows)
    if city:
        frame["city"] = rng.choice(["Lima", "Oslo", "Rome"], rows, p=[0.2, 0.3, 0.5])
        y += frame.city.map({"Lima": -2, "Oslo": 0, "Rome": 1})
    return frame.assign(y=y)


def features(frame):
    return frame.drop(columns="y")


def scaled_terms(degree, *model):
    steps = StandardScaler(), PolynomialFeatures(degree, include_bias=False), StandardScaler()
    return make_pipeline(*steps, *model)


def mse(predicted, actual):
    return float(np.mean((np.asarray(predicted) - np.asarray(actual)) ** 2))


def descend_on_rows(x, y, rate, steps, l2=0.0, l1=0.0):
    """The textbook's loop; returns the last parameters and every cost."""
    x, m = np.column_stack([np.ones(len(y)), x]), len(y)
    theta, costs = np.zeros(x.shape[1]), []
    for step in range(steps + 1):
        w, error = np.r_[0, theta[1:]], x @ theta - y
        costs.append((error @ error + l2 * w @ w) / (2 * m) + l1 * abs(w).sum())
        if step < steps:
            theta = theta - rate * (x.T @ error + l2 * w) / m
            theta[1:] = np.sign(theta[1:]) * np.maximum(abs(theta[1:]) - rate * l1, 0)
    return theta, costs


def assert_like_statsmodels(api, frame, weighted, intercept=True):
    """Train on `frame`, and compare the summary and both kinds of interval."""
    weights = (
        np.random.default_rng(1).uniform(0.5, 9, len(frame)) if weighted else np.ones(len(frame))
    )
    frame_with_weights = frame.assign(w=weights) if weighted else frame
    x = pd.get_dummies(features(frame), drop_first=intercept, dtype=float, prefix_sep="[")
    x = x.rename(columns=lambda name: name + "]" * ("[" in name))
    x = x.assign(intercept=1.0) if intercept else x
    truth = sm.WLS(frame.y, x, weights, hasconst=intercept).fit()
    options = {"weight": "w"} if weighted else {}
    api.train(frame_with_weights, intercept=intercept, **options)

    summary = api.get("/summary", errors="classical")
    terms, limits = (
        pd.DataFrame(summary["terms"]).set_index("term").loc[x.columns],
        truth.conf_int(),
    )
    by_term = {"estimate": truth.params, "std_error": truth.bse, "t": truth.tvalues}
    by_term |= {"p": truth.pvalues, "lower": limits[0], "upper": limits[1]}
    for name, values in by_term.items():
        assert terms[name].to_numpy() == approx(values.to_numpy(), rel=1e-8, abs=1e-300), name
    overall = {"sigma": truth.scale**0.5, "f": truth.fvalue, "log_likelihood": truth.llf}
    overall |= {"aic": truth.aic, "bic": truth.bic}
    if intercept:  # without one, statsmodels' r2 is not centred
        overall |= {"r2": truth.rsquared, "adjusted_r2": truth.rsquared_adj}
    assert {name: summary[name] for name in overall} == approx(overall, rel=1e-8)

    bands = truth.get_prediction(x[:20], weights=weights[:20]).summary_frame(alpha=0.1)
    for kind, prefix in (("prediction", "obs"), ("confidence", "mean")):
        ours = api.predict(
            frame_with_weights[:20],
            interval=0.9,
            interval_kind=kind,
            interval_method="least_squares",
        )
        for end in ("lower", "upper"):
            assert ours[end] == approx(bands[f"{prefix}_ci_{end}"].tolist(), rel=1e-8)
