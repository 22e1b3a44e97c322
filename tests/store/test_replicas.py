"""Replicas on a bucket that goes away."""

import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import pytest

from tests.api.rigs import Wire, head, logged
from tests.buckets import eventually, relay, seaweed
from tests.servers import Api, running

LINE = {"x": [1, 2, 3, 4], "y": [2, 4, 6, 8]}
STEEPER = {"x": [1, 2, 3, 4], "y": [3, 6, 9, 12]}


@pytest.fixture(scope="module")
def network():
    with relay() as between:
        yield between


@pytest.fixture(scope="module")
def replicas(network):
    url = seaweed().new_url()
    with running(url, network.env) as one, running(url, seaweed().env) as other:
        yield one, other


@contextmanager
def cut(network):
    network.fault = lambda *_: True
    try:
        yield
    finally:
        network.fault = lambda *_: False


def test_replicas_predict_and_stay_ready_while_s3_is_stopped(replicas):
    apis = [Api(replica.http, "stopped") for replica in replicas]
    apis[0].train(LINE)
    for api in apis:
        api.predict({"x": 1})
    seaweed().process.send_signal(signal.SIGSTOP)
    try:
        assert apis[1].train(LINE, fails=503)["code"] == "store_unavailable"
        for api in apis:
            assert api.predict({"x": 2})["predictions"] == pytest.approx([4])
            assert api.predict(b"x\n2\n3\n")["predictions"] == pytest.approx([4, 6])
            form = {"data": {"model": "stopped"}, "files": {"file": b"x\n2\n"}}
            assert api.http.post("/predict", **form).status_code == 200
            assert api.post("/evaluate", b"x,y\n2,5\n")["mse"] == pytest.approx(1)
            assert api.http.get("/readyz").status_code == 200
    finally:
        seaweed().process.send_signal(signal.SIGCONT)
    assert apis[1].train(STEEPER)["version"] == 2
    eventually(lambda: apis[0].predict({"x": 1})["version"] == 2)


def test_what_needs_the_store_fails_clearly_in_an_outage(replicas, network):
    api = Api(replicas[0].http, "cut")
    api.train(LINE)
    with cut(network), ThreadPoolExecutor(5) as threads:
        job = {"json": {"data": LINE}, "headers": {"Prefer": "respond-async"}}
        calls = [
            threads.submit(api.http.post, "/predict?model=cut", json=[{"x": 1}]),
            threads.submit(api.http.post, "/train", **job),
            threads.submit(api.http.put, "/models/cut/live", json={"version": 1}),
            threads.submit(api.http.delete, "/models/cut"),
            threads.submit(api.http.get, "/models"),
        ]
        replies = [call.result() for call in calls]
    assert {(r.status_code, r.json()["code"]) for r in replies} == {(503, "store_unavailable")}
    assert api.predict({"x": 1})["version"] == 1


def test_an_idle_replica_fetches_a_new_version_before_it_is_asked(replicas, network):
    idle, busy = (Api(replica.http, "idle") for replica in replicas)
    busy.train(LINE)
    idle.predict({"x": 1})
    busy.train(STEEPER)

    def polled_after_fetching():
        paths = [path for _, path in network.requests if "/idle/" in path]
        return any(path.endswith("/2.joblib") for path in paths[:-1])

    eventually(polled_after_fetching)
    with cut(network):
        assert idle.predict({"x": 1})["version"] == 2


def test_the_old_version_serves_until_the_new_one_can_be_fetched(replicas, network):
    slow, other = (Api(replica.http, "slow") for replica in replicas)
    other.train(LINE)
    slow.predict({"x": 1})
    network.fault = lambda method, path, _: path.endswith("/slow/2.joblib")
    other.train(STEEPER)
    eventually(lambda: any(path.endswith("/slow/2.joblib") for _, path in network.requests))
    assert slow.predict({"x": 1})["version"] == 1
    network.fault = lambda *_: False
    eventually(lambda: slow.predict({"x": 1})["version"] == 2)


def test_a_job_is_followed_from_another_replica(replicas):
    one, other = (replica.http for replica in replicas)
    started = one.post("/train?model=job", json={"data": LINE}, headers={"Prefer": "respond-async"})
    result = eventually(lambda: other.get(started.headers["Location"]).json()["result"])
    assert result["coefficients"] == pytest.approx({"x": 2})


def test_a_job_that_ends_in_an_outage_waits_for_the_store(replicas, network):
    def refused():
        return [r for r in network.requests[start:] if r[0] == "GET" and "/_jobs/" in r[1]]

    def cut_once_it_has_started(method, path, _):
        if method == "PUT":
            network.fault = lambda *_: True
        return False

    one, other = (replica.http for replica in replicas)
    network.fault, start = cut_once_it_has_started, len(network.requests)
    job = one.post("/train?model=patient", json={"data": LINE}, headers={"Prefer": "respond-async"})
    eventually(lambda: len(refused()) > 20)
    network.fault = lambda *_: False
    assert eventually(lambda: other.get(job.headers["Location"]).json()["result"])["version"] == 1


def test_a_probe_overtakes_requests_that_hang_on_s3(replicas, network):
    server, release, start = replicas[0], threading.Event(), len(network.requests)
    server.http.get("/readyz").raise_for_status()
    network.fault = lambda method, path, _: "/hung/" in path and not release.wait(60)
    with ExitStack() as stack:
        stack.callback(release.set)
        request = head("GET", "/models/hung/versions")
        wires = [stack.enter_context(Wire(server, request)) for _ in range(24)]
        eventually(lambda: sum("/hung/" in path for _, path in network.requests[start:]) >= 24)
        assert server.http.get("/readyz").status_code == 200
        assert not any(wire.answered() for wire in wires)


def test_the_log_gives_the_cause_that_s3_gave(replicas, network):
    network.fault = lambda method, *_: method == "PUT" and 403
    try:
        replicas[0].http.post("/train", json={"data": LINE}, headers={"X-Request-ID": "denied"})
    finally:
        network.fault = lambda *_: False
    assert "AccessDenied" in logged(replicas[0], "denied")["cause"]


def test_a_job_outlasts_an_outage_of_its_source_and_of_its_store(network):
    root, outages = seaweed().new_url(), {}

    def away_at_first(method, path, _):
        place = next((each for each in ("/line.csv", "/away/") if each in path), None)
        return place and time.monotonic() < outages.setdefault(place, time.monotonic() + 3)

    seaweed().client(root).put("line.csv", b"x,y\n1,2\n2,4\n3,6\n")
    with running(seaweed().new_url(), network.env, data_root=root) as server:
        network.fault = away_at_first
        path = "/train?model=away&source=line.csv"
        job = server.http.post(path, headers={"Prefer": "respond-async"}).headers["Location"]
        eventually(lambda: server.http.get(job).json()["state"] not in ("queued", "running"))
        network.fault = lambda *_: False
        assert server.http.get(job).json()["state"] == "succeeded"
        assert len(outages) == 2
