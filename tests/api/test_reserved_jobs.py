from tests.api.rigs import Wire, head, line, problem, until
from tests.api.test_jobs import backdate, ended, read, stored


def reserve(api):
    reply = api.http.post("/jobs")
    assert (reply.status_code, reply.json()["stage"]) == (201, "uploading")
    return reply.headers["Location"], reply.json()["id"]


def send(api, id):
    return api.http.post(f"/train?model={api.model}", content=line(2), headers={"Job-Id": id})


def test_a_reserved_job_waits_for_its_table_and_takes_only_one(server, api):
    job, id = reserve(api)
    backdate(server, job, 600)
    assert read(api, job)["state"] == "queued"
    assert send(api, id).headers["Location"] == job
    assert problem(send(api, id)) == (409, "job_in_use")
    assert ended(api, job)["result"]["version"] == 1
    assert problem(send(api, id)) == (409, "job_in_use")
    assert problem(send(api, "0" * 32)) == (404, "job_not_found")
    assert len(stored(api)) == 1


def test_a_job_cancelled_before_its_last_byte_arrives_stores_nothing(server, api):
    job, id = reserve(api)
    table = line(2)
    start = head("POST", f"/train?model={api.model}", content_length=len(table), job_id=id)
    with Wire(server, start + table[:-1]) as wire:
        assert api.http.delete(job).json()["state"] == "cancelled"
        wire.sendall(table[-1:])
        assert wire.reply().json()["state"] == "cancelled"
    assert api.train(table)["version"] == 1


def test_an_upload_that_is_cut_short_ends_its_job(server, api):
    job, id = reserve(api)
    with Wire(server, head("POST", "/train", content_length=99, job_id=id) + b"x,y\n"):
        assert read(api, job)["state"] == "queued"
    assert until(lambda: read(api, job)["error"])["code"] == "upload_stalled"
