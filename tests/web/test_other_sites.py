from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from tests.servers import running
from tests.web.visits import HOUSES

FETCH = "([url, how]) => fetch(url, how).then(reply => reply.status, () => 'refused')"


@pytest.fixture
def other_site(browser, tmp_path):
    """A tab on a second loopback origin."""
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as site, browser.new_context() as context:
        Thread(target=site.serve_forever, args=(0.01,), daemon=True).start()
        page = context.new_page()
        page.goto(f"http://127.0.0.1:{site.server_port}")
        yield page
        site.shutdown()


def test_another_sites_page_cannot_use_a_keyless_service(other_site, server, api):
    api.train(HOUSES, target="price")
    url = f"{server.url}/train?target=price&model={api.model}"
    blind = {"method": "POST", "body": HOUSES.decode(), "mode": "no-cors"}
    with other_site.expect_response(url) as sent:
        other_site.evaluate(FETCH, [url, blind])
    assert sent.value.status == 403
    for method in ("GET", "DELETE"):
        request = [f"{server.url}/models/{api.model}", {"method": method}]
        assert other_site.evaluate(FETCH, request) == "refused"
    assert api.get("/evaluate")["version"] == 1


def test_a_listed_origin_can(other_site, tmp_path):
    with running(tmp_path / "store", cors_origins=other_site.url.rstrip("/")) as service:
        assert other_site.evaluate(FETCH, [f"{service.url}/models", {}]) == 200
