"""Prediction over HTTP: each server on one core, and wrk on another."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack
from functools import cache, partial
from statistics import median

import joblib
import numpy as np
import orjson
import polars as pl
from sklearn.linear_model import LinearRegression

from benchmarks import servers
from benchmarks.peers import models
from benchmarks.report import Row
from benchmarks.run import Run, check, once
from benchmarks.tables import Table

PLAIN, CITIES = Table(10_000, 10), Table(10_000, 10, levels=20)
MODELS = {  # name: table, fitline's options, the same model in scikit-learn
    "linear": (PLAIN, "", LinearRegression),
    "cities": (CITIES, "", models.with_city),
    "cubic": (PLAIN, "&degree=3", models.cubic),
    "thin": (Table(1000, 10), "&degree=3", models.cubic),  # so that every row needs its leverage
    "intervals": (PLAIN, "", models.WithIntervals),
}
ONNX, SKLEARN, MLSERVER = "FastAPI + onnxruntime", "FastAPI + scikit-learn", "MLServer"
# "No slower", allowing for the noise between two timings of the same thing.
UNCHANGED = 0.9
TEXTBOOK_INTERVAL = "interval=0.95&interval_method=least_squares"  # the one that the peers give


def matrix(rows: pl.DataFrame) -> bytes:
    return orjson.dumps({"X": rows.rows()})


def record(rows: pl.DataFrame) -> bytes:
    return orjson.dumps({"data": rows.row(0, named=True)})


def records(rows: pl.DataFrame) -> bytes:
    return orjson.dumps({"data": rows.to_dicts()})


def tensors(rows: pl.DataFrame) -> bytes:
    """One tensor, which is MLServer's fastest form; with text, it needs one for each column."""
    if "city" not in rows:
        data = rows.to_numpy().ravel().tolist()
        tensor = {"name": "X", "shape": rows.shape, "datatype": "FP64", "data": data}
        return orjson.dumps({"inputs": [tensor]})
    text = {"datatype": "BYTES", "parameters": {"content_type": "str"}}
    inputs = [
        {"name": column.name, "shape": [len(column), 1], "data": column.to_list()}
        | (text if column.dtype == pl.String else {"datatype": "FP64"})
        for column in rows
    ]
    return orjson.dumps({"inputs": inputs, "parameters": {"content_type": "pd"}})


def numbers(reply: dict) -> np.ndarray:
    """Any server's answer, row by row: the prediction, then the interval's ends if it has any."""
    if "outputs" in reply:
        return np.ravel(reply["outputs"][0]["data"])
    columns = [reply[key] for key in ("predictions", "lower", "upper") if reply.get(key)]
    return np.column_stack(columns).ravel()


def publish(run: Run, *names: str) -> Callable[[str, int], tuple[pl.DataFrame, np.ndarray]]:
    """Store these models for every server. The result gives rows to post, and their answers."""

    def inputs(rows: pl.DataFrame):
        return rows.to_pandas() if "city" in rows else rows.to_numpy()

    fitted = {}
    with servers.fitline(run.scratch) as server:
        for name in names:
            table, options, model = MODELS[name]
            server.call(f"/train?model={name}{options}", table.file())
            frame = pl.read_csv(table.file())
            fitted[name] = model().fit(inputs(frame.drop("y")), frame["y"].to_numpy())
            joblib.dump(fitted[name], run.scratch / f"{name}.joblib")

    def question(name: str, count: int) -> tuple[pl.DataFrame, np.ndarray]:
        rows = MODELS[name][0].unseen(count).drop("y")
        return rows, fitted[name].predict(inputs(rows)).ravel()

    return question


