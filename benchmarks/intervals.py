"""How many held-out rows a 95% interval covers, in each fifth of the predictions."""

import sys
from collections.abc import Iterator

import numpy as np
import pandas as pd

import fitline
from benchmarks.report import Row
from benchmarks.run import Run

FOLDS = 5
FEWEST_ROWS = 2500  # in a smaller table, luck alone moves a fifth's coverage by several points
MOST_POINTS = 3  # away from 95%


def by_fifths(frame: pd.DataFrame, method: str) -> list[float]:
    """Percentages, with each fold predicted from all the others."""
    folds = np.random.default_rng(0).permutation(len(frame)) % FOLDS
    predictions, covered = np.zeros((2, len(frame)))
    for fold in range(FOLDS):
        new = frame[folds == fold]
        reply = fitline.fit(frame[folds != fold], method=method).predict(new, interval=0.95)
        predictions[new.index] = reply.predictions
        covered[new.index] = (reply.lower <= new.y) & (new.y <= reply.upper)
    return [100 * covered[at].mean() for at in np.array_split(predictions.argsort(), 5)]


def coverage(run: Run) -> Iterator[Row]:
    if not run.reference_data:
        print("coverage skipped: it needs --reference-data or REFERENCE_DATA", file=sys.stderr)
        return
    for file in sorted((run.reference_data / "suite").glob("*.csv")):
        frame = pd.read_csv(file, keep_default_na=False, na_values=[""])
        if len(frame) < FEWEST_ROWS:
            continue
        for method in ["normal_equation"] if run.quick else ["normal_equation", "auto"]:
            shares = by_fifths(frame, method)
            work = f"{file.stem}, `method={method}`: {min(shares):.1f} to {max(shares):.1f}%"
            miss = max(abs(share - 95) for share in shares)
            yield Row(work, miss, "points from 95%", {"budget": MOST_POINTS}, 1)
