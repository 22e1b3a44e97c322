"""What a large training costs: time, memory, and the latency of predictions beside it."""

import json
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from benchmarks import servers
from benchmarks.report import Row
from benchmarks.run import Run, check
from benchmarks.serving import matrix, numbers, publish
from benchmarks.tables import Table

PREDICTIONS_A_SECOND = 200


def verify(table: Table, reply: dict) -> None:
    """Every row was used, and the slopes that made the table came back to 5 standard errors."""
    assert reply["rows"]["used"] == table.rows
    error = np.array(list(reply["coefficients"].values())) - np.cos(np.arange(table.features))
    assert np.abs(error).max() < 5 / np.sqrt(table.rows), error


def peak_memory(server: servers.Server, train: Callable[[], dict]) -> tuple[dict, float]:
    """The training's reply, and the most megabytes that the server held meanwhile."""
    with ThreadPoolExecutor(1) as trainer:
        training, peak = trainer.submit(train), 0.0
        while not training.done():
            peak = max(peak, server.megabytes("RssAnon", "RssShmem"))
            time.sleep(0.01)
        return training.result(), peak


def busy(run: Run) -> Iterator[Row]:
    table = Table(run.size(1_000_000), 20)
    file, (rows, expected) = table.file(), publish(run, "linear")("linear", 1)
    with servers.fitline(run.scratch) as server, ThreadPoolExecutor(1) as trainer:
        predict = partial(server.json, "/predict?model=linear", matrix(rows))
        check(numbers(predict()), expected)
        start, latencies = time.perf_counter(), []

        def keep_training() -> None:
            while time.perf_counter() < start + 2 * run.seconds:
                verify(table, server.json("/train", file))

        training = trainer.submit(keep_training)
        while not training.done():
            # Counted from when it was due, so that a stall also charges the requests behind it.
            due = start + len(latencies) / PREDICTIONS_A_SECOND
            time.sleep(max(0, due - time.perf_counter()))
            predict()
            latencies.append((time.perf_counter() - due) * 1000)
        training.result()
    work = f"p99 of {PREDICTIONS_A_SECOND} predictions a second while {table} trains"
    yield Row(work, np.percentile(latencies, 99), "ms", {"budget": 25}, 1)


def scale(run: Run) -> Iterator[Row]:
    tables = [Table(run.size(rows), 20) for rows in (100_000, 1_000_000, 10_000_000)]
    root = tables[0].file().parent
    with servers.fitline(run.scratch, "--data-root", root) as server:
        budget = {}
        for table in tables:
            train = partial(server.json, "/train", table.file())
            ms = run.time(train, partial(verify, table))
            yield Row(f"`/train`, {table}, csv", ms, "ms", budget, 1 if budget else None)
            budget = {f"11 times {table.rows:,} rows": 11 * ms}

        source = json.dumps({"source": table.file("parquet").name}).encode()
        ms = run.time(partial(server.json, "/train", source), partial(verify, table))
        yield Row(f"`/train`, {table}, parquet as a `source`", ms, "ms")

        # Sampling takes time too, so memory has a run of its own. File cache is reclaimable.
        # It follows other kinds of table, since what a worker keeps from those counts as well.
        server.call("/train", tables[1].file("parquet"))
        server.call("/train", Table(tables[1].rows, 10, levels=500).file())
        reply, peak = peak_memory(server, train)
        verify(table, reply)
    yield Row(f"peak memory of all processes, {table}, csv", peak, "MB", {"budget": 600}, 1)
