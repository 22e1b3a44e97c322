"""What an awkward request costs everyone else: time on the event loop, latency and memory."""

import http.client
import io
import json
import socket
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa

from benchmarks import servers
from benchmarks.report import Row
from benchmarks.run import Run, check, once

LIMIT = {"the limit": 25.0}  # milliseconds
QUEUE = 34  # requests that fill the heavy workers and their queue
SMALL = b'{"model": "line", "X": [[3]]}'


def as_json(value: object) -> bytes:
    return json.dumps(value).encode()


def train(run: Run, server: servers.Server, query: str, columns: dict) -> dict:
    file = run.scratch / "table.parquet"
    pl.DataFrame(columns).write_parquet(file)
    return server.json(f"/train?{query}", file)


def normal(rows: int, features: int) -> dict:
    x = np.random.default_rng(0).normal(size=(features + 1, rows))
    return {f"x{j}": x[j] for j in range(features)} | {"y": x.sum(axis=0)}


def loop_milliseconds(server: servers.Server) -> float:
    """The CPU time of the serving process's main thread so far."""
    pid = server.process.pid
    return int(Path(f"/proc/{pid}/task/{pid}/schedstat").read_text().split()[0]) / 1e6


def latencies_beside(server: servers.Server, work: Callable[[], object]) -> np.ndarray:
    """Milliseconds of one-row predictions, one due every 5 ms. Each counts from when it was due,
    so that a stall counts against every prediction that it would have held up."""
    times = []
    connection = http.client.HTTPConnection(servers.HOST, server.port, timeout=60)
    with ThreadPoolExecutor(1) as thread, closing(connection):
        working, due = thread.submit(work), time.perf_counter()
        while not working.done() or len(times) < 100:
            time.sleep(max(due - time.perf_counter(), 0))
            connection.request("POST", "/predict", SMALL)
            check(json.load(connection.getresponse())["predictions"], [6])
            times.append((time.perf_counter() - due) * 1000)
            due += 0.005
        working.result()
    return np.array(times)


def awkward_requests(run: Run, server: servers.Server) -> Iterator[tuple[str, str, bytes | None]]:
    wide, some, many = run.size(1990), run.size(500), run.size(1_000_000)
    train(run, server, "model=wide&folds=2", normal(2 * wide, wide))
    train(run, server, "model=some&folds=2", normal(2 * some, some))
    strings = [f"s{n}" for n in range(many)] + ["a", "b"] * 1000
    columns = normal(len(strings), 1) | {"c": strings}
    train(run, server, "model=pooled&max_levels=20&features=x0&features=c", columns)
    half_null = np.where(np.random.default_rng(0).random((20, some)) < 0.5, None, 0.5).tolist()
    unseen = {"c": [f"{n:x}z" for n in range(run.size(90_000))], "x0": [0] * run.size(90_000)}
    yield f"the first use of {wide:,} terms", "/predict?model=wide", as_json([[0] * wide])
    yield (
        f"a row with {wide - 1:,} nulls",
        "/predict?model=wide",
        as_json([[0] + [None] * (wide - 1)]),
    )
    yield f"the JSON export of {wide:,} terms", "/export?model=wide", None
    yield f"20 half-null rows of {some}", "/predict?model=some", as_json(half_null)
    yield "the first interval", "/predict?interval=0.9", SMALL
    row = as_json([{"x0": 0, "c": "a"}])
    yield f"the first use of {many:,} pooled levels", "/predict?model=pooled", row
    yield "their second use", "/predict?model=pooled", row
    body = json.dumps({"data": unseen}, separators=(",", ":")).encode()
    yield f"{len(unseen['c']):,} unseen levels", "/predict?model=pooled", body


def line(run: Run, server: servers.Server) -> None:
    train(run, server, "model=line", {"x": list(range(20)), "y": list(range(0, 40, 2))})
    server.call("/predict", SMALL)


def loop(run: Run) -> Iterator[Row]:
    """Each request alone, so that all of the loop's time is its own."""
    with servers.fitline(run.scratch) as server:
        line(run, server)
        for name, path, body in awkward_requests(run, server):
            before = loop_milliseconds(server)
            server.call(path, body)
            yield Row(f"event loop's time for {name}", loop_milliseconds(server) - before, "ms")


