"""Everything that has no peer, on a small table and a large one, to show what is out of line."""

import json
import subprocess
from collections.abc import Iterator
from functools import partial

import pandas as pd

from benchmarks import servers
from benchmarks.peers.scripts import least_squares
from benchmarks.report import Row
from benchmarks.run import Run, check
from benchmarks.scale import verify
from benchmarks.tables import Table
from fitline import Client

ROUTES = [  # method, path, and what a right reply must contain
    ("GET", "/evaluate", b'"cross_validation"'),
    ("GET", "/summary", b'"std_error"'),
    ("GET", "/cost-curve", b'"replay"'),
    ("GET", "/cost-surface", b'"cost"'),
    ("GET", "/degree-curve", b'"cv_mse"'),
    ("GET", "/penalty-curve", b'"chosen"'),
    ("GET", "/learning-curve", b'"test_mse"'),
    ("GET", "/models/default", b'"coefficients"'),
    ("GET", "/models/default/versions", b'"version"'),
    ("GET", "/export?format=json", b'"x1"'),
    ("GET", "/export?format=sql", b'"x1"'),
    ("GET", "/export?format=onnx", b"x1"),
    ("POST", "/evaluate", b'"mae"'),
    ("POST", "/residuals", b'"leverage"'),
    ("POST", "/predict?explain=true", b'"contributions"'),
    ("POST", "/update?activate=false", b'"coefficients"'),
]


def sizes(run: Run) -> list[Table]:
    return [Table(1000, 10), Table(run.size(1_000_000), 20)]


def contains(expected: bytes, reply: bytes) -> None:
    assert expected in reply, f"{expected!r} is not in {reply[:500]!r}"


def routes(run: Run) -> Iterator[Row]:
    with servers.fitline(run.scratch) as server:
        for table in sizes(run):
            verify(table, server.json("/train", table.file()))
            for method, path, expected in ROUTES:
                call = partial(server.call, path, table.file() if method == "POST" else None)
                ms = run.time(call, partial(contains, expected))
                yield Row(f"`{method} {path}`, {table}", ms, "ms")
        for path, expected in ("/healthz", b"{"), ("/metrics", b"# TYPE"), ("/", b"<html"):
            ms = run.time(partial(server.call, path), partial(contains, expected))
            yield Row(f"`GET {path}`", ms, "ms")


def clients(run: Run) -> Iterator[Row]:
    with servers.fitline(run.scratch) as server:
        for table in sizes(run):
            yield from client_rows(run, server, table)


def client_rows(run: Run, server: servers.Server, table: Table) -> Iterator[Row]:
    client, file = Client(server.url), table.file()
    frame = pd.read_csv(file)
    x = frame.drop(columns="y")
    expected = least_squares().fit(x, frame["y"]).predict(x)

    def shell(*words):
        command = [servers.FITLINE, *words, "--url", server.url, "--json"]
        return subprocess.check_output(command, env=servers.ENVIRONMENT, timeout=300)

    def trained(reply) -> None:
        verify(table, reply.model_dump())

    def predicted(reply) -> None:
        check(reply.predictions, expected)

    for work, call, accept in [
        ("`Client.train` on a path", partial(client.train, file, target="y"), trained),
        ("`Client.train` on a frame", partial(client.train, frame, target="y"), trained),
        ("`Client.predict` on a frame", partial(client.predict, x), predicted),
        (
            "`fitline train`",
            partial(shell, "train", file, "--target", "y"),
            lambda output: verify(table, json.loads(output)),
        ),
        (
            "`fitline predict`",
            partial(shell, "predict", file),
            lambda output: check(json.loads(output)["predictions"], expected),
        ),
        ("`fitline summary`", partial(shell, "summary"), partial(contains, b'"std_error"')),
    ]:
        yield Row(f"{work}, {table}", run.time(call, accept), "ms")
