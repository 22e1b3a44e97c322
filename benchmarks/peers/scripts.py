"""In-process training that does what /train does: read, hold out, validate, score, refit, save."""

import os
import tempfile
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pyarrow as pa
import sklearn
from glum import GeneralizedLinearRegressor
from scipy import sparse
from sklearn.linear_model import Lasso, LassoCV, Ridge, RidgeCV
from sklearn.metrics import mean_squared_error
from sklearn.model_selection import cross_val_score, train_test_split, validation_curve
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, PolynomialFeatures

from benchmarks.run import once

sklearn.set_config(assume_finite=True, skip_parameter_validation=True)
Predictor = Callable[[pd.DataFrame], np.ndarray]
MSE = "neg_mean_squared_error"
PENALTIES = 50  # As many as fitline tries.
# The fastest least squares in scikit-learn: the penalty is too small to change an answer.
least_squares = partial(Ridge, alpha=1e-9, solver="cholesky")


@cache
def reader(path: Path) -> Callable[[], pd.DataFrame]:
    """pandas' fastest way to read this file."""
    if path.suffix == ".parquet":
        return partial(pd.read_parquet, path)
    if path.suffix == ".arrow":
        return lambda: pa.ipc.open_stream(pa.memory_map(str(path))).read_pandas()
    engines = [partial(pd.read_csv, path, engine=engine) for engine in ("c", "pyarrow")]
    return min(engines, key=lambda read: min(once(read)[1] for _ in range(2)))


def cross_validated(model, x, y):
    cross_val_score(model, x, y, cv=5, scoring=MSE, error_score="raise")
    return model.fit(x, y), sklearn.clone(model)


def trained(frame: pd.DataFrame, search, encode=pd.DataFrame.to_numpy) -> Predictor:
    """`search` gives the training part's fit, and the model to refit on all rows."""
    y = frame.pop("y").to_numpy()
    x = encode(frame)
    x_train, x_test, y_train, y_test = train_test_split(x, y, test_size=0.2, random_state=0)
    scored, served = search(x_train, y_train)
    errors = [
        mean_squared_error(y_train, scored.predict(x_train)),
        mean_squared_error(y_test, scored.predict(x_test)),
    ]
    served.fit(x, y)
    with tempfile.NamedTemporaryFile() as file:
        joblib.dump((served, errors), file)
        file.flush()
        os.fsync(file.fileno())
    return lambda rows: served.predict(encode(rows))


def scikit_learn(frame: pd.DataFrame) -> Predictor:
    if "city" not in frame:
        return trained(frame, partial(cross_validated, least_squares()))
    # Cholesky takes a sparse matrix only with no intercept; the full set of levels stands in.
    levels = OneHotEncoder().fit(frame[["city"]])

    def encode(rows):
        numbers = sparse.csr_array(rows.drop(columns="city").to_numpy())
        return sparse.hstack([numbers, levels.transform(rows[["city"]])], format="csr")

    return trained(frame, partial(cross_validated, least_squares(fit_intercept=False)), encode)


def glum(frame: pd.DataFrame) -> Predictor:
    model = GeneralizedLinearRegressor(family="normal", alpha=0, drop_first=True)
    if "city" not in frame:
        return trained(frame, partial(cross_validated, model))
    levels = {"city": pd.CategoricalDtype(sorted(frame["city"].unique()))}
    return trained(frame, partial(cross_validated, model), lambda rows: rows.astype(levels))


def ridge_cv(frame: pd.DataFrame) -> Predictor:
    def search(x, y):
        found = RidgeCV(alphas=np.logspace(-3, 6, PENALTIES)).fit(x, y)
        return found, least_squares(alpha=found.alpha_)

    return trained(frame, search)


def lasso_cv(frame: pd.DataFrame) -> Predictor:
    def search(x, y):
        found = LassoCV(alphas=PENALTIES, cv=5, precompute=True).fit(x, y)
        return found, Lasso(found.alpha_, precompute=True)

    return trained(frame, search)


def degree_curve(frame: pd.DataFrame) -> Predictor:
    def search(x, y):
        model = make_pipeline(PolynomialFeatures(include_bias=False), least_squares())
        name = "polynomialfeatures__degree"
        _, scores = validation_curve(
            model, x, y, param_name=name, param_range=range(1, 11), scoring=MSE, n_jobs=-1
        )
        model.set_params(**{name: int(scores.mean(axis=1).argmax()) + 1})
        return model.fit(x, y), sklearn.clone(model)

    return trained(frame, search)


def numpy_descent(frame: pd.DataFrame, rate: float, steps: int) -> Predictor:
    y = frame.pop("y").to_numpy()
    x = np.asfortranarray(frame.to_numpy())
    center, scale = x.mean(axis=0), x.std(axis=0)
    x = (x - center) / scale
    intercept, weights, costs = 0.0, np.zeros(x.shape[1]), []
    for _ in range(steps):
        residual = x @ weights
        residual += intercept
        residual -= y
        costs.append(residual @ residual / (2 * len(y)))
        intercept -= rate * residual.mean()
        weights -= rate / len(y) * (residual @ x)
    return lambda rows: (rows.to_numpy() - center) / scale @ weights + intercept
