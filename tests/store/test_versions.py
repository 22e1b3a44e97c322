"""Two services on one store, be it a folder or a bucket."""

import io
import itertools
import pickle
import subprocess
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest

from tests.buckets import eventually
from tests.servers import Api, running

_names = itertools.count()


@pytest.fixture(scope="module")
def services(place):
    with running(place.location, place.env) as one, running(place.location, place.env) as other:
        yield one, other


@pytest.fixture
def pair(services):
    name = f"m{next(_names)}"
    return [Api(service.http, name) for service in services]


@pytest.fixture
def api(pair):
    return pair[0]


@pytest.fixture
def follows(place):
    """A folder's changes show everywhere at once, and a bucket's after a poll."""
    return eventually if place.env else lambda condition: eventually(condition, 0)


def line(slope):
    return {"x": [1, 2, 3, 4], "y": [slope * x for x in (1, 2, 3, 4)]}


def served(api, **options):
    """The version that answers, and its slope."""
    reply = api.predict({"x": 1}, **options)
    return reply["version"], round(reply["predictions"][0], 9)


def status(api):
    return api.http.post("/predict", json={"model": api.model, "data": {"x": 1}}).status_code


def promote(api, version):
    return api.http.put(f"/models/{api.model}/live", json={"version": version})


def delete(api, **params):
    return api.http.delete(f"/models/{api.model}", params=params)


def history(api):
    versions = api.http.get(f"/models/{api.model}/versions").json()["versions"]
    return {entry["version"]: entry["live"] for entry in versions}


def listed(api):
    return [entry["model"] for entry in api.http.get("/models").json()["models"]]


def test_each_training_adds_a_version_that_all_can_pin_at_once(pair, follows):
    one, other = pair
    one.train(line(10))
    assert served(one) == served(other) == (1, 10)
    one.train(line(20))
    assert served(one) == served(other, version=2) == (2, 20)
    follows(lambda: served(other) == (2, 20))
    assert served(other, version=1) == (1, 10)
    assert history(other) == {1: False, 2: True}


def test_an_inactive_version_serves_only_when_pinned_or_promoted(pair, follows):
    one, other = pair
    one.train(line(10), activate=False)
    assert one.predict({"x": 1}, fails=404)["code"] == "version_not_found"
    one.train(line(20))
    one.train(line(30), activate=False)
    assert served(one) == served(other) == (2, 20)
    for version in (3, 1):
        assert promote(one, version).status_code == 200
        assert served(one) == (version, 10 * version)
        follows(lambda: served(other) == served(one))
    assert promote(one, 4).json()["code"] == "version_not_found"


def test_a_deleted_version_is_gone_and_its_number_is_not_used_again(pair, follows, store):
    one, other = pair
    one.train(line(10))
    one.train(line(20), activate=False)
    assert served(one, version=2) == served(other, version=2) == (2, 20)
    assert delete(one, version=1).json()["code"] == "version_is_live"
    assert delete(one, version=2).status_code == 204
    assert one.predict({"x": 1}, version=2, fails=404)["code"] == "version_not_found"
    follows(lambda: other.http.get(f"/models/{one.model}?version=2").status_code == 404)
    assert store.backend.find(f"{one.model}/*.joblib") == [f"{one.model}/1.joblib"]
    assert other.train(line(30))["version"] == 3


def test_a_name_deleted_and_trained_again_serves_the_new_model(pair, follows):
    one, other = pair
    one.train(line(10))
    assert served(one) == served(other) == (1, 10)
    delete(one)
    one.train(line(20))
    assert served(one) == (1, 20)
    follows(lambda: served(other) == (1, 20))
    assert delete(one).status_code == 204
    assert status(one) == delete(other).status_code == 404
    follows(lambda: status(other) == 404)
    assert one.model not in listed(other)


def test_names_that_differ_by_case_are_different_models_even_to_a_caseless_disk(api, store):
    names = {"case": 1, "Case": 2, "CASE": 3}
    for name, slope in names.items():
        api.train(line(slope), model=name)
    assert {name: served(api, model=name)[1] for name in names} == names
    assert names.keys() <= set(listed(api))
    keys = store.backend.find("*/*")
    assert len({key.lower() for key in keys}) == len(keys)


