import random
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.api.rigs import LONG, descendants, line, one_client_each, rough_slope, slope, until
from tests.servers import Api, running

CHANGES = 100 if LONG else 20


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with running(tmp_path_factory.mktemp("store"), workers=2, max_trainings=1) as service:
        yield service


@pytest.fixture
def pair(server, api):
    with one_client_each(server) as clients:
        yield [Api(client, api.model) for client in clients]


def test_each_worker_sees_a_change_as_soon_as_the_other_acknowledges_it(pair):
    path = f"/models/{pair[0].model}"
    for number, (writer, reader) in enumerate([pair, pair[::-1]] * 2):
        writer.train(line(10 + number))
        assert slope(reader) == (1, 10 + number)
        writer.train(line(20 + number))
        assert slope(reader) == (2, 20 + number)
        writer.http.put(f"{path}/live", json={"version": 1}).raise_for_status()
        assert slope(reader) == (1, 10 + number)
        writer.http.delete(path, params={"version": 2}).raise_for_status()
        assert reader.predict([{"x": 1}], version=2, fails=404)["code"] == "version_not_found"
        writer.http.delete(path).raise_for_status()
        assert reader.predict([{"x": 1}], fails=404)["code"] == "model_not_found"


def test_a_name_deleted_and_trained_again_is_not_answered_from_the_cache(pair):
    writer, reader = pair
    for number in range(1, 6):
        writer.train(line(number))
        assert slope(reader) == (1, number)
        assert reader.predict(b"x\n1\n")["predictions"] == [pytest.approx(number)]
        writer.http.delete(f"/models/{writer.model}").raise_for_status()


def test_trainings_of_one_name_at_once_get_distinct_versions(pair):
    with ThreadPoolExecutor(8) as threads:
        versions = list(threads.map(lambda n: pair[n % 2].train(line(n))["version"], range(16)))
    assert sorted(versions) == list(range(1, 17))
    assert [slope(pair[0], version=version)[1] for version in versions] == list(range(16))
    assert slope(pair[1])[0] == 16


def test_under_load_no_request_fails_and_each_answer_is_its_versions(api, pair):
    chance, done = random.Random(0), threading.Event()
    slopes = {api.train(line(1))["version"]: 1}

    def load(client):
        answers = []
        while not done.is_set():
            answers.append(rough_slope(client))
        return answers

    with ThreadPoolExecutor() as threads:
        loads = [threads.submit(load, client) for client in pair]
        try:
            for number in range(2, CHANGES + 2):
                method = ("normal_equation", "auto")[number % 2]
                slopes[api.train(line(7 * number), method=method)["version"]] = 7 * number
                earlier = {"version": chance.choice(list(slopes))}
                api.http.put(f"/models/{api.model}/live", json=earlier).raise_for_status()
        finally:
            done.set()
    for answers in (each.result() for each in loads):
        assert set(answers) <= set(slopes.items())
        assert len(set(answers)) > 1
        print(f"{len(answers)} answers from {len(set(answers))} versions")


def counted(http, name, **labels):
    families = text_string_to_metric_families(http.get("/metrics").text)
    samples = [sample for family in families for sample in family.samples if sample.name == name]
    return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())


def test_metrics_are_summed_over_workers_and_outlive_one(server, pair):
    for client, times in zip(pair, (3, 4), strict=True):
        for _ in range(times):
            client.http.get("/readyz")
    for client in pair:
        assert counted(client.http, "fitline_request_seconds_count", route="/readyz") == 7
    descendants(server, "spawn_main")[0].kill()
    until(lambda: server.log.read_text().count("startup complete") == 3)
    with httpx.Client(base_url=server.url) as http:
        assert counted(http, "fitline_requests_total", route="/readyz", status="200") == 7
