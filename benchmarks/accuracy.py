"""Correct digits in the worst coefficient of each NIST linear least squares set."""

import json
import sys
import warnings
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal

import numpy as np
import pandas as pd
import statsmodels.api as sm
from glum import GeneralizedLinearRegressor
from sklearn.linear_model import LinearRegression

from benchmarks import servers
from benchmarks.report import Row
from benchmarks.run import Run

CERTIFIED_DIGITS = 15


def parameters(model, x: np.ndarray, y: np.ndarray) -> list[float]:
    model.fit(x, y)
    return [model.intercept_] * model.fit_intercept + list(model.coef_)


def statsmodels(x: np.ndarray, y: np.ndarray, intercept: bool) -> list[float]:
    return list(sm.OLS(y, sm.add_constant(x) if intercept else x).fit(method="qr").params)


PEERS = {
    "statsmodels (QR)": statsmodels,
    # With its default `tol` it discards small singular values, and with them most of the digits.
    "scikit-learn": lambda x, y, intercept: parameters(
        LinearRegression(fit_intercept=intercept, tol=0), x, y
    ),
    "glum": lambda x, y, intercept: parameters(
        GeneralizedLinearRegressor(alpha=0, fit_intercept=intercept), x, y
    ),
}


def digits(estimates: list[float], certified: list[str]) -> float:
    pairs = zip(estimates, certified, strict=True)
    worst = max(abs(Decimal(float(value)) / Decimal(truth) - 1) for value, truth in pairs)
    return float(np.clip(float(-worst.log10()), 0, CERTIFIED_DIGITS))


def nist(run: Run) -> Iterator[Row]:
    if not run.reference_data:
        print("nist skipped: it needs --reference-data or REFERENCE_DATA", file=sys.stderr)
        return
    folder, worst = run.reference_data / "nist", CERTIFIED_DIGITS
    with servers.fitline(run.scratch) as server:
        for name, known in json.loads((folder / "certified.json").read_text()).items():
            file, degree, intercept = folder / f"{name}.csv", known["degree"], known["intercept"]
            reply = server.json(f"/train?degree={degree}&intercept={json.dumps(intercept)}", file)
            estimates = [reply["intercept"]] * intercept + list(reply["coefficients"].values())
            ours = digits(estimates, known["coefficients"])
            worst = min(worst, ours)

            frame = pd.read_csv(file, dtype=float, float_precision="round_trip")
            y = frame.pop("y").to_numpy()
            x = np.hstack([frame.to_numpy() ** power for power in range(1, degree + 1)])
            peers = dict.fromkeys(PEERS, 0.0)  # A peer that finds the set singular has no digits.
            for peer, fit in PEERS.items():
                with warnings.catch_warnings(action="ignore"), suppress(np.linalg.LinAlgError):
                    peers[peer] = digits(fit(x, y, intercept), known["coefficients"])
            yield Row(f"NIST {name}", ours, "digits", peers)
    yield Row("NIST, worst set", worst, "digits", {"floor": 12}, 1)
