"""The service behind a proxy that strips a path prefix."""

import re

import httpx
import pytest

from tests.api.rigs import line
from tests.servers import running


def links(http, model="default"):
    """Every path of its own that the service gives out."""
    trained = http.post(f"/train?model={model}", content=line(1))
    job = http.post(f"/train?model={model}", content=line(1), headers={"Prefer": "respond-async"})
    in_docs = re.findall(r"""(?:href=|src=|url: )["']([^"']*)""", http.get("/docs").text)
    assert len(in_docs) >= 3
    servers = [each["url"] + "/" for each in http.get("/openapi.json").json().get("servers", [])]
    return [trained.headers["Location"], job.headers["Location"], *in_docs, *servers]


def test_the_setting_puts_the_prefix_in_every_link(tmp_path):
    with running(tmp_path, root_path="/models/") as server:
        server.http.headers["X-Forwarded-Prefix"] = "/other"
        given = links(server.http)
        assert given[0] == "/models/models/default?version=1"
        assert given[-1] == "/models/"
        assert all(link.startswith("/models/") for link in given)
        assert server.http.get("/models/default").status_code == 200


@pytest.mark.parametrize(
    ("said", "prefix"),
    [("/tools/fit", "/tools/fit"), ("/fit/", "/fit"), ("//example.org", ""), ("/a'<b>", "")],
)
def test_a_proxy_may_name_the_prefix_if_it_is_a_plain_path(server, api, said, prefix):
    with httpx.Client(
        base_url=server.url, timeout=120, headers={"X-Forwarded-Prefix": said}
    ) as http:
        given = links(http, api.model)
    assert all(re.match(f"{prefix}/(models|jobs|static|openapi|docs|$)", link) for link in given)
