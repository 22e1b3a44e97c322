import itertools
import os
import pickle
import random
import signal
import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx

from tests.api.rigs import LONG, MIB, capped, line, rough_slope, slope
from tests.servers import Api, running

ROUNDS = 200 if LONG else 3


class Witness:
    """Trains and rolls back one model, and remembers what the service acknowledged."""

    def __init__(self, name, method):
        self.method = method
        self.name, self.chance, self.counter = name, random.Random(name), itertools.count(1)
        self.slopes, self.checked, self.live, self.pending = {}, set(), None, None

    def step(self, http):
        if self.slopes and self.chance.random() < 0.4:
            self.pending = self.slopes[version := self.chance.choice(list(self.slopes))]
            http.put(f"/models/{self.name}/live", json={"version": version}).raise_for_status()
        else:
            self.pending = next(self.counter)
            version = Api(http, self.name).train(line(self.pending), method=self.method)["version"]
            assert version not in self.slopes
            self.slopes[version] = self.pending
        self.live = self.pending

    def work(self, http):
        with suppress(httpx.TransportError):
            while True:
                self.step(http)

    def check(self, http):
        """The step that was cut short happened whole, or not at all."""
        api, history = Api(http, self.name), http.get(f"/models/{self.name}/versions").json()
        listed = {entry["version"] for entry in history["versions"]}
        assert listed >= self.slopes.keys()
        assert len(listed) <= len(self.slopes) + 1
        for version in listed - self.checked:
            expected = self.slopes.setdefault(version, self.pending)
            assert rough_slope(api, version=version) == (version, expected)
        _, live = rough_slope(api)
        assert live in (self.live, self.pending)
        self.checked, self.live = listed, live


def test_kill_9_loses_no_acknowledged_version_and_leaves_none_half_written(tmp_path):
    chance, witnesses = random.Random(0), [Witness("a", "normal_equation"), Witness("b", "auto")]
    for number in range(ROUNDS):
        with running(tmp_path, max_trainings=1) as server, ThreadPoolExecutor() as threads:
            for witness in witnesses if number else []:
                witness.check(server.http)
            Api(server.http, "warm").train(line(1))
            for witness in witnesses:
                witness.step(server.http)
            work = [threads.submit(witness.work, server.http) for witness in witnesses]
            time.sleep(chance.uniform(0, 0.15))
            os.killpg(server.process.pid, signal.SIGKILL)
            for each in work:
                each.result()
    with running(tmp_path) as server:
        for witness in witnesses:
            witness.checked = set()
            witness.check(server.http)
    print(f"{ROUNDS} kills, {sum(len(witness.slopes) for witness in witnesses)} versions")


def test_a_full_disk_is_a_507_and_the_old_version_keeps_serving(tmp_path):
    store, scratch = tmp_path / "store", tmp_path / "tmp"
    scratch.mkdir()
    chance = random.Random(0)
    wide = {name: [chance.random() for _ in range(300)] for name in ["y", *map(str, range(100))]}
    with running(store, {"TMPDIR": str(scratch)}, capped(FSIZE=2**16)) as server:
        api = Api(server.http)
        api.train(line(2))
        before = sorted(store.rglob("*"))
        assert api.train(wide, fails=507)["code"] == "store_full"
        assert api.train(line(3, rows=MIB), fails=507)["code"] == "scratch_full"
        assert sorted(store.rglob("*")) == before
        assert not any(scratch.iterdir())
        assert slope(api) == (1, 2)
        while server.log.stat().st_size < 2**16:  # the log's disk is full too
            server.http.get("/nowhere", headers={"x-request-id": "x" * 128})
        assert api.train(line(4))["version"] == 2
        assert slope(api) == (2, 4)


def test_a_planted_pickle_runs_nothing_and_fails_alone(server, api, tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "sprung"),)

    api.train(line(1))
    api.train(line(2), activate=False)
    planted = pickle.dumps({"format": 1, "trap": Trap()}, protocol=4)
    for content in (planted, planted + zlib.crc32(planted).to_bytes(4)):
        (server.store / api.model / "2.joblib").write_bytes(content)
        assert api.predict([{"x": 1}], version=2, fails=409)["code"] == "model_damaged"
        assert api.get("/summary", version=2, fails=409)["code"] == "model_damaged"
        assert server.http.put(f"/models/{api.model}/live?version=2").status_code == 409
    assert not (tmp_path / "sprung").exists()
    assert slope(api) == (1, 1)
    pickle.loads(planted)
    assert (tmp_path / "sprung").exists()
