import time

import orjson
import psutil
import pytest

from fitline.replies import Job
from fitline.runtime.ledger import KEEP_SECONDS, SILENCE_SECONDS, Ledger
from fitline.store import Store
from tests.api.rigs import are_gone
from tests.buckets import eventually
from tests.servers import Api, running

LINE = b"x,y\n1,2\n2,4\n3,5\n4,4\n5,5\n"
LARGE = LINE + b"3.000000000000,4.000000000000\n" * 150_000  # too large to be held in memory
ENDLESS = {"method": "gradient_descent", "learning_rate": 1e-12, "iterations": 10**9}


@pytest.fixture(scope="module")
def owner(server, scratch):
    """Runs the jobs, one at a time, which the shared service reads from the same store."""
    limits = {"max_trainings": 1, "max_queue": 1, "max_descent_work": 10**14}
    with running(server.store, {"TMPDIR": str(scratch)}, **limits) as service:
        yield service


def send(service, api, table=LINE, path="/train", prefer="respond-async", **options):
    params = {"model": api.model} | options
    return service.http.post(path, content=table, params=params, headers={"Prefer": prefer})


def start(*arguments, **options):
    return send(*arguments, **options).raise_for_status().headers["Location"]


def read(api, job):
    reply = api.http.get(job).raise_for_status().json()
    assert Job(**reply).model_fields_set == reply.keys()
    return reply


def ended(api, job):
    eventually(lambda: read(api, job)["state"] not in ("queued", "running"))
    return read(api, job)


def fitting(api, job):
    eventually(lambda: read(api, job)["stage"] == "fitting")


def stored(api):
    return api.http.get(f"/models/{api.model}/versions").json().get("versions", [])


def backdate(server, job, seconds):
    path = server.store / "_jobs" / job.rpartition("/")[2]
    record = orjson.loads(path.read_bytes())
    path.write_bytes(orjson.dumps(record | {"beat": record["beat"] - seconds}))


def test_a_job_gives_what_a_plain_request_gives(owner, api):
    reply = send(owner, api, prefer="wait=5, Respond-Async")
    assert (reply.status_code, reply.headers["Preference-Applied"]) == (202, "respond-async")
    assert reply.headers["Location"] == f"/jobs/{reply.json()['id']}"
    job = ended(api, reply.headers["Location"])
    assert (job["state"], job["progress"], job["error"]) == ("succeeded", 1, None)
    assert job["result"] == api.http.get(f"/models/{api.model}").json()
    assert job["result"]["coefficients"] == pytest.approx({"x": 0.6})
    assert ended(api, start(owner, api, path="/update"))["result"]["rows"]["used"] == 10
    assert send(owner, api, prefer="return=minimal").status_code == 201


def test_a_failed_job_has_the_problem_that_a_plain_request_gets(owner, api):
    job = ended(api, start(owner, api, target="price"))
    assert (job["state"], job["result"]) == ("failed", None)
    assert job["error"] == api.train(LINE, target="price", fails=422)


def test_a_bad_option_is_refused_before_a_job_starts(owner, api):
    assert send(owner, api, degree=99).json()["code"] == "invalid_option"
    body = b'{"method": "ridge", "X": [1, 2, 3], "y": [1, 2, 4]}'
    assert ended(api, start(owner, api, body, l2=1))["state"] == "succeeded"


def test_a_job_holds_its_place_and_its_upload_until_another_process_cancels_it(owner, api, scratch):
    first = start(owner, api, LARGE, **ENDLESS)
    fitting(api, first)
    second = start(owner, api, LARGE)
    assert 0 < read(api, first)["progress"] < 1
    assert read(api, second)["state"] == "queued"
    assert send(owner, api).json()["code"] == "busy"
    assert len(list(scratch.glob("*/body"))) == 2
    [worker] = psutil.Process(owner.process.pid).children()
    for job in (second, first):
        assert api.http.delete(job).json()["state"] == "cancelled"
    eventually(lambda: not worker.is_running() and not any(scratch.iterdir()))
    assert ended(api, start(owner, api))["result"]["version"] == 1
    assert read(api, first)["state"] == read(api, second)["state"] == "cancelled"


def test_a_cancelled_job_stores_nothing_or_else_says_that_it_succeeded(owner, api):
    ended(api, start(owner, api))
    states = ["succeeded"]
    for pause in range(25):
        job = eventually(lambda: send(owner, api).headers.get("Location"))
        time.sleep(pause / 1500)
        states.append(api.http.delete(job).json()["state"])
    ended(api, eventually(lambda: send(owner, api).headers.get("Location")))
    assert set(states) <= {"succeeded", "cancelled"}
    assert len(stored(api)) == states.count("succeeded") + 1


def test_a_job_whose_worker_is_killed_says_so(owner, api):
    fitting(api, job := start(owner, api, **ENDLESS))
    [worker] = psutil.Process(owner.process.pid).children()
    worker.kill()
    assert ended(api, job)["error"]["code"] == "worker_died"


def test_a_job_beats_while_its_server_lives_and_fails_once_it_is_silent(server, api):
    ledger = Ledger(Store(str(server.store)).backend)
    with running(server.store, max_descent_work=10**14) as doomed:
        fitting(api, job := start(doomed, api, **ENDLESS))
        beat = ledger.look(job[6:]).beat
        eventually(lambda: ledger.look(job[6:]).beat > beat)
        [worker] = psutil.Process(doomed.process.pid).children()
        doomed.process.kill()
        eventually(lambda: are_gone([worker]))  # although it was busy
    backdate(server, job, SILENCE_SECONDS)
    assert read(api, job)["error"]["code"] == "worker_died"
    assert api.http.delete(job).json()["state"] == "failed"
    assert stored(api) == []


def test_sigterm_lets_running_and_queued_jobs_finish(server, api):
    with running(server.store, max_trainings=1) as leaving:
        jobs = [start(leaving, api, LARGE), start(leaving, api)]
        leaving.process.terminate()
        leaving.process.wait(60)
    assert [read(api, job)["state"] for job in jobs] == ["succeeded"] * 2


def test_an_old_job_expires(owner, server, api):
    ended(api, job := start(owner, api))
    backdate(server, job, KEEP_SECONDS)
    assert api.http.get(job).json()["code"] == "job_not_found"


def test_a_sweep_removes_only_the_expired(tmp_path, monkeypatch):
    ledger, then = Ledger(Store(str(tmp_path)).backend), time.time()
    _, long = ledger.open(), ledger.open()
    monkeypatch.setattr(time, "time", lambda: then + KEEP_SECONDS / 2)
    ledger.cancel(long.id)
    monkeypatch.setattr(time, "time", lambda: then + KEEP_SECONDS + 60)
    young = ledger.open()
    ledger.sweep()
    assert {path.name for path in (tmp_path / "_jobs").iterdir()} == {long.id, young.id}


@pytest.mark.parametrize("name", ["0" * 32, "index.json", "%2e%2e", "%00", "x" * 300])
def test_an_unknown_job_is_not_found(api, name):
    for method in ("GET", "DELETE"):
        reply = api.http.request(method, f"/jobs/{name}")
        assert (reply.status_code, reply.json()["code"]) == (404, "job_not_found")


def test_jobs_are_not_listed_as_models(owner):
    ended(api := Api(owner.http, "jobs"), start(owner, api))
    listed = owner.http.get("/models", params={"limit": 1000}).json()["models"]
    assert "_jobs" not in [entry["model"] for entry in listed]
