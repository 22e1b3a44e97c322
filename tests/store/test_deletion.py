"""A model can always be deleted, and its files then go, whatever happens meanwhile."""

import itertools
import json
import os
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from tests.api.rigs import line, problem, slope, until
from tests.servers import Api, running

_names = itertools.count()


class Crash(BaseException):
    pass


@pytest.fixture
def name():
    return f"doomed{next(_names)}"


def publish(store, name, mark, activate=True):
    return store.publish(name, {"n": mark}, {}, activate)


def marks(store, name):
    return {version: store.load(name, version)["n"] for version in store.index(name).versions}


def before(monkeypatch, store, method, action, calls=0):
    """Do something once, just before the back end's `method` is called after this many calls."""
    real, counter = getattr(store.backend, method), itertools.count()

    def interrupted(*arguments):
        if next(counter) == calls:
            action()
        return real(*arguments)

    monkeypatch.setattr(store.backend, method, interrupted)


def crash():
    raise Crash


@pytest.mark.parametrize("step", [("remove_while", 0), ("swap", 1)])
@pytest.mark.parametrize("version", [None, 1])
@pytest.mark.parametrize("again", [False, True])
def test_a_deletion_that_was_cut_short_is_finished(store, name, monkeypatch, step, version, again):
    for mark in (1, 2):
        publish(store, name, mark)
    before(monkeypatch, store, step[0], crash, step[1])
    with pytest.raises(Crash):
        store.delete(name, version)
    assert marks(store, name) == ({2: 2} if version else {})
    if again:
        store.delete(name, version)
    else:
        store.finish_deletion(name)
    kept = [f"{name}/2.joblib", f"{name}/index.json"] if version else []
    assert sorted(store.backend.find(f"{name}/*")) == kept


def test_a_slow_deletion_spares_a_new_model_of_the_same_name(store, name, monkeypatch):
    def finish_and_train_again():
        store.finish_deletion(name)
        assert publish(store, name, 2) == 1

    publish(store, name, 1)
    before(monkeypatch, store, "remove_while", finish_and_train_again)
    store.delete(name, None)
    assert marks(store, name) == {1: 2}


@pytest.mark.parametrize("earlier", [0, 1])
def test_a_version_whose_file_went_with_its_model_is_written_again(
    store, name, monkeypatch, earlier
):
    real, deletions = store.backend.swap, [name]

    def swap_then_delete(key, old, new):
        swapped = real(key, old, new)
        if key.endswith(".joblib") and deletions:
            store.delete(deletions.pop(), None)
        return swapped

    for _ in range(earlier):
        publish(store, name, 1)
    monkeypatch.setattr(store.backend, "swap", swap_then_delete)
    assert publish(store, name, 2) == 1
    assert marks(store, name) == {1: 2}


def test_a_file_that_a_killed_training_left_goes_with_its_model(store, name):
    publish(store, name, 1)
    store.backend.swap(f"{name}/2.joblib", None, b"unlisted")
    store.delete(name, None)
    assert store.backend.find(f"{name}/*") == []


def test_a_service_finishes_deletions_when_it_starts(place, store, name, monkeypatch):
    publish(store, name, 1)
    before(monkeypatch, store, "remove_while", crash)
    with pytest.raises(Crash):
        store.delete(name, None)
    with running(place.location, place.env):
        until(lambda: not store.backend.find(f"{name}/*"))


WRONG = [
    {"live": 7},
    {"live": "1"},
    {"live": True},
    {"last": "1"},
    {"last": 0},
    {"versions": {}},
    {"versions": []},
    {"versions": {"1": 5}},
    {"versions": {"1": {}}},
    {"versions": {"1": {"id": []}}},
    {"deleting": [1]},
    {"deleting": None},
]


@pytest.mark.parametrize("wrong", [b"{", b"[]", b"null", b"", *WRONG], ids=str)
def test_a_damaged_index_is_reported_and_its_model_can_be_deleted(server, api, wrong):
    api.train(line(1))
    file, path = server.store / api.model / "index.json", f"/models/{api.model}"
    if isinstance(wrong, dict):
        wrong = json.dumps(json.loads(file.read_bytes()) | wrong).encode()
    file.write_bytes(wrong)
    replies = [
        api.http.post(f"/predict?model={api.model}", json=[[1]]),
        api.http.post(f"/train?model={api.model}", content=line(2)),
        api.http.get(f"{path}/versions"),
        api.http.put(f"{path}/live?version=1"),
        api.http.delete(f"{path}?version=1"),
    ]
    assert set(map(problem, replies)) == {(409, "model_damaged")}
    assert api.http.delete(path).status_code == 204
    assert not file.parent.exists()


def test_a_damaged_entry_is_reported_where_it_is_shown(server, api):
    api.train(line(1))
    file = server.store / api.model / "index.json"
    file.write_bytes(file.read_bytes().replace(b'"rows":10', b'"rows":"many"'))
    assert problem(api.http.get(f"/models/{api.model}/versions")) == (409, "model_damaged")


def test_a_store_that_has_vanished_is_not_ready_and_is_not_made_again(tmp_path):
    with running(store := tmp_path / "store") as server:
        api = Api(server.http)
        api.train(line(1))
        store.rename(tmp_path / "away")
        replies = [api.http.get(path) for path in ("/readyz", "/models", "/models/default")]
        replies.append(api.http.post("/train", content=line(2)))
        assert set(map(problem, replies)) == {(503, "store_unavailable")}
        assert not store.exists()
        (tmp_path / "away").rename(store)
        assert api.http.get("/readyz").status_code == 200
        assert slope(api) == (1, 1)


@pytest.fixture
def small_disk(tmp_path):
    """A service on a disk of 4 MB that only it can see, and a way to fill that disk."""
    mount = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=4m none "$0" && exec "$@"']
    if not shutil.which("unshare") or subprocess.call([*mount, tmp_path, "true"]):
        pytest.skip("needs Linux's user namespaces, to mount a small disk")
    with running(tmp_path / "store", prefix=[*mount, tmp_path]) as server:
        disk = Path(f"/proc/{server.process.pid}/root{tmp_path}")

        def fill():
            with suppress(OSError), (disk / "filler").open("ab", buffering=0) as file:
                while True:
                    file.write(bytes(4096))
            assert os.statvfs(disk).f_bavail == 0

        yield Api(server.http), disk / "store", fill


def test_on_a_full_disk_versions_can_be_promoted_and_deleted(small_disk):
    api, store, fill = small_disk
    for number in range(1, 5):
        api.train(line(number))
    fill()
    assert api.train(line(5), fails=507)["code"] == "store_full"
    assert api.http.put("/models/default/live?version=3").status_code == 200
    for version in (1, 2, 4):
        fill()
        assert api.http.delete(f"/models/default?version={version}").status_code == 204
    assert {path.name for path in (store / "default").iterdir()} == {"3.joblib", "index.json"}
    assert slope(api) == (3, 3)
    (store / ".reserve").unlink()
    fill()
    assert api.http.delete("/models/default").status_code == 204
    assert not (store / "default").exists()
