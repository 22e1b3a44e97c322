"""Whole files: fitline over HTTP against a script that reads the same file in process."""

import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa

from benchmarks import servers
from benchmarks.peers import scripts
from benchmarks.report import Row
from benchmarks.run import Run, check
from benchmarks.serving import records
from benchmarks.tables import Table

# Searches over different grids choose different models, which must be about as good as each other.
SAME_ERROR = 0.03
RIDGE = {"pandas + Ridge": scripts.scikit_learn}


@dataclass(frozen=True)
class Race:
    work: str
    table: Table
    peers: dict[str, Callable[[pd.DataFrame], scripts.Predictor]]
    target: float
    query: str = ""
    form: str = "csv"
    searches: bool = False

    def row(self, run: Run, server: servers.Server) -> Row:
        file, unseen = self.table.file(self.form), self.table.unseen()
        x, y, read = unseen.drop("y"), unseen["y"].to_numpy(), scripts.reader(file)
        answers = []

        def verify(predictions) -> None:
            answers.append(np.asarray(predictions))
            if self.searches:
                errors = [np.mean((answer - y) ** 2) for answer in answers]
                assert np.ptp(errors) < SAME_ERROR, errors
            else:
                check(answers[-1], answers[0])

        peers = {
            name: run.time(lambda fit=fit: fit(read()), lambda model: verify(model(x.to_pandas())))
            for name, fit in self.peers.items()
        }
        ours = run.time(
            partial(server.call, f"/train?{self.query}", file),
            lambda _: verify(server.json("/predict", records(x))["predictions"]),
        )
        return Row(f"{self.work}, {self.table}, {self.form}", ours, "ms", peers, self.target)


def races(run: Run, *entries: Race) -> Iterator[Row]:
    with servers.fitline(run.scratch) as server:
        for race in entries:
            yield race.row(run, server)


def large(run: Run) -> Table:
    return Table(run.size(1_000_000), 20)


def train(run: Run) -> Iterator[Row]:
    return races(
        run,
        Race("`/train`", large(run), RIDGE, 2),
        Race("`/train`", large(run), RIDGE, 3, form="parquet"),
        Race("`/train`", Table(1000, 10), RIDGE, 1.2),
    )


def select(run: Run) -> Iterator[Row]:
    search, curve = partial(Race, searches=True), Table(large(run).rows, 1, curved=True)
    return races(
        run,
        search("automatic ridge", large(run), {"RidgeCV": scripts.ridge_cv}, 10, "method=ridge"),
        search("automatic lasso", large(run), {"LassoCV": scripts.lasso_cv}, 4, "method=lasso"),
        search(
            "automatic degree", curve, {"validation_curve": scripts.degree_curve}, 10, "degree=auto"
        ),
    )


def descent(run: Run) -> Iterator[Row]:
    # So small a rate stops short of the minimum: equal answers then mean equal steps.
    loop = {"numpy loop": partial(scripts.numpy_descent, rate=0.002, steps=1500)}
    query = "method=gradient_descent&learning_rate=0.002&iterations=1500&test_size=0"
    return races(run, Race("1,500 descent steps", large(run), loop, 20, query))


def wide(run: Run) -> Iterator[Row]:
    peers = {"scikit-learn": scripts.scikit_learn, "glum": scripts.glum}
    dense = Table(2000, 100) if run.quick else Table(20_000, 1000)
    tables = Table(large(run).rows, 10, levels=500), dense
    return races(run, *(Race("`/train`", table, peers, 2) for table in tables))


def as_csv(frame: pd.DataFrame) -> bytes:
    return frame.to_csv(index=False).encode()


def as_arrow(frame: pd.DataFrame) -> bytes:
    table, sink = pa.table(frame), io.BytesIO()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write(table)
    return sink.getvalue()


def bulk(run: Run) -> Iterator[Row]:
    table = large(run)
    frame = pd.read_csv(table.file())
    x, y = frame.drop(columns="y"), frame["y"]
    model = scripts.least_squares().fit(x, y)
    expected = model.predict(x)

    def script(read, write) -> bytes:
        return write(pd.DataFrame({"prediction": model.predict(read()[x.columns])}))

    def verify(parse, reply: bytes) -> None:
        check(parse(reply)["prediction"], expected)

    with servers.fitline(run.scratch) as server:
        server.call("/train", table.file())
        for form, accept, write, parse in [
            ("csv", "text/csv", as_csv, pl.read_csv),
            ("arrow", "application/vnd.apache.arrow.stream", as_arrow, pl.read_ipc_stream),
        ]:
            file, accepted = table.file(form), partial(verify, parse)
            ours = run.time(partial(server.call, "/predict", file, accept), accepted)
            peer = run.time(partial(script, scripts.reader(file), write), accepted)
            yield Row(f"`/predict`, {table}, {form}", ours, "ms", {"pandas + Ridge": peer}, 2)
