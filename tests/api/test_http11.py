"""Clients that stall, and requests that no ordinary client would send."""

import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from fitline.api.http11 import MAX_PIPELINED
from tests.api.rigs import MIB, Wire, frozen, head, line, post, problem, task_workers, until
from tests.servers import Api, running

TIMEOUT = 0.4
CHUNKED = (
    head("GET", "/healthz", transfer_encoding="chunked") + b"1388\r\n%5000s\r\n0\r\n\r\n" % b""
)


@pytest.fixture(scope="module")
def strict(tmp_path_factory, scratch):
    store, env = tmp_path_factory.mktemp("store"), {"TMPDIR": str(scratch)}
    with running(store, env, upload_timeout=TIMEOUT) as service:
        Api(service.http).train(line(2))
        yield service


def test_a_stalled_upload_gets_408_and_leaves_no_file(strict, scratch):
    wires = [
        Wire(strict, head("POST", "/predict", content_length=9)),
        Wire(strict, head("POST", "/train", transfer_encoding="chunked") + b"3\r\nx,y\r\n"),
        Wire(strict, post("/train", line(1, rows=MIB // 2))[:-1]),
    ]
    for wire in wires:
        with wire:
            assert problem(wire.reply()) == (408, "upload_stalled")
            assert wire.drain() == 0
    assert not any(scratch.iterdir())


def test_a_client_that_owes_a_head_or_a_refused_body_is_dropped(strict):
    wires = [
        Wire(strict),
        Wire(strict, b"GET /healthz HTTP/1.1\r\nHost: loc"),
        Wire(strict, head("POST", "/nowhere", content_length=9)),
        Wire(strict, head("GET", "/healthz")),
    ]
    assert [wire.reply().status_code for wire in wires[2:]] == [404, 200]
    for wire in wires[2:]:
        wire.sendall(b"GET /hea")
    for wire in wires:
        with wire:
            assert wire.drain() == 0


@pytest.mark.parametrize(
    "start", [b"GET /healthz HTTP/1.1\r\nSlow: ", head("POST", "/train", content_length=MIB)]
)
def test_a_head_or_body_that_trickles_in_is_dropped(strict, start):
    with Wire(strict, start) as wire:

        def is_dropped():
            with suppress(ConnectionError):
                return wire.sendall(b"z")
            return True

        until(is_dropped)


@pytest.mark.parametrize("connection", ["keep-alive", "close"])
def test_a_client_that_never_reads_its_reply_is_dropped(strict, scratch, connection):
    request = post("/predict?interval=0.9", b"x\n" + b"1.234\n" * 400_000, connection=connection)
    with Wire(strict, request) as wire:
        until(wire.answered)
        until(lambda: not any(scratch.iterdir()))
        size = int(re.search(rb"content-length: (\d+)", wire.recv(1000))[1])
        assert wire.drain() < size - 1000


def test_an_idle_connection_and_a_long_wait_for_the_server_are_no_stalls(strict):
    with Wire(strict, head("GET", "/healthz")) as idle:
        idle.reply()
        with frozen(task_workers(strict)):
            waiting = Wire(strict, post("/train?model=other", line(1)))
            time.sleep(3 * TIMEOUT)
        with waiting:
            assert waiting.reply().status_code == 201
        idle.sendall(head("GET", "/healthz"))
        assert idle.reply().status_code == 200


@pytest.mark.parametrize(
    "request_",
    [
        b"\x16\x03\x01\x02\x00\x01",
        head("BREW", "/predict"),
        head("CONNECT", "localhost:1"),
        head("GET", "/models/\xff"),
        head("GET", "/models?" + "a=1&" * 20_000),
        head("GET", "/models", long="a" * 2 * MIB),
        head("GET", "/models", long="a" * 70_000),
        b"GET /models HTTP/1.1\r\n" + b"a: b\r\n" * 200,  # refused before its end
        head("POST", "/predict", content_length=-1),
        head("POST", "/predict", content_length="9" * 30),
        head("POST", "/predict", transfer_encoding="chunked") + b"zz\r\n",
    ],
    ids=range(11),
)
def test_what_is_not_http_gets_400(server, request_):
    with Wire(server, request_) as wire:
        assert problem(wire.reply()) == (400, "bad_request")


def test_a_long_url_and_many_long_headers_are_read(server):
    headers = {f"h{number}": "a" * 500 for number in range(120)}
    with Wire(server, head("GET", "/healthz?" + "a" * 60_000, **headers)) as wire:
        assert wire.reply().status_code == 200


@pytest.mark.parametrize(
    ("first", "answered"), [(b"", 600), (CHUNKED, MAX_PIPELINED + 1)], ids=[0, 1]
)
def test_pipelined_requests_are_answered_as_far_as_they_can_be_held(server, first, answered):
    requests = first + head("GET", "/healthz") * 599 + head("GET", "/healthz", connection="close")
    with Wire(server, requests) as wire, wire.makefile("rb") as stream:
        replies = stream.read().split(b"HTTP/1.1 ")[1:]
    assert [reply[:3] for reply in replies] == [b"200"] * answered
    assert b"connection: close" in replies[-1]


def test_a_pipelined_request_may_have_a_large_body(server, api):
    api.train(line(2))
    requests = post(f"/predict?model={api.model}", line(1, rows=MIB // 2)) + post(
        f"/evaluate?model={api.model}", line(2, rows=MIB // 2), connection="close"
    )
    with Wire(server) as wire, wire.makefile("rb") as stream, ThreadPoolExecutor() as thread:
        thread.submit(wire.sendall, requests)
        assert stream.read().count(b"HTTP/1.1 200") == 2


def test_an_offer_of_http_2_is_declined_and_the_body_still_read(server, api):
    api.train(line(2))
    offer = {"connection": "Upgrade, HTTP2-Settings", "upgrade": "h2c", "http2_settings": "AAMA"}
    request = post(f"/predict?model={api.model}", b'{"X": [3]}', **offer)
    with Wire(server) as wire:
        for _ in range(2):
            wire.sendall(request)
            assert wire.reply().json()["predictions"] == [pytest.approx(6)]


@pytest.mark.parametrize("path", ["/healthz", "/readyz", "/metrics", "/models"])
def test_head_is_get_without_the_body(server, path):
    response = server.http.head(path)
    assert (response.status_code, response.content) == (200, b"")
    assert int(response.headers["content-length"]) > 0


@pytest.mark.parametrize(
    ("method", "path", "allowed"),
    [
        ("GET", "/predict", {"POST"}),
        ("TRACE", "/healthz", {"GET", "HEAD"}),
        ("PATCH", "/evaluate", {"GET", "HEAD", "POST"}),
        ("PROPFIND", "/models/a", {"GET", "HEAD", "DELETE"}),
    ],
)
def test_a_wrong_method_gets_405_and_the_right_ones(server, method, path, allowed):
    response = server.http.request(method, path)
    assert problem(response) == (405, "method_not_allowed")
    assert set(response.headers["allow"].split(", ")) == allowed


FORM = b'--b\r\nContent-Disposition: form-data; name="%s"\r\n\r\n%s\r\n--b--\r\n'


@pytest.mark.parametrize("path", ["/train", "/predict", "/evaluate"])
@pytest.mark.parametrize(
    ("query", "body", "content_type"),
    [
        ("%ff%fe=1", line(1), ""),
        ("model=%ed%a0%80", line(1), ""),
        ("&".join(f"k{n}=1" for n in range(6000)), line(1), ""),
        ("version=" + "9" * 5000, line(1), ""),
        ("charset=utf-7", b"+2AA-,z\n1,2\n", ""),
        ("charset=unicode_escape", b"x,y\n\\ud800,\\ud800\n", ""),
        ("charset=%00", line(1), ""),
        ("", b'{"data": [{"x": "\xff"}]}', ""),
        ("", b'{"data": [{"x": "\\ud800"}]}', ""),
        ("", b'{"\\udfff": 1, "X": [1]}', ""),
        ("", '{"\ud800": 1}'.encode("utf-16", "surrogatepass"), ""),
        ("", b'{"version": 99999999999999999999999, "X": [1]}', ""),
        ("", b'{"model": [[[["a"]]]], "X": [1]}', ""),
        ("", b"\x1f\x8b\x08 not gzip", ""),
        ("", b"", ""),
        ("", line(1), "multipart/form-data"),
        ("", FORM % (b"\xff", b"\xed\xa0\x80"), "multipart/form-data; boundary=b"),
    ],
    ids=range(17),
)
def test_odd_input_gets_422(strict, path, query, body, content_type):
    with Wire(strict, post(f"{path}?{query}", body, content_type=content_type)) as wire:
        assert problem(wire.reply())[0] == 422