def predict(run: Run) -> Iterator[Row]:
    question = publish(run, *MODELS)
    with (
        servers.fitline(run.scratch, pinned=True) as fitline,
        servers.fastapi(run.scratch) as fastapi,
        servers.mlserver(run.scratch) as mlserver,
    ):

        @cache
        def load(server, path, encode, model, count) -> tuple[float, float]:
            rows, expected = question(model, count)
            check(numbers(server.json(path, encode(rows))), expected)
            return run.load(server.url + path, encode(rows))

        for encode in matrix, record:
            work = f"`/predict`, 1 row as a {encode.__name__}"
            rate, p99 = load(fitline, "/predict?model=linear", encode, "linear", 1)
            peers = {
                ONNX: load(fastapi, f"/onnx/{encode.__name__}", encode, "linear", 1),
                MLSERVER: load(mlserver, "/v2/models/linear/infer", tensors, "linear", 1),
            }
            for name, target in (ONNX, 2.5), (MLSERVER, 7):
                yield Row(work, rate, "requests/s", {name: peers[name][0]}, target)
            yield Row(f"{work}, p99", p99, "ms", {name: peers[name][1] for name in peers}, 1)

        for work, model, path, encode, target in [
            ("matrix", "linear", "/predict?model=linear", matrix, 3),
            ("records with a category", "cities", "/predict?model=cities", records, 2),
            ("degree 3", "cubic", "/predict?model=cubic", matrix, 2),
            ("degree 3 from 1,000 rows", "thin", "/predict?model=thin", matrix, 2),
            (
                "with intervals",
                "intervals",
                f"/predict?model=intervals&{TEXTBOOK_INTERVAL}",
                matrix,
                2,
            ),
            ("through `/v2`", "linear", "/v2/models/linear/infer", tensors, 2),
        ]:
            plain = records if encode is records else matrix
            peers = {
                MLSERVER: load(mlserver, f"/v2/models/{model}/infer", tensors, model, 1000)[0],
                SKLEARN: load(fastapi, f"/{plain.__name__}/{model}", plain, model, 1000)[0],
            }
            rate, _ = load(fitline, path, encode, model, 1000)
            yield Row(f"`/predict`, 1,000 x 10, {work}", rate, "requests/s", peers, target)


def cold(
    run: Run, launch: Callable[[], AbstractContextManager], path: str, body: bytes, expected
) -> tuple[float, float, float]:
    """Milliseconds from launch to a first answer; then the rate and megabytes under load."""
    starts = []
    for later in reversed(range(1 if run.quick else 3)):
        with ExitStack() as stack:
            server, launching = once(lambda stack=stack: stack.enter_context(launch()))
            reply, answering = once(partial(server.json, path, body))
            check(numbers(reply), expected)
            starts.append(launching + answering)
            if not later:
                rate, _ = run.load(server.url + path, body)
                megabytes = server.megabytes("VmRSS")
    return median(starts), rate, megabytes


def cold_fitline(run: Run, model: str, rows: pl.DataFrame, expected) -> tuple[float, float, float]:
    launch = partial(servers.fitline, run.scratch, pinned=True)
    return cold(run, launch, f"/predict?model={model}", matrix(rows), expected)


def start(run: Run) -> Iterator[Row]:
    rows, expected = publish(run, "linear")("linear", 1)
    ms, _, megabytes = cold_fitline(run, "linear", rows, expected)
    launch = partial(servers.mlserver, run.scratch)
    peer = cold(run, launch, "/v2/models/linear/infer", tensors(rows), expected)
    yield Row("start to first prediction", ms, "ms", {MLSERVER: peer[0]}, 2)
    yield Row("resident memory while serving", megabytes, "MB", {MLSERVER: peer[2]}, 2)


def many_models(run: Run) -> Iterator[Row]:
    rows, expected = publish(run, "linear")("linear", 1)
    alone = cold_fitline(run, "linear", rows, expected)
    store, count = run.scratch / "store", run.size(10_000)
    for number in range(1, count):
        shutil.copytree(store / "linear", store / f"copy{number}")
    ms, rate, _ = cold_fitline(run, f"copy{count - 1}", rows, expected)
    work = f"with {count:,} stored models"
    yield Row(f"start {work}", ms, "ms", {"one model": alone[0]}, UNCHANGED)
    yield Row(f"`/predict` {work}", rate, "requests/s", {"one model": alone[1]}, UNCHANGED)
    with servers.fitline(run.scratch) as server:
        listing = run.time(partial(server.json, "/models"), lambda reply: reply["models"][0])
    yield Row(f"`/models` {work}", listing, "ms")
