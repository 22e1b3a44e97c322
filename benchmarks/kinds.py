"""`/train` on large tables that are unlike the evenly spread ones, and the library in process."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import fitline
from benchmarks import servers
from benchmarks.peers import scripts
from benchmarks.report import Row
from benchmarks.run import Run, check
from benchmarks.serving import records
from benchmarks.tables import Table

TARGETS = {"csv": 2, "parquet": 3}
RESAMPLED = ("concrete", "diamonds")
CHECKED_ROWS = 1000
# The peer fills a gap with the mean, and fitline by regression, so their errors differ a little.
SAME_ERROR = 0.02


def _frame(x: np.ndarray, y: np.ndarray) -> pl.DataFrame:
    names = [f"x{j + 1}" for j in range(x.shape[1])]
    return pl.DataFrame(x.round(5), names, orient="row", nan_to_null=True).with_columns(
        y=y.round(5)
    )


def skewed(rng: np.random.Generator, rows: int) -> pl.DataFrame:
    x = rng.lognormal(size=(rows * 3 // 5, 33))
    return _frame(x, x.sum(axis=1) + 0.1 * rng.normal(size=len(x)))


def correlated(rng: np.random.Generator, rows: int) -> pl.DataFrame:
    x = rng.normal(size=(rows, 1)) + 0.005 * rng.normal(size=(rows, 20))
    return _frame(x, x.sum(axis=1) + rng.normal(size=rows))


def nearly_exact(rng: np.random.Generator, rows: int) -> pl.DataFrame:
    x = rng.normal(size=(rows, 20))
    return _frame(x, x.sum(axis=1))


def with_gaps(rng: np.random.Generator, rows: int) -> pl.DataFrame:
    x = rng.normal(size=(rows, 20))
    y = x.sum(axis=1) + rng.normal(size=rows)
    return _frame(np.where(rng.random(x.shape) < 0.1, np.nan, x), y)


def sorted_by_target(rng: np.random.Generator, rows: int) -> pl.DataFrame:
    return Table(rows, 20).draw(rows, int(rng.integers(100))).sort("y")


def _makers(run: Run) -> dict[str, Callable[[np.random.Generator, int], pl.DataFrame]]:
    synthetic = (skewed, correlated, nearly_exact, with_gaps, sorted_by_target)
    makers = {make.__name__.replace("_", " "): make for make in synthetic}
    for name in RESAMPLED if run.reference_data else ():
        table = pl.read_csv(run.reference_data / "suite" / f"{name}.csv", infer_schema_length=None)
        makers[f"{name} resampled"] = partial(_resampled, table)
    return makers


def _resampled(table: pl.DataFrame, rng: np.random.Generator, rows: int) -> pl.DataFrame:
    return table[rng.integers(len(table), size=rows)]


def _peer(frame: pd.DataFrame) -> scripts.Predictor:
    """Least squares after the least encoding that the table needs."""
    model = scripts.least_squares()
    if frame.isna().any(axis=None):
        model = make_pipeline(SimpleImputer(add_indicator=True), model)
    texts = frame.select_dtypes(exclude="number")
    levels = {name: pd.CategoricalDtype(sorted(texts[name].unique())) for name in texts}

    def encode(rows: pd.DataFrame) -> np.ndarray:
        if levels:
            rows = pd.get_dummies(rows.astype(levels), drop_first=True, dtype=float)
        return rows.to_numpy(float)

    return scripts.trained(frame, partial(scripts.cross_validated, model), encode)


def _race(run: Run, server: servers.Server, kind: str, frame: pl.DataFrame, form: str) -> Row:
    file = run.scratch / f"{kind}.{form}"
    getattr(frame, f"write_{form}")(file)
    x, y = frame[:CHECKED_ROWS].drop("y"), frame["y"][:CHECKED_ROWS].to_numpy()
    read, errors = scripts.reader(file), []

    def verify(predictions) -> None:
        errors.append(np.mean((np.asarray(predictions) - y) ** 2))
        assert abs(errors[-1] / errors[0] - 1) < SAME_ERROR, errors

    peer = run.time(lambda: _peer(read()), lambda model: verify(model(x.to_pandas())))
    ours = run.time(
        partial(server.call, "/train", file),
        lambda _: verify(server.json("/predict", records(x))["predictions"]),
    )
    file.unlink()
    work = f"`/train`, {kind}, {len(frame):,} x {frame.width - 1}, {form}"
    return Row(work, ours, "ms", {"pandas + Ridge": peer}, TARGETS[form])


def kinds(run: Run) -> Iterator[Row]:
    with servers.fitline(run.scratch) as server:
        for kind, make in _makers(run).items():
            frame = make(np.random.default_rng(0), run.size(1_000_000))
            for form in TARGETS:
                yield _race(run, server, kind, frame, form)


def library(run: Run) -> Iterator[Row]:
    table = Table(10_000, 10)
    frame = table.draw(table.rows, seed=0)
    x, y = frame.drop("y").to_numpy(order="c"), frame["y"].to_numpy()
    ours, peer = fitline.fit(x, y), make_pipeline(StandardScaler(), LinearRegression()).fit(x, y)
    for rows, calls, target in (1, 1000, 10), (run.size(1_000_000), 1, 1):
        new = table.unseen(rows).drop("y").to_numpy(order="c")
        check(ours.predict(new).predictions, peer.predict(new))

        def microseconds(model, new=new, calls=calls) -> float:
            return 1000 * run.time(lambda: [model.predict(new) for _ in range(calls)], len) / calls

        against = {"scikit-learn pipeline": microseconds(peer)}
        yield Row(f"`Model.predict`, {rows:,} x 10", microseconds(ours), "µs", against, target)
