import json
import re
import subprocess
import sys

import pytest
import schemathesis

from tests.api.rigs import LONG, log_of
from tests.servers import running

CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
    "unsupported_method",
]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with running(tmp_path_factory.mktemp("store")) as service:
        yield service


@pytest.fixture(scope="module")
def document(server):
    return server.http.get("/openapi.json").json()


def operations(document):
    return [(m, path, op) for path, item in document["paths"].items() for m, op in item.items()]


def test_the_document_is_valid(document):
    schemathesis.openapi.from_dict(document).validate()
    ids = [operation["operationId"] for *_, operation in operations(document)]
    assert len(set(ids)) == len(ids)
    referred = set(re.findall(r'"#/components/schemas/(.*?)"', json.dumps(document)))
    assert referred == document["components"]["schemas"].keys()


def test_every_route_is_described_with_its_options_and_typed_replies(document):
    for _, path, operation in operations(document):
        assert operation["description"], path
        assert all(each["description"] for each in operation.get("parameters", [])), path
        for status, reply in operation["responses"].items():
            assert status == "204" or next(iter(reply["content"].values()))["schema"], path


def test_every_example_works_after_the_first(server, document):
    train = document["paths"]["/train"]["post"]["requestBody"]["content"]["application/json"]
    for method, path, operation in operations(document):
        bodies = operation.get("requestBody", {}).get("content", {})
        examples = {media: body["example"] for media, body in bodies.items() if "example" in body}
        assert examples or not bodies, path
        for media, example in examples.items() or [("", "")]:
            server.http.delete("/models/default")
            server.http.post("/train", json=train["example"]).raise_for_status()
            content = example if isinstance(example, str) else json.dumps(example)
            response = server.http.request(
                method,
                path.format(name="default", model="default", version=1, id="0" * 32),
                content=content,
                headers={"content-type": media},
            )
            assert response.is_success or "/jobs/" in path, (path, media, response.text)


@pytest.mark.parametrize("method", ["normal_equation", "auto"] if LONG else ["auto"])
def test_generated_requests_find_no_server_error_and_no_reply_outside_its_schema(
    server, document, tmp_path, method
):
    train = document["paths"]["/train"]["post"]["requestBody"]["content"]["application/json"]
    server.http.delete("/models/default")
    server.http.post("/train", json=train["example"] | {"method": method}).raise_for_status()
    depth = ["--max-examples=100"] if LONG else ["--max-examples=5", "--phases=examples,fuzzing"]
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json"]
    options = ["--seed=0", "--request-timeout=60", "--no-color", f"--checks={','.join(CHECKS)}"]
    result = subprocess.run(
        [*command, *options, *depth], cwd=tmp_path, capture_output=True, text=True, timeout=1800
    )
    print(result.stdout)
    assert result.returncode == 0, result.stderr
    assert re.search(rf"Tested: {len(operations(document))}\b", result.stdout)
    assert not [entry for entry in log_of(server) if entry["level"] == "error"]
