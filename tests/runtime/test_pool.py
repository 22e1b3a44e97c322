"""Heavy work is done by other processes, which these tests freeze and kill."""

import gzip
import json
from contextlib import ExitStack

import pytest
import uvloop

from fitline.api.service import Service
from fitline.runtime.pipe import WorkerBug
from fitline.settings import Settings
from tests.api.rigs import (
    MIB,
    Wire,
    are_gone,
    frozen,
    head,
    line,
    logged,
    post,
    problem,
    slope,
    task_workers,
    until,
)
from tests.servers import Api, running


@pytest.fixture(scope="module")
def server(tmp_path_factory, scratch):
    store, env = tmp_path_factory.mktemp("store"), {"TMPDIR": str(scratch)}
    with running(store, env, max_trainings=1, max_queue=1) as service:
        yield service


@pytest.fixture
def api(server, scratch):
    """With a live model, a worker of each kind, and no temporary file at the end."""
    api = Api(server.http)
    api.train(line(2))
    api.get("/summary")
    yield api
    until(lambda: not any(scratch.iterdir()))


def keeps_serving(api):
    for _ in range(20):
        assert slope(api)[1] == 2
        assert api.http.get("/healthz").status_code == 200


@pytest.mark.parametrize(
    ("target", "body", "status"),
    [
        ("/train?model=other", line(3, rows=400_000), 201),
        ("/predict", line(3, rows=400_000), 200),
        ("/predict", json.dumps({"X": [1.5] * 400_000}).encode(), 200),
        ("/predict", gzip.compress(line(3, rows=400_000)), 200),
    ],
    ids=["training", "csv", "json", "gzip"],
)
def test_small_requests_overtake_a_large_one(server, api, target, body, status):
    with ExitStack() as stack:
        with frozen(task_workers(server)):
            large = stack.enter_context(Wire(server, post(target, body)))
            keeps_serving(api)
            assert not large.answered()
        reply = large.reply()
    assert reply.status_code == status
    assert status == 201 or len(reply.json()["predictions"]) == 400_000


def test_a_small_file_overtakes_as_many_large_ones_as_can_run(server, api, scratch):
    large = line(3, rows=400_000)
    for worker in (workers := task_workers(server)):
        worker.kill()
    until(lambda: not any(worker.is_running() for worker in workers))
    with ExitStack() as stack:
        wires = [stack.enter_context(Wire(server, post("/predict", large))) for _ in range(2)]
        assert [wire.reply().status_code for wire in wires] == [200, 200]
        until(lambda: not any(scratch.iterdir()))
        with frozen(task_workers(server)) as workers:
            assert len(workers) == 2
            for wire in wires:
                wire.sendall(post("/predict", large))
            until(lambda: [f.stat().st_size for f in scratch.glob("*/body")] == [len(large)] * 2)
            keeps_serving(api)
            assert api.predict(b"x\n1\n")["predictions"] == [pytest.approx(2)]
            assert not any(wire.answered() for wire in wires)
        assert [wire.reply().status_code for wire in wires] == [200, 200]


def test_a_bug_in_a_task_is_traced_without_its_message(tmp_path):
    async def run():
        pool = Service(Settings(store=str(tmp_path))).trainers
        try:
            await pool.run(getattr, "private")
        finally:
            await pool.close()

    with pytest.raises(WorkerBug) as bug:
        uvloop.run(run())
    assert bug.value.args[0][-1] == "AttributeError"
    assert "private" not in str(bug.value)


def test_trainings_past_the_queue_get_503_before_their_body_is_read(server, api):
    with ExitStack() as stack:
        with frozen(task_workers(server)):
            request = post("/train?model=other", line(3))
            admitted = [stack.enter_context(Wire(server, request)) for _ in range(2)]
            keeps_serving(api)
            refused = stack.enter_context(Wire(server, head("POST", "/train", content_length=99)))
            assert problem(reply := refused.reply()) == (503, "busy")
            assert int(reply.headers["retry-after"]) > 0
        assert [each.reply().status_code for each in admitted] == [201, 201]
    api.train(line(3), model="other")


def test_a_client_that_leaves_gives_back_its_place_and_its_files(server, api, scratch):
    for number, path in enumerate(["/train", "/predict"] * 4):
        start = head("POST", path, content_length=9 * MIB, x_request_id=f"left-{number}")
        with Wire(server, start + line(3, rows=MIB // 2)):
            until(lambda: any(scratch.iterdir()))
        entry = logged(server, f"left-{number}")
        assert (entry["status"], entry["level"]) == (499, "info")
        assert not any(scratch.iterdir())
    with Wire(server, post("/predict", line(3, rows=MIB))) as impatient:
        impatient.recv(1)
    api.train(line(3), model="other")


def test_a_killed_worker_fails_its_own_request_alone(server, api):
    with ExitStack() as stack:
        with frozen(task_workers(server)) as workers:
            doomed = stack.enter_context(Wire(server, post("/train", line(3))))
            keeps_serving(api)
            queued = stack.enter_context(Wire(server, post("/train?model=other", line(4))))
            for worker in workers:
                worker.kill()
        assert problem(reply := doomed.reply()) == (503, "worker_died")
        assert "retry-after" in reply.headers
        assert queued.reply().status_code == 201
    keeps_serving(api)
    assert are_gone(workers)
    assert api.get("/summary")["rows"] == 10  # its worker was killed while idle
