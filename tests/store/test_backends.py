import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from fitline.errors import FitlineError
from fitline.store import Store, bucket
from tests.buckets import relay, seaweed


def test_a_swap_happens_only_from_the_expected_content(store):
    backend, key = store.backend, "swap/key"
    assert backend.read(key) is None
    assert not backend.swap(key, b"absent", b"a")
    assert backend.swap(key, None, b"a")
    assert not backend.swap(key, None, b"b")
    assert not backend.swap(key, b"b", None)
    assert backend.swap(key, b"a", b"b")
    assert backend.read(key) == b"b"


def test_a_key_swapped_away_is_absent_and_can_be_made_again(store):
    backend, key = store.backend, "gone/key"
    assert backend.swap(key, None, b"a")
    assert backend.swap(key, b"a", None)
    assert (backend.read(key), backend.find("gone/*")) == (None, [])
    assert backend.swap(key, None, b"b")
    backend.remove(key)
    backend.remove(key)
    assert backend.read(key) is None


def test_find_matches_whole_parts(store):
    for key in ("f1/a.x", "f1/b.y", "f12/a.x", "f+2/a.x"):
        store.backend.swap(key, None, b"-")
    assert sorted(store.backend.find("*/a.x")) == ["f+2/a.x", "f1/a.x", "f12/a.x"]
    assert sorted(store.backend.find("f1/*")) == ["f1/a.x", "f1/b.y"]


def test_content_too_large_for_one_part_of_an_upload_is_written(store):
    large = bytes(range(256)) * 25_000
    assert store.backend.swap("large/key", None, large)
    assert store.backend.read("large/key") == large


def test_racing_swaps_lose_no_step(store):
    def add_one(_):
        while True:
            old = store.backend.read("race/count")
            if store.backend.swap("race/count", old, b"%d" % (int(old or 0) + 1)):
                return

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(add_one, range(80)))
    assert store.backend.read("race/count") == b"80"


def test_an_unknown_kind_of_store_is_not_taken_for_a_folder():
    with pytest.raises(FitlineError, match="s3://bucket/prefix"):
        Store("gs://bucket/models")


@pytest.fixture
def network(monkeypatch):
    with relay() as between:
        for name, value in between.env.items():
            monkeypatch.setenv(name, value)
        yield between


def lose_once(network, ending, before_hanging_up):
    def fault(method, path, deliver):
        if method == "PUT" and path.endswith(ending):
            network.fault = lambda *_: False
            before_hanging_up(deliver)
            return True
        return False

    network.fault = fault


@pytest.mark.parametrize("ending", [".joblib", "index.json"])
@pytest.mark.parametrize("landed", [True, False])
def test_a_write_with_no_answer_counts_once(network, ending, landed):
    store = Store(seaweed().new_url())
    store.publish("m", {"n": 1}, {}, True)
    lose_once(network, ending, lambda deliver: landed and deliver())
    assert store.publish("m", {"n": 2}, {}, True, store.index("m").versions[1]["id"]) == 2
    assert (store.index("m").live, store.load("m", 2)["n"]) == (2, 2)
    assert sorted(store.backend.find("m/*.joblib")) == ["m/1.joblib", "m/2.joblib"]


def test_a_write_that_may_have_been_built_on_is_reported_and_not_made_again(network):
    store = Store(seaweed().new_url())

    def land_then_add_another(deliver):
        deliver()
        store.publish("m", {"n": 2}, {}, True)

    lose_once(network, "index.json", land_then_add_another)
    with pytest.raises(FitlineError, match="did not confirm"):
        store.publish("m", {"n": 1}, {}, True)
    assert [store.load("m", version)["n"] for version in store.index("m").versions] == [1, 2]


def test_a_write_that_lands_after_its_failure_finds_its_file(network, monkeypatch):
    monkeypatch.setattr(bucket, "WRITE_RETRY_SECONDS", 0)
    store, late = Store(seaweed().new_url(), retry_seconds=0.3), []

    def hold_back(method, path, deliver):
        if held := method == "PUT" and path.endswith("index.json"):
            late.append(deliver)
        return held

    network.fault = hold_back
    with pytest.raises(FitlineError, match="store_unavailable"):
        store.publish("m", {"n": 1}, {}, True)
    late[0]()
    assert store.load("m", store.index("m").live)["n"] == 1


def test_a_missing_bucket_and_wrong_keys_are_named(network, monkeypatch):
    with pytest.raises(FitlineError, match="NoSuchBucket"):
        Store("s3://no-such-bucket/models").backend.check()
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    with pytest.raises(FitlineError, match="SignatureDoesNotMatch") as refusal:
        Store(seaweed().new_url()).backend.check()
    assert "127.0.0.1" not in refusal.value.detail


def test_keys_are_removed_only_while_the_guard_is_unchanged(store):
    backend = store.backend
    for key in ("guarded/guard", "guarded/a", "guarded/b"):
        backend.swap(key, None, b"1")
    assert not backend.remove_while("guarded/guard", b"0", ["guarded/a"])
    assert backend.read("guarded/a") == b"1"
    assert backend.remove_while("guarded/guard", b"1", ["guarded/a", "guarded/b", "guarded/none"])
    assert backend.find("guarded/*") == ["guarded/guard"]


@pytest.mark.parametrize("methods", [["PUT"], ["GET", "PUT"]])
def test_throttling_is_waited_out_with_growing_pauses(network, methods):
    backend, end = Store(seaweed().new_url()).backend, time.monotonic() + 1
    network.fault = lambda method, *_: method in methods and time.monotonic() < end and 503
    assert backend.swap("throttled/key", None, b"a")
    assert backend.read("throttled/key") == b"a"
    assert [method for method, _ in network.requests].count("PUT") < 8


def test_a_denied_write_is_not_retried_and_names_its_cause(network):
    network.fault = lambda method, *_: method == "PUT" and 403
    with pytest.raises(FitlineError, match="AccessDenied"):
        Store(seaweed().new_url()).backend.swap("denied/key", None, b"a")
    assert [method for method, _ in network.requests].count("PUT") == 1


def test_only_the_folders_that_a_wildcard_looks_into_are_listed(network):
    url = seaweed().new_url()
    for key in ("a/index.json", "a/1.joblib", "b/1.joblib", "b/deep/er/1.joblib", "top"):
        seaweed().client(url).put(key, b"-")
    store = Store(url)

    def listings(pattern):
        network.requests.clear()
        found = store.backend.find(pattern)
        paths = [path for _, path in network.requests if "list-type" in path]
        assert all("delimiter" in path for path in paths) or "**" in pattern
        return sorted(found), len(paths)

    assert listings("top") == (["top"], 0)
    assert listings("a/none") == listings("a") == ([], 0)
    assert listings("*/index.json") == (["a/index.json"], 1)
    assert listings("b/*") == (["b/1.joblib"], 1)
    assert listings("[ab]/*.joblib") == (["a/1.joblib", "b/1.joblib"], 3)
    assert listings("b/**/*.joblib") == (["b/1.joblib", "b/deep/er/1.joblib"], 1)
