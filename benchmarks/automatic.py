"""What `method=auto` costs: training time, memory, and the rate of predictions."""

from collections.abc import Callable, Iterator
from functools import partial

import joblib
import numpy as np
import pandas as pd
import polars as pl
from lightgbm import LGBMRegressor

from benchmarks import servers
from benchmarks.peers import boosting, scripts
from benchmarks.report import Row
from benchmarks.run import Run
from benchmarks.scale import peak_memory
from benchmarks.serving import matrix, numbers, publish, records
from benchmarks.tables import Table

TRAIN = "/train?method=auto"
SCORED_ROWS = 20_000
GOOD_FIT = 1.3  # a mean squared error; the noise's is 1, and a straight line leaves about 3


def automatic(run: Run) -> Iterator[Row]:
    large, small = Table(run.size(1_000_000), 20, curved=True), Table(1000, 10, curved=True)
    with servers.fitline(run.scratch) as server:
        yield from _race(run, server, large, "pandas + LightGBM", boosting.lightgbm, 2)
        if not run.quick:  # EBM is slow on any table
            yield from _race(run, server, small, "pandas + EBM", boosting.ebm, 50)
        huge = Table(run.size(10_000_000), 20, curved=True)
        reply, peak = peak_memory(server, partial(server.json, TRAIN, huge.file()))
        assert reply["test"]["mse"] < GOOD_FIT, reply["test"]
    yield Row(
        f"peak memory of all processes, `method=auto`, {huge}", peak, "MB", {"budget": 600}, 1
    )
    yield from _serving(run)


def _race(
    run: Run,
    server: servers.Server,
    table: Table,
    peer: str,
    fit: Callable[[pd.DataFrame], scripts.Predictor],
    target: float,
) -> Iterator[Row]:
    """The peer reads the file and fits once, with no validation."""
    unseen, read = table.unseen(SCORED_ROWS), scripts.reader(table.file())
    x, y, errors = unseen.drop("y"), unseen["y"].to_numpy(), []

    def score(predictions) -> None:
        errors.append(100 * np.sqrt(np.mean((predictions - y) ** 2)))

    theirs = run.time(lambda: fit(read()), lambda predict: score(predict(x.to_pandas())))
    ours = run.time(
        partial(server.call, TRAIN, table.file()),
        lambda _: score(numbers(server.json("/predict", records(x)))),
    )
    work = f"`method=auto`, {table}, curved"
    yield Row(work, ours, "ms", {peer: theirs}, target)
    yield Row(f"{work}, RMSE", errors[1], "% of the noise", {peer: errors[0]}, 1)


def _serving(run: Run) -> Iterator[Row]:
    table = Table(10_000, 10, curved=True)
    publish(run, "linear")
    frame = pl.read_csv(table.file())
    trees = LGBMRegressor(verbose=-1, n_jobs=1).fit(frame.drop("y").to_numpy(), frame["y"])
    joblib.dump(trees.booster_, run.scratch / "trees.joblib")
    unseen = table.unseen()
    one, batch = matrix(unseen.drop("y")[:1]), matrix(unseen.drop("y"))
    with (
        servers.fitline(run.scratch, pinned=True) as fitline,
        servers.fastapi(run.scratch) as fastapi,
    ):
        fitline.call(f"{TRAIN}&model=auto", table.file())
        for server, path in (fitline, "/predict?model=auto"), (fastapi, "/matrix/trees"):
            error = np.mean((numbers(server.json(path, batch)) - unseen["y"].to_numpy()) ** 2)
            assert error < GOOD_FIT, (path, error)

        def rate(server: servers.Server, path: str, body: bytes) -> float:
            return run.load(server.url + path, body)[0]

        ours = partial(rate, fitline, "/predict?model=auto")
        plain = {"a plain model": rate(fitline, "/predict?model=linear", one)}
        yield Row("`/predict`, 1 row, automatic model", ours(one), "requests/s", plain, 0.7)
        peer = {"FastAPI + LightGBM": rate(fastapi, "/matrix/trees", batch)}
        yield Row("`/predict`, 1,000 x 10, automatic model", ours(batch), "requests/s", peer, 3)
