import json
import subprocess
from pathlib import Path

import numpy as np
import psutil
import pytest
import tritonclient.http as triton
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.servers import Api, running, strict_json

ROOT = Path(__file__).parents[3]
HOUSES = ROOT / "examples" / "houses.csv"
ROWS = {"city": ["Oslo", "Paris", None], "age": [5.0, None, 30.5], "area": [1500, 900, 9000]}
MATRIX = np.array([ROWS["area"], ROWS["age"]], float).T


@pytest.fixture(scope="module")
def mixed(server):
    api = Api(server.http, "v2-mixed")
    api.train(HOUSES, target="price", features=["area", "age", "city"], degree=2)
    return api


@pytest.fixture(scope="module")
def numeric(server):
    api = Api(server.http, "v2-numeric")
    api.train(HOUSES, target="price", features=["area", "age"])
    return api


def tensor(name, data, shape=None, datatype=None, **more):
    datatype = datatype or ("BYTES" if isinstance(data[0], str) else "FP64")
    return {
        "name": name,
        "shape": shape or [len(data), 1],
        "datatype": datatype,
        "data": data,
    } | more


def infer(api, inputs, status=200, path="", query=None, **more):
    url = f"/v2/models/{api.model}{path}/infer"
    reply = api.http.post(url, content=json.dumps({"inputs": inputs} | more), params=query)
    assert (reply.status_code, reply.headers["content-type"]) == (status, "application/json")
    return strict_json(reply)


def by_column(columns):
    return [tensor(name, values) for name, values in columns.items()]


def test_one_tensor_a_column_gets_the_numbers_and_notes_of_predict(mixed):
    expected, found = mixed.predict(ROWS), infer(mixed, by_column(ROWS), id="r1")
    assert found["outputs"] == [tensor("predict", expected["predictions"])]
    assert json.loads(found["parameters"]["notes"]) == expected["notes"] != []
    assert (found["model_name"], found["model_version"], found["id"]) == (mixed.model, "1", "r1")


@pytest.mark.parametrize("data", [[[1500, 5], [900, None]], [1500, 5, 900, np.nan]], ids=str)
def test_a_matrix_may_be_nested_or_flat(numeric, data):
    (found,) = infer(numeric, [tensor("input-0", data, [2, 2])])["outputs"]
    assert found["data"] == numeric.predict(ROWS)["predictions"][:2]


def test_options_come_from_parameters_or_the_query(mixed):
    expected = mixed.predict(ROWS, interval=0.9, explain=True)
    found = infer(mixed, by_column(ROWS), query={"explain": True}, parameters={"interval": 0.9})
    outputs = {output["name"]: output["data"] for output in found["outputs"]}
    assert (outputs["lower"], outputs["upper"]) == (expected["lower"], expected["upper"])
    assert outputs["city contribution"] == expected["contributions"]["city"]
    assert found["parameters"]["baseline"] == expected["baseline"]
    assert "strict=true" in infer(mixed, by_column(ROWS), 422, parameters={"strict": True})["error"]
    assert "'predict'" in infer(mixed, by_column(ROWS), 422, outputs=[{"name": "z"}])["error"]


def test_versions_are_listed_and_can_be_pinned(api):
    for slope in 2, 3:
        api.train({"x": [1, 2, 3], "y": [slope, 2 * slope, 3 * slope]})
    assert api.http.get(f"/v2/models/{api.model}").json()["versions"] == ["1", "2"]
    for path, value in ("", 6), ("/versions/1", 4):
        found = infer(api, [tensor("anything", [2], [1])], path=path)
        assert found["outputs"][0]["data"] == pytest.approx([value])
    assert "version_not_found" in infer(api, [], 404, "/versions/3")["error"]
    assert "invalid_option" in infer(api, [], 422, "/versions/one")["error"]


def test_dates_go_as_text_and_long_codes_keep_their_digits(api):
    codes = [2**60 + 1, 2**60 + 2]
    rows = {"day": [f"2025-01-0{d}" for d in range(1, 7)], "code": codes * 3}
    api.train(rows | {"y": [1, 12, 3, 14, 5, 16]}, features=["day", "code"], categorical="code")
    inputs = [tensor("day", rows["day"]), tensor("code", rows["code"], datatype="INT64")]
    assert infer(api, inputs)["outputs"][0]["data"] == pytest.approx([1, 12, 3, 14, 5, 16])


@pytest.mark.parametrize("copies", [1, 40_000])
def test_tritonclient_at_its_defaults(server, mixed, numeric, copies):
    def given_as(name, array, datatype):
        return triton.InferInput(name, list(array.shape), datatype).set_data_from_numpy(array)

    matrix = np.tile(MATRIX, (copies, 1))
    columns = [
        given_as("area", matrix[:, :1].astype(np.int32), "INT32"),
        given_as("city", np.array(["Oslo", "Paris", ""] * copies, object), "BYTES"),
        given_as("age", matrix[:, 1:].astype(np.float32), "FP32"),
    ]
    with triton.InferenceServerClient(server.url.removeprefix("http://")) as client:
        assert client.is_server_live()
        assert client.is_server_ready()
        assert client.is_model_ready(mixed.model, "1")
        assert not client.is_model_ready("absent")
        assert client.get_server_metadata()["name"] == "fitline"
        assert client.get_model_metadata(mixed.model)["inputs"][2]["datatype"] == "BYTES"
        for api, inputs in (mixed, columns), (numeric, [given_as("X", matrix, "FP64")]):
            found = client.infer(api.model, inputs).as_numpy("predict").ravel()
            np.testing.assert_allclose(found, api.predict(ROWS)["predictions"] * copies, 1e-13)
        with pytest.raises(triton.InferenceServerException, match="no column 'age'"):
            client.infer(mixed.model, columns[:2])


