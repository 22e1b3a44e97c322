"""Which work stays on the event loop, which waits for which, and which is dropped."""

import json
from contextlib import ExitStack

import numpy as np
import pandas as pd
import psutil
import pytest

from tests.api.rigs import (
    MIB,
    Wire,
    are_gone,
    frozen,
    head,
    line,
    logged,
    post,
    task_workers,
    until,
)
from tests.servers import Api, running

WIDTH = 400
QUEUE = 2


@pytest.fixture(scope="module")
def server(tmp_path_factory, scratch):
    store, env = tmp_path_factory.mktemp("store"), {"TMPDIR": str(scratch)}
    with running(store, env, max_queue=QUEUE, max_descent_work=10**14) as service:
        numbers = np.random.default_rng(0).normal(size=(2 * WIDTH, WIDTH + 1)).round(3)
        Api(service.http, "wide").train(pd.DataFrame(numbers).add_prefix("x"), target="x0")
        Api(service.http, "levels").train({"c": ["a", "b"] * 5, "y": [1, 2] * 5})
        Api(service.http).train(line(2))
        yield service


@pytest.fixture
def workers(server, scratch):
    """One worker of each kind, started afresh."""
    for worker in (old := task_workers(server)):
        worker.kill()
    until(lambda: not any(worker.is_running() for worker in old))
    found = {}
    for kind, path in [("light", "/summary"), ("heavy", "/degree-curve")]:
        Api(server.http).get(path)
        [found[kind]] = set(task_workers(server)) - set(found.values())
    yield found
    until(lambda: not any(scratch.iterdir()))


def predict(model, rows, query=""):
    return post(f"/predict?model={model}{query}", json.dumps({"data": rows}).encode())


def infer(model, datatype, shape, data):
    tensor = {"name": "c", "shape": shape, "datatype": datatype, "data": data}
    return post(f"/v2/models/{model}/infer", json.dumps({"inputs": [tensor]}).encode())


def half_missing(rows):
    missing = np.random.default_rng(0).random((rows, WIDTH)) < 0.5
    return np.where(missing, None, 0.5).tolist()


def test_only_quick_predictions_run_on_the_event_loop(server, workers):
    quick = [
        predict("wide", [[0.5] * WIDTH], "&interval=0.9&explain=true"),
        predict("wide", [[None] + [0.5] * (WIDTH - 1)]),
        predict("wide", [[0.5] * WIDTH] * 50),
        predict("levels", [{"c": "a"}] * 1000),
        infer("wide", "FP64", [50, WIDTH], [0.5] * 50 * WIDTH),
        infer("levels", "BYTES", [1000], ["a"] * 1000),
    ]
    slow = [
        predict("wide", [[0.5] + [None] * (WIDTH - 1)]),
        predict("wide", half_missing(20)),
        predict("levels", {"c": [f"new{n}" for n in range(50_000)]}),
        predict("default", [[1]] * 150_000),
        predict("default", [1] * 250_000),
        predict("default", [float("nan")] * 50_000),
        infer("levels", "FP64", [15_000], [n + 0.5 for n in range(15_000)]),
        infer("wide", "FP64", [1, WIDTH], [0.5] + [None] * (WIDTH - 1)),
        infer("levels", "BYTES", [15_000], [f"new{n}" for n in range(15_000)]),
    ]
    for request in quick + slow:
        with ExitStack() as stack:
            with frozen(task_workers(server)) as stopped:
                wire = stack.enter_context(Wire(server, request))
                if request in quick:
                    until(wire.answered)
                    assert task_workers(server) == stopped
                else:
                    for _ in range(20):  # the loop has been through the request long since
                        Api(server.http).predict([[1]])
                    assert not wire.answered(), slow.index(request)
            assert wire.reply().status_code == 200


def test_light_requests_are_served_while_the_heavy_queue_is_full(server, workers, scratch):
    api, endless = Api(server.http), "/cost-curve?iterations=1000000000&learning_rate=1e-12"
    with ExitStack() as stack:
        for _ in range(2 + QUEUE):
            stack.enter_context(Wire(server, head("GET", endless)))
        until(lambda: len(list(scratch.iterdir())) == 2 + QUEUE)
        assert api.predict(line(1, rows=MIB // 2), fails=503)["code"] == "busy"
        assert api.predict(b"x\n1\n")["predictions"] == [pytest.approx(2)]
        assert api.post("/evaluate", line(2))["mse"] == pytest.approx(0)
        assert api.get("/summary")["rows"] == 10
        assert api.http.get("/export?format=sql").status_code == 200
    until(lambda: are_gone([workers["heavy"]]))  # its client has left
    until(lambda: not any(scratch.iterdir()))
    assert api.get("/degree-curve")["chosen"] == 1


def test_abandoned_work_that_is_nearly_done_keeps_its_worker(server, workers):
    with frozen([workers["light"]]):
        with Wire(server, post("/predict", b"x\n1\n", x_request_id="impatient")):
            Api(server.http).predict([[1]])
        Api(server.http).predict([[1]])
    assert logged(server, "impatient")["status"] == 499
    assert not are_gone([workers["light"]])


def test_tensors_wait_on_disk(server, workers, scratch):
    request = infer("default", "FP64", [MIB // 2, 1], [0.5] * (MIB // 2))
    with ExitStack() as stack:
        with frozen([workers["heavy"]]):
            wire = stack.enter_context(Wire(server, request))
            until(
                lambda: [file for file in scratch.glob("*/body") if file.stat().st_size > 2 * MIB]
            )
        assert len(wire.reply().json()["outputs"][0]["data"]) == MIB // 2


def test_a_job_whose_client_left_before_its_202_stores_nothing(server):
    request = post("/train?model=left", line(3), prefer="respond-async", x_request_id="left")
    with frozen([psutil.Process(server.process.pid)]):
        Wire(server, request).close()
    logged(server, "left")
    Api(server.http, "later").train(line(1))
    states = [json.loads(path.read_bytes())["state"] for path in server.store.glob("_jobs/*")]
    assert states in ([], ["cancelled"])
    assert server.http.get("/models/left").status_code == 404


@pytest.mark.parametrize(
    ("accept", "predicted", "summarised"),
    [
        ("application/json;q=0.5, text/plain, text/csv", "text/csv", "text/plain"),
        ("text/plain;q=0, text/csv;q=0, */*", "application/json", "application/json"),
        ("TEXT/*", "text/csv", "text/plain"),
        ("*/*, text/csv, text/plain", "text/csv", "text/plain"),
        ("application/json, text/plain, */*", "application/json", "application/json"),
        ("image/png", "application/json", "application/json"),
    ],
)
def test_accept_is_read_alike_on_every_route(server, accept, predicted, summarised):
    headers = {"Accept": accept}
    replies = {
        server.http.post("/predict", json=[[1]], headers=headers): predicted,
        server.http.get("/summary", headers=headers): summarised,
    }
    for reply, media in replies.items():
        assert reply.headers["content-type"].startswith(media)
        assert reply.headers["vary"] == "Accept"
