"""Held-out error of `method=auto` on real tables, beside gradient boosting's."""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from statistics import geometric_mean

import numpy as np
import pandas as pd

from benchmarks import servers
from benchmarks.peers import boosting
from benchmarks.peers.scripts import Predictor
from benchmarks.report import Row
from benchmarks.run import Run

FOLDS = 5
EVERY_FOLD = 3000  # rows; a larger table is scored on its first fold alone
MEAN_TARGET, TABLE_TARGET = 0.90, 1.05  # of LightGBM's error
UNIT = "% of LightGBM's RMSE"
Fitter = Callable[[pd.DataFrame], Predictor]


def served(run: Run, server: servers.Server, frame: pd.DataFrame) -> Predictor:
    file = run.scratch / "table.csv"
    frame.to_csv(file, index=False)
    server.call("/train?method=auto", file)

    def predict(x: pd.DataFrame) -> np.ndarray:
        x.to_csv(file, index=False)
        return np.array(server.json("/predict", file)["predictions"])

    return predict


def squared_errors(fit: Fitter, frame: pd.DataFrame, folds: int) -> list[np.ndarray]:
    """For each of the first few folds, under a fit to all the others."""
    fold_of_row = np.random.default_rng(0).permutation(len(frame)) % FOLDS
    errors = []
    for fold in range(folds):
        held = frame[fold_of_row == fold]
        predictions = fit(frame[fold_of_row != fold])(held.drop(columns="y"))
        errors.append((predictions - held["y"].to_numpy()) ** 2)
    return errors


def percent(errors: list[np.ndarray], lightgbm: list[np.ndarray]) -> float:
    """The RMSE as a share of LightGBM's on the same folds."""
    return 100 * np.sqrt(np.hstack(errors).sum() / np.hstack(lightgbm[: len(errors)]).sum())


def suite(run: Run) -> Iterator[Row]:
    if not run.reference_data:
        print("suite skipped: it needs --reference-data or REFERENCE_DATA", file=sys.stderr)
        return
    files = sorted((run.reference_data / "suite").glob("*.csv"))
    shares = defaultdict(list)
    with servers.fitline(run.scratch) as server:
        for file in files[:1] if run.quick else files:
            frame = pd.read_csv(file, keep_default_na=False, na_values=[""])
            frame = frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number"), "category"))
            folds = FOLDS if len(frame) <= EVERY_FOLD and not run.quick else 1
            lightgbm = squared_errors(boosting.lightgbm, frame, folds)
            errors = {
                "fitline": squared_errors(partial(served, run, server), frame, folds),
                "CatBoost": squared_errors(boosting.catboost, frame, folds),
                "EBM on one fold": squared_errors(boosting.ebm, frame, 1),
            }
            own = {name: percent(each, lightgbm) for name, each in errors.items()}
            for name, share in own.items():
                shares[name].append(share)
            yield Row(f"`method=auto` on {file.stem}", own.pop("fitline"), UNIT, own)
    ours = shares.pop("fitline")
    peers = {name: geometric_mean(each) for name, each in shares.items()}
    mean = geometric_mean(ours)
    yield Row("suite, geometric mean", mean, UNIT, peers)
    yield Row("suite, geometric mean", mean, UNIT, {"budget": 100 * MEAN_TARGET}, 1)
    yield Row("suite, worst table", max(ours), UNIT, {"budget": 100 * TABLE_TARGET}, 1)
