import re

import httpx
import pytest

from tests.api.rigs import Wire, head, line, log_of, logged, problem, slope
from tests.servers import Api, running

FULL, READ, FRIEND = "full-7f3a91", "read-c40e22", "https://friend.example"
OPEN = {"/healthz", "/readyz", "/v2/health/live", "/v2/health/ready"}
CHANGING = {
    ("POST", "/train"),
    ("POST", "/degree-curve"),
    ("POST", "/update"),
    ("POST", "/preview"),
    ("PUT", "/models/{name}/live"),
    ("DELETE", "/models/{name}"),
    ("POST", "/jobs"),
    ("DELETE", "/jobs/{id}"),
}


def bearer(key):
    return {"authorization": f"Bearer {key}"}


@pytest.fixture(scope="module")
def keyed(tmp_path_factory):
    keys = {"FITLINE_API_KEY": FULL + "\n", "FITLINE_READ_KEY": READ}
    with running(tmp_path_factory.mktemp("store"), keys, access_log=True) as service:
        service.http.post("/train", content=line(2), headers=bearer(FULL)).raise_for_status()
        yield service


@pytest.fixture(scope="module")
def friendly(tmp_path_factory):
    flags = {"cors_origins": FRIEND + "/", "allowed_hosts": "Models.example:8000,b.example"}
    with running(tmp_path_factory.mktemp("store"), **flags) as service:
        yield service


def statuses(server, headers):
    """Of every documented operation. A model that is not there keeps them quick and harmless."""
    paths = server.http.get("/openapi.json").json()["paths"]
    return {
        (method.upper(), path): server.http.request(
            method, re.sub(r"\{\w+\}", "1", path), params={"odd": 1}, headers=headers
        ).status_code
        for path in paths
        for method in paths[path]
    }


@pytest.mark.parametrize(
    "value", [None, "Bearer", "Bearer wrong", f"Bearer {FULL}x", f"Basic {FULL}", b"Bearer \xff"]
)
def test_without_a_valid_key_only_probes_answer(keyed, value):
    seen = statuses(keyed, {"authorization": value} if value else {})
    assert {path for (_, path), status in seen.items() if status != 401} == OPEN


def test_the_read_key_changes_nothing_and_the_api_key_may_do_anything(keyed):
    seen = statuses(keyed, bearer(READ))
    assert {call for call, status in seen.items() if status in (401, 403)} == CHANGING
    assert not {401, 403} & set(statuses(keyed, bearer(FULL)).values())
    with httpx.Client(base_url=keyed.url, headers={"authorization": f"bearer {READ}"}) as http:
        assert slope(Api(http)) == (1, 2)


def test_a_refusal_says_how_to_get_in(keyed):
    response = keyed.http.post("/predict", params={"key": FULL})
    assert problem(response) == (401, "unauthorized")
    assert response.headers["www-authenticate"] == "Bearer"


def test_the_docs_page_needs_no_key_and_sends_one_with_every_call(keyed):
    page = keyed.http.get("/docs").raise_for_status().text
    for link in re.findall(r'(?:src|href)="(.*?)"', page):
        assert link.startswith("/")
        keyed.http.get(link).raise_for_status()
    document = keyed.http.get("/openapi.json").json()
    ((name, scheme),) = document["components"]["securitySchemes"].items()
    assert scheme == {"type": "http", "scheme": "bearer"}
    for path in document["paths"].values():
        assert all({name: []} in operation["security"] for operation in path.values())


@pytest.mark.parametrize("path", ["/web/../models", "/static-offline-docs/../../__init__.py"])
def test_an_open_path_leads_to_no_closed_one(keyed, path):
    with Wire(keyed, head("GET", path)) as wire:
        assert wire.reply().status_code == 404


def test_logs_hold_no_data_and_no_key(keyed):
    table = b"x,private,y\n1,private,31337.5\n2,private,private\n"
    for number, key in enumerate([FULL, READ, "private"]):
        for path in ["/train?model=private", "/predict", "/private", "/predict?private=private"]:
            keyed.http.post(path, content=table, headers=bearer(key))
        headers = bearer(key) | {"x-request-id": f"last-{number}"}
        keyed.http.post("/predict", json={"X": [31337.5]}, headers=headers)
    assert [logged(keyed, f"last-{number}")["status"] for number in range(3)] == [200, 200, 401]
    assert not re.search(f"private|31337\\.5|{FULL}|{READ}", str(log_of(keyed)))


@pytest.mark.parametrize(
    "headers",
    [
        {"origin": "https://other.example"},
        {"origin": "null"},
        {"origin": "http://127.0.0.1:1"},
        {"sec-fetch-site": "cross-site"},
        {"sec-fetch-site": "same-site"},
    ],
)
def test_with_no_key_another_sites_page_can_use_nothing(server, headers):
    seen = statuses(server, headers)
    assert {path for (_, path), status in seen.items() if status != 403} == OPEN


@pytest.mark.parametrize("host", ["other.example", "localhost.other.example", "127.0.0.1.example"])
def test_with_no_key_a_rebound_name_can_use_nothing(server, host):
    seen = statuses(server, {"host": host, "origin": f"http://{host}"})
    assert {path for (_, path), status in seen.items() if status != 403} == OPEN


@pytest.mark.parametrize(
    "host", ["localhost:8000", "[::1]:8000", "10.0.0.7", "fitline", "host.docker.internal"]
)
def test_names_that_nobody_can_register_are_ours(server, host):
    headers = {"host": host, "origin": f"http://{host}", "sec-fetch-site": "same-origin"}
    assert server.http.get("/models", headers=headers).status_code == 200


@pytest.mark.parametrize(("place", "status"), [("document", 200), ("iframe", 403)])
def test_another_site_may_link_to_a_page_but_not_frame_it(server, place, status):
    headers = {"sec-fetch-site": "cross-site", "sec-fetch-dest": place}
    assert server.http.get("/docs", headers=headers).status_code == status


def test_a_key_or_allowed_hosts_admits_a_public_name(keyed, friendly):
    host = {"host": "models.example"}
    assert keyed.http.get("/models", headers=host | bearer(READ)).status_code == 200
    assert friendly.http.get("/models", headers=host).status_code == 200
    assert friendly.http.get("/models", headers={"host": "c.example"}).status_code == 403


def preflight(server, origin):
    asked = {
        "access-control-request-method": "PUT",
        "access-control-request-headers": "authorization",
    }
    return server.http.options("/models/a/live", headers={"origin": origin} | asked)


def test_cors_is_off_unless_the_origin_is_named(server, keyed, friendly):
    for response in [
        preflight(server, FRIEND),
        preflight(keyed, FRIEND),
        preflight(friendly, "https://other.example"),
        keyed.http.get("/models", headers={"origin": FRIEND} | bearer(READ)),
        friendly.http.get("/models", headers={"origin": "https://other.example"}),
    ]:
        assert "access-control-allow-origin" not in response.headers


def test_a_named_origin_can_read_replies_and_errors(friendly):
    origin = {"origin": FRIEND}
    for response, status in [
        (preflight(friendly, FRIEND), 200),
        (friendly.http.get("/models", headers=origin), 200),
        (friendly.http.post("/predict", json={"X": [1]}, headers=origin), 404),
    ]:
        assert response.status_code == status
        assert response.headers["access-control-allow-origin"] == FRIEND
