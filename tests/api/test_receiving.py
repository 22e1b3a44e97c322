"""Compressed bodies, on every route."""

import gzip
import json
import zlib

import httpx
import pytest

from tests.api.rigs import MIB, line, problem, slope

PACKERS = {"gzip": gzip.compress, "deflate": zlib.compress}
encodings = pytest.mark.parametrize("encoding", PACKERS)
sizes = pytest.mark.parametrize("rows", [10, MIB // 2], ids=["small", "large"])


def send(api, path, body, encoding, **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    headers["content-encoding"] = encoding
    return api.http.post(path.format(api.model), content=body, headers=headers)


@encodings
@sizes
def test_a_table_may_be_compressed(api, encoding, rows):
    pack = PACKERS[encoding]
    assert send(api, "/train?model={}", pack(line(2, rows)), encoding).status_code == 201
    reply = send(api, "/predict?model={}", pack(json.dumps({"X": [3] * rows}).encode()), encoding)
    assert set(map(round, reply.json()["predictions"])) == {6}


@encodings
@sizes
def test_a_form_may_be_compressed(api, encoding, rows):
    form = httpx.Request("POST", "/", files={"file": line(2, rows)}, data={"model": api.model})
    body, content_type = PACKERS[encoding](form.read()), form.headers["content-type"]
    assert send(api, "/train", body, encoding, content_type=content_type).status_code == 201
    assert slope(api) == (1, 2)


@encodings
@sizes
def test_tensors_may_be_compressed(api, encoding, rows):
    api.train(line(2))
    tensor = {"name": "x", "shape": [rows], "datatype": "FP64"}
    text = json.dumps({"inputs": [tensor | {"parameters": {"binary_data_size": 8 * rows}}]})
    body = PACKERS[encoding](text.encode() + bytes(8 * rows))
    length = {"inference_header_content_length": str(len(text))}
    reply = send(api, "/v2/models/{}/infer", body, encoding, **length)
    assert len(reply.json()["outputs"][0]["data"]) == rows


def test_compressed_tensors_are_held_to_the_limit_on_json(api):
    api.train(line(2))
    reply = send(api, "/v2/models/{}/infer", gzip.compress(b" " * MIB) * 200, "gzip")
    assert (reply.status_code, "max_json_bytes" in reply.text) == (413, True)


@encodings
def test_a_body_that_is_not_what_its_encoding_says_is_refused_as_that(api, encoding):
    for body in (PACKERS[encoding](line(2))[:-6], line(2)):
        reply = send(api, "/train?model={}", body, encoding)
        assert problem(reply) == (422, "invalid_table")
        assert f"{encoding} file is damaged" in reply.json()["detail"]


@pytest.mark.parametrize("path", ["/train?model={}", "/predict?model={}", "/v2/models/{}/infer"])
def test_another_encoding_gets_415(api, path):
    api.train(line(2))
    reply = send(api, path, b'{"X": [1], "y": [1]}', "br")
    assert (reply.status_code, reply.headers["accept-encoding"]) == (415, "gzip, deflate")
