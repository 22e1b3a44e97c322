import pytest

from tests.api.rigs import Wire, head, line, problem, slope
from tests.servers import Api, running


def history(api):
    versions = api.http.get(f"/models/{api.model}/versions").json()["versions"]
    return {entry["version"]: entry["live"] for entry in versions}


def test_a_version_is_staged_tried_promoted_and_rolled_back(api):
    live = f"/models/{api.model}/live"
    api.train(line(1))
    api.train(line(2), activate=False)
    assert history(api) == {1: True, 2: False}
    assert (slope(api), slope(api, version=2)) == ((1, 1), (2, 2))
    for version in (2, 1):
        reply = api.http.put(live, json={"version": version}).json()
        assert reply == {"model": api.model, "version": version}
        assert slope(api) == (version, version)
    assert problem(api.http.put(live, json={"version": 3})) == (404, "version_not_found")
    for body in (b"", b"2", b"[]", b"{", b'{"version": true}', b'{"version": 2, "x": 1}', b"\xff"):
        assert problem(api.http.put(live, content=body))[0] == 422
    assert history(api) == {1: True, 2: False}


def test_the_live_version_cannot_be_deleted_and_a_number_is_not_used_again(api):
    path = f"/models/{api.model}"
    api.train(line(1))
    api.train(line(2), activate=False)
    assert problem(api.http.delete(path, params={"version": 1})) == (409, "version_is_live")
    assert problem(api.http.delete(path, params={"versoin": 2})) == (422, "unknown_option")
    assert problem(api.http.delete(path, params={"version": ""})) == (422, "invalid_option")
    assert api.http.delete(path, params={"version": 2}).status_code == 204
    api.train(line(3))
    assert history(api) == {1: False, 3: True}
    assert api.http.delete(path).status_code == 204
    for response in (api.http.get(path), api.http.get(f"{path}/versions"), api.http.delete(path)):
        assert problem(response) == (404, "model_not_found")


def test_a_truncated_file_fails_alone(server, api):
    api.train(line(1))
    api.train(line(2))
    file = server.store / api.model / "2.joblib"
    file.write_bytes(file.read_bytes()[:-100])
    assert "Version 2" in api.predict([{"x": 1}], fails=409)["detail"]
    api.http.put(f"/models/{api.model}/live", json={"version": 1}).raise_for_status()
    assert slope(api) == (1, 1)


@pytest.mark.parametrize("name", ["..", ".hidden", "..%2Fup", "a%2Fb", "a%00", "a%0A", "a" * 65])
def test_a_name_cannot_leave_the_store(server, name):
    for method, target in [("GET", f"/evaluate?model={name}"), ("DELETE", f"/models/{name}")]:
        with Wire(server, head(method, target)) as wire:
            assert problem(wire.reply()) in [(422, "invalid_option"), (404, "not_found")]
    assert problem(server.http.post(f"/train?model={name}", content=line(1)))[0] == 422


def test_names_that_differ_by_case_are_listed_and_stored_apart_until_the_store_goes(tmp_path):
    with running(store := tmp_path / "store") as server:
        names = ["Ab", "aB", "ab"]
        for number, name in enumerate(names):
            Api(server.http, name).train(line(number))
        assert [slope(Api(server.http, name))[1] for name in names] == [0, 1, 2]
        assert len({path.parent.name.lower() for path in store.glob("*/1.joblib")}) == 3
        first = server.http.get("/models", params={"limit": 2}).json()
        second = server.http.get("/models", params={"offset": first["next"]}).json()
        assert [each["model"] for each in first["models"] + second["models"]] == names
        assert (second["total"], second["next"]) == (3, None)

        assert server.http.get("/readyz").status_code == 200
        store.rename(tmp_path / "elsewhere")
        store.touch()
        assert problem(server.http.get("/readyz")) == (503, "store_unavailable")
        assert server.http.get("/healthz").status_code == 200


def test_a_body_is_refused_where_it_would_be_ignored(api):
    for _ in range(2):
        api.train({"x": [1, 2], "y": [1, 2]})
    reply = api.http.request("DELETE", f"/models/{api.model}", json={"version": 1})
    assert (reply.status_code, reply.json()["code"]) == (422, "unexpected_body")
    assert api.get("/evaluate", version=1)["version"] == 1


def test_a_file_is_predicted_by_the_version_that_is_live_now(api):
    for k in (1, 2):
        api.train({"x": [1, 2], "y": [k, 2 * k]})
        for _ in range(2):
            assert api.predict(b"x\n2\n")["predictions"] == pytest.approx([2 * k])


@pytest.mark.parametrize(
    ("accept", "media"),
    [
        ("text/csv;q=0, application/json", "application/json"),
        ("application/json; q=0.5, text/csv; charset=utf-8", "text/csv"),
        ("text/html, */*", "application/json"),
    ],
)
def test_the_reply_takes_the_form_most_wanted(api, accept, media):
    api.train({"x": [1, 2], "y": [1, 2]})
    reply = api.http.post(f"/predict?model={api.model}", json=[[1]], headers={"Accept": accept})
    assert reply.headers["content-type"].startswith(media)