def test_concurrent_trainings_get_distinct_versions(pair, follows):
    with ThreadPoolExecutor(12) as threads:
        versions = list(threads.map(lambda n: pair[n % 2].train(line(n))["version"], range(24)))
    assert sorted(versions) == list(history(pair[0])) == list(range(1, 25))
    for slope, version in enumerate(versions):
        assert served(pair[0], version=version) == (version, slope)
    follows(lambda: served(pair[0])[0] == served(pair[1])[0] == 24)


def test_concurrent_updates_all_count(pair, follows):
    x, y = np.random.default_rng(0).normal(size=(2, 9, 10))
    tables = [{"x": a.tolist(), "y": b.tolist()} for a, b in zip(x, y, strict=True)]
    pair[0].train(tables[0])
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda n: pair[n % 2].post("/update", tables[n]), range(1, 9)))
    follows(lambda: pair[0].http.get(f"/models/{pair[0].model}").json()["rows"]["used"] == 90)
    assert served(pair[0])[1] == pytest.approx(np.polyfit(x.ravel(), y.ravel(), 1).sum(), abs=1e-8)


def test_under_rollbacks_every_answer_is_that_of_the_version_it_names(pair):
    def change():
        for version in range(2, 16):
            pair[version % 2].train(line(version))
            promote(pair[0], version // 2).raise_for_status()

    pair[0].train(line(1))
    with ThreadPoolExecutor(1) as thread:
        changing, answers = thread.submit(change), set()
        while not changing.done():
            answers |= set(map(served, pair))
    changing.result()
    assert len(answers) > 1
    assert all(version == slope for version, slope in answers)


def sealed(document):
    data = pickle.dumps(document, protocol=4)
    return data + zlib.crc32(data).to_bytes(4)


@pytest.mark.parametrize(
    ("spoil", "code"),
    [
        (lambda data: data[: len(data) // 2], "model_damaged"),
        (lambda data: data[:-1], "model_damaged"),
        (lambda data: b"", "model_damaged"),
        (lambda data: data[:900] + bytes([data[900] ^ 1]) + data[901:], "model_damaged"),
        (lambda data: data.replace(b"K\x02", b"K\x06", 1), "model_damaged"),
        (lambda data: pickle.dumps({"format": 1}), "model_damaged"),
        (lambda data: sealed(pickle.loads(data) | {"format": 3}), "model_too_new"),
    ],
    ids=[
        "half",
        "one byte short",
        "empty",
        "one bit",
        "one bit of the format",
        "not ours",
        "newer",
    ],
)
def test_a_bad_file_fails_alone(api, place, spoil, code):
    api.train(line(10))
    api.train(line(20), activate=False)
    place.write(key := f"{api.model}/2.joblib", spoil(place.read(key)))
    problem = api.predict({"x": 1}, version=2, fails=409)
    assert problem["code"] == code
    assert f"Version 2 of the model '{api.model}'" in problem["detail"]
    assert api.get("/summary", version=2, fails=409)["code"] == code
    assert promote(api, 2).json()["code"] == code
    assert served(api) == (1, 10)
    assert delete(api, version=2).status_code == 204


def test_a_damaged_index_fails_alone(api, place):
    api.train(line(10))
    api.train(line(20), model="bystander")
    place.write(f"{api.model}/index.json", b'{"versions": ')
    assert api.predict({"x": 1}, fails=409)["code"] == "model_damaged"
    assert served(api, model="bystander")[1] == 20
    assert {api.model, "bystander"} <= set(listed(api))


def test_a_planted_pickle_runs_nothing(api, place, tmp_path):
    class Plant:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    api.train(line(10))
    planted = sealed(pickle.loads(place.read(key := f"{api.model}/1.joblib")) | {"x": Plant()})
    place.write(key, planted)
    assert api.predict({"x": 1}, fails=409)["code"] == "model_damaged"
    assert api.get("/summary", fails=409)["code"] == "model_damaged"
    assert not (tmp_path / "ran").exists()
    joblib.load(io.BytesIO(planted))
    assert (tmp_path / "ran").exists()


def test_a_model_file_opens_with_joblib_alone(api, place, tmp_path):
    api.train({"x": [1, 2, 3, 4, 5], "y": [2, 4, 5, 4, 5]}, test_size=0)
    (tmp_path / "file").write_bytes(place.read(f"{api.model}/1.joblib"))
    script = """
import sys
sys.modules["fitline"] = None
import joblib
model = joblib.load("file")
print(model["intercept"], model["coefficients"]["x"], model["scaler"]["x"]["center"])"""
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path)
    assert list(map(float, output.split())) == pytest.approx([2.2, 0.6, 3])