def neighbours(run: Run) -> Iterator[Row]:
    with servers.fitline(run.scratch) as server:
        line(run, server)
        for name, path, body in awkward_requests(run, server):
            times = latencies_beside(server, partial(server.call, path, body))
            yield Row(f"p99 beside {name}", np.percentile(times, 99), "ms", LIMIT, 1)
        large = run.scratch / "large.csv"
        large.write_bytes(b"x\n" + b"1.25\n" * run.size(4_000_000))
        crowd = partial(at_once, QUEUE, partial(server.call, "/predict?model=line", large))
        times = latencies_beside(server, crowd)
        yield Row(f"p99 beside {QUEUE} large predictions", np.percentile(times, 99), "ms", LIMIT, 1)
        times = latencies_beside(server, partial(abandon_curves, server))
        yield Row(f"p99 beside {QUEUE} abandoned curves", np.percentile(times, 99), "ms", LIMIT, 1)


def at_once(count: int, call: Callable[[], bytes]) -> None:
    with ThreadPoolExecutor(count) as threads:
        list(threads.map(lambda _: len(call()), range(count)))


def send_to_many(server: servers.Server, count: int, data: bytes, stack: ExitStack) -> None:
    for _ in range(count):
        connection = stack.enter_context(socket.create_connection((servers.HOST, server.port), 1))
        with suppress(OSError):  # a refusal may come before the end
            connection.sendall(data)
    time.sleep(1)


def abandon_curves(server: servers.Server) -> None:
    request = b"GET /cost-curve?model=line&iterations=1000000&learning_rate=1e-9 HTTP/1.1\r\n\r\n"
    with ExitStack() as stack:
        send_to_many(server, QUEUE, request, stack)
    time.sleep(2)


def memory(run: Run) -> Iterator[Row]:
    floods = {
        "an unfinished head of short headers": b"GET / HTTP/1.1\r\n" + b"a: b\r\n" * 140_000,
        "pipelined requests, unread": b"GET /web/plotly.min.js HTTP/1.1\r\n\r\n" * 7000,
    }
    for name, data in floods.items():
        with servers.fitline(run.scratch, "--api-key", "key") as server, ExitStack() as stack:
            before = server.megabytes("VmRSS")
            send_to_many(server, 20, data, stack)
            yield Row(f"a connection with {name}", (server.megabytes("VmRSS") - before) / 20, "MB")
    rows = run.size(4_000_000)
    tensor = {"name": "x", "shape": [rows], "datatype": "FP64", "data": [1.5] * rows}
    file = run.scratch / "tensor.json"
    file.write_bytes(as_json({"inputs": [tensor]}))
    with servers.fitline(run.scratch) as server:
        line(run, server)
        at_once(30, partial(server.call, "/v2/models/line/infer", file))
        status = Path(f"/proc/{server.process.pid}/status").read_text()
        peak = int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6
        size = file.stat().st_size / 1e6
        yield Row(f"the serving process's peak under 30 tensors of {size:.0f} MB", peak, "MB")


def growth(run: Run) -> Iterator[Row]:
    with servers.fitline(run.scratch) as server:
        columns = normal(5000, 5)
        train(run, server, "model=auto&degree=auto", columns)
        size = (run.scratch / "store" / "auto" / "1.joblib").stat().st_size / 1e3
        yield Row("the file of `degree=auto` on 5,000 x 5", size, "kB")
        row = as_json([dict.fromkeys(columns, 0.5)])
        yield Row(
            "its update by one row", once(partial(server.call, "/update?model=auto", row))[1], "ms"
        )
        lasso = partial(train, run, server, "degree=auto&method=lasso", columns)
        yield Row("the same search with lasso", once(lasso)[1], "ms")
    for name, content in large_tables(run):
        file = run.scratch / "table"
        file.write_bytes(content)
        with servers.fitline(run.scratch) as server:
            assert server.json("/train", file)["rows"]["used"]
            yield Row(f"peak memory to train on {name}", server.megabytes("VmHWM"), "MB")


def large_tables(run: Run) -> Iterator[tuple[str, bytes]]:
    rows, chance = run.size(1_000_000), np.random.default_rng(0)
    levels = {f"c{count}": chance.integers(count, size=rows) for count in (1500, 400)}
    frame = pl.DataFrame(levels).select(pl.all().cast(str) + "k")
    frame = frame.with_columns(y=chance.normal(size=rows))
    yield f"{rows:,} rows of 1,500 and 400 levels", frame.write_csv().encode()
    batch = pa.record_batch({name: chance.integers(9, size=20 * rows) / 2 for name in "xy"})
    options, sink = pa.ipc.IpcWriteOptions(compression="zstd"), io.BytesIO()
    with pa.ipc.new_stream(sink, batch.schema, options=options) as writer:
        writer.write_batch(batch)
    yield f"one zstd Arrow batch of {20 * rows:,} rows", sink.getvalue()
    x = chance.integers(10, 99, size=(6 * rows, 4))
    document = as_json({"X": x[:, 1:].tolist(), "y": x[:, 0].tolist()}).replace(b", ", b",")
    yield f"{len(document) / 1e6:.0f} MB of JSON", document
