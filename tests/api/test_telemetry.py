import re

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.api.rigs import line, log_of, logged, slope


def test_a_request_id_is_kept_and_finds_the_log_line(server):
    response = server.http.get("/models/absent", headers={"x-request-id": "trace-1:a.b"})
    assert response.headers["x-request-id"] == "trace-1:a.b"
    facts = {"method": "GET", "route": "/models/{name}", "status": 404, "error": "model_not_found"}
    assert logged(server, "trace-1:a.b").items() >= facts.items()


@pytest.mark.parametrize("given", [None, 'a"b', "a" * 129, b"\xff"])
def test_a_missing_or_unsafe_request_id_is_replaced(server, given):
    headers = {"x-request-id": given} if given else {}
    ids = {server.http.post("/predict", headers=headers).headers["x-request-id"] for _ in range(3)}
    assert len(ids) == 3
    assert all(re.fullmatch("[0-9a-f]{16}", each) for each in ids)


def test_successful_predictions_and_probes_are_not_logged(server, api):
    api.train(line(1))
    slope(api)
    server.http.get("/healthz")
    server.http.get("/models", headers={"x-request-id": "after"})
    logged(server, "after")
    assert [entry["route"] for entry in log_of(server)[-2:]] == ["/train", "/models"]


def test_no_request_can_add_a_label_value(server):
    def series(names, method):
        for name in names:
            for path in (f"/{name}", f"/models/{name}", f"/v2/models/{name}", f"/web/{name}"):
                server.http.get(path, params={name: name})
                server.http.request(method, path)
            server.http.post("/predict", json={"model": name, "X": [1]})
        server.http.get("/metrics")
        families = text_string_to_metric_families(server.http.get("/metrics").text)
        return {(s.name, *s.labels.values()) for family in families for s in family.samples}

    first = series(["a"], "PATCH")
    assert ("fitline_requests_total", "model_not_found", "POST", "/predict", "404") in first
    assert series([f"name{number}" for number in range(10)], "PROPFIND") == first