def ask_through(peer, server, mixed, numeric):
    python = ROOT / ".venv-clients" / "bin" / "python"
    if not python.exists():
        pytest.skip("run `make .venv-clients/ready` for the other servers' clients")
    ran = subprocess.run(
        [python, "-P", Path(__file__).with_name("peers.py"), peer],
        input=json.dumps([server.url, mixed.model, numeric.model, ROWS]),
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert ran.returncode == 0, ran.stderr
    return json.loads(ran.stdout.splitlines()[-1])


def test_kserves_client(server, mixed, numeric):
    expected = numeric.predict(ROWS)["predictions"]
    assert ask_through("kserve", server, mixed, numeric) == {
        **dict.fromkeys(["live", "ready", "model ready"], True),
        "other ready": False,
        **dict.fromkeys(["kserve binary=False", "kserve binary=True"], expected),
    }


def test_mlservers_codecs(server, mixed, numeric):
    assert ask_through("mlserver", server, mixed, numeric) == {
        "inputs": ["area", "age", "city"],
        "numpy": numeric.predict(ROWS)["predictions"],
        **dict.fromkeys(
            ["pandas", "pandas bytes", "pandas objects"], mixed.predict(ROWS)["predictions"]
        ),
    }


@pytest.mark.parametrize(
    ("inputs", "code"),
    [
        ([], "empty_table"),
        ([tensor("X", [], [10**15, 0], "FP64")], "empty_table"),
        ([tensor("X", [1, 2, 3], [2, 2])], "invalid_tensor"),
        ([tensor("X", [[1], [2, 3, 4]], [2, 2])], "invalid_tensor"),
        ([tensor("X", [1, 2], [1, 1, 2])], "invalid_tensor"),
        ([tensor("X", [1, 2], [1, 2], "FP128")], "invalid_tensor"),
        ([tensor("X", [1, 2, 3], [1, 3])], "invalid_table"),
        ([tensor("X", [1, "two"], [1, 2])], "not_a_number"),
        ([tensor("X", [1e308, 1], [1, 2])], "overflow"),
        ([tensor("X", ["AA"], parameters={"content_type": "base64"})], "invalid_tensor"),
        ([tensor("area", [1])], "missing_column"),
        ([tensor("area", [1]), tensor("age", [1, 2])], "invalid_table"),
        ([tensor("area", [1]), tensor("age", [1]), tensor("age", [2])], "invalid_tensor"),
    ],
)
def test_bad_tensors_are_refused_in_the_protocols_form(numeric, inputs, code):
    assert infer(numeric, inputs, 422)["error"].startswith(code)


@pytest.mark.parametrize(
    ("size", "raw", "length"),
    [
        (16, 8, None),
        (16, 24, None),
        (15, 15, None),
        (-1, 16, None),
        (2**70, 16, None),
        (16, 16, "x"),
    ],
)
def test_binary_sizes_must_add_up(numeric, size, raw, length):
    given = {"name": "X", "shape": [1, 2], "datatype": "FP64"}
    head = json.dumps({"inputs": [given | {"parameters": {"binary_data_size": size}}]}).encode()
    headers = {"Inference-Header-Content-Length": length or str(len(head))}
    url = f"/v2/models/{numeric.model}/infer"
    reply = numeric.http.post(url, content=head + bytes(raw), headers=headers)
    assert reply.json()["error"].startswith("invalid_tensor")


ANYTHING = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["", "age", "FP64"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.just("name"), inner),
    max_leaves=4,
)


@settings(max_examples=200)
@given(st.sampled_from(["name", "shape", "datatype", "data", "parameters", "outputs"]), ANYTHING)
def test_no_value_in_any_field_is_a_server_error(numeric, key, value):
    for body in (
        {"inputs": [tensor("X", [1, 2], [1, 2]) | {key: value}]},
        {"inputs": [tensor("area", [1]), tensor("age", [1]) | {key: value}]},
        {"inputs": [tensor("X", [1, 2], [1, 2])], key: value},
        {"inputs": value},
        value,
    ):
        reply = numeric.http.post(f"/v2/models/{numeric.model}/infer", content=json.dumps(body))
        assert reply.status_code in (200, 422), body


def test_a_small_request_needs_no_worker_and_no_polars_and_a_key_guards_it(server, mixed):
    with running(server.store, read_key="reader", max_json_bytes=2000) as fresh:
        api = Api(fresh.http, mixed.model)
        assert fresh.http.get("/v2/health/ready").json() == {"live": True, "ready": True}
        assert "unauthorized" in infer(api, by_column(ROWS), 401)["error"]
        fresh.http.headers["Authorization"] = "Bearer reader"
        assert infer(api, by_column(ROWS)) == infer(mixed, by_column(ROWS))
        assert "max_json_bytes" in infer(api, [tensor("X", [1] * 2000)], 413)["error"]
        process = psutil.Process(fresh.process.pid)
        assert not process.children()
        assert not [each.path for each in process.memory_maps() if "polars" in each.path]


@pytest.mark.parametrize("data", [[1, [2, 3], 4], [1, [2], 3, 4], [[1, 2, 3], [4]]])
def test_ragged_data_is_refused(numeric, data):
    assert "shape" in infer(numeric, [tensor("input", data, [2, 2])], 422)["error"]


def test_a_32_bit_code_finds_its_level(api):
    api.train(b"c,y\n0.3,1\n0.1,5\n0.3,1\n0.1,5\n", categorical="c", test_size=0)
    reply = infer(api, [tensor("c", [float(np.float32(0.3))], datatype="FP32")])
    assert reply["outputs"][0]["data"] == [pytest.approx(1)]
