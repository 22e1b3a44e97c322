import re
from threading import Timer

import pytest

from fitline import Client
from fitline.client import following
from tests.client.test_client import plane, refusal
from tests.proxies import proxying
from tests.servers import free_port

LARGE = plane(200_000)


@pytest.fixture
def proxy(server):
    with proxying(server) as proxy:
        yield proxy


@pytest.fixture
def environment(monkeypatch):
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    return monkeypatch.setenv


@pytest.mark.parametrize("scheme", ["http", "socks5", "socks"])
@pytest.mark.parametrize("host", ["localhost", "127.0.0.1"])
def test_a_proxy_variable_does_not_capture_loopback(server, environment, scheme, host):
    environment("ALL_PROXY", f"{scheme}://127.0.0.1:{free_port()}")
    with Client(server.url.replace("127.0.0.1", host)) as client:
        assert client.health().status == "ok"


def test_another_host_is_reached_through_the_proxy(proxy, environment):
    environment("HTTP_PROXY", proxy.url)
    proxy.down = True
    with Client("http://fitline.invalid") as client:
        assert refusal(client.health).code == "unreachable"
    assert proxy.received.startswith(b"GET http://fitline.invalid/healthz")


def test_a_proxy_that_cannot_be_used_is_a_fitline_error_unless_bypassed(environment):
    environment("ALL_PROXY", "socks://me:secret@127.0.0.1:1")
    detail = refusal(Client, "http://fitline.invalid").detail
    assert "NO_PROXY" in detail
    assert "secret" not in detail
    environment("NO_PROXY", "fitline.invalid")
    Client("http://fitline.invalid").close()


def test_a_training_outlasts_a_lost_reply_and_failed_polls(proxy, api):
    def cut_off(stage, _):
        if stage == "uploading" or proxy.dropped:
            return
        proxy.down = True
        Timer(0.5, setattr, (proxy, "down", False)).start()

    proxy.lossy = b"POST /train"
    with Client(proxy.url) as client:
        assert client.train(*LARGE, model=api.model, progress=cut_off).version == 1
    assert proxy.dropped


def test_giving_up_on_a_job_says_which_it_was(proxy, api, monkeypatch):
    def cut_off(stage, _):
        proxy.down = stage != "uploading"

    monkeypatch.setattr(following, "OUTAGE_SECONDS", 0)
    with Client(proxy.url) as client:
        error = refusal(client.train, *LARGE, model=api.model, progress=cut_off)
        proxy.down = False
        assert error.facts["job"] in error.detail
        assert client.wait(error.facts["job"]).version == 1


def test_ctrl_c_just_after_the_last_byte_stores_nothing(proxy, api):
    def interrupt(_, share):
        if share == 1:
            raise KeyboardInterrupt

    proxy.slow = b"POST /train"
    with Client(proxy.url) as client:
        with pytest.raises(KeyboardInterrupt):
            client.train(*LARGE, model=api.model, progress=interrupt)
        proxy.release.set()
        job = re.search(rb"DELETE /jobs/(\w+)", proxy.received)[1].decode()
        assert client.job(job).state == "cancelled"
        assert client.train(*LARGE, model=api.model).version == 1
