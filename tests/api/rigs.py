"""Ways to put a real service in a difficult spot. FITLINE_TEST_LONG=1 runs the long forms."""

import http.client
import json
import os
import select
import socket
import sys
import time
from contextlib import contextmanager, suppress

import httpx
import psutil

LONG = bool(os.environ.get("FITLINE_TEST_LONG"))
MIB = 2**20


def line(slope, rows=10):
    """A table whose model predicts `slope` at x = 1, so that an answer shows who gave it."""
    return b"x,y\n" + b"".join(b"%d,%d\n" % (x, slope * x) for x in range(10)) * (rows // 10)


def slope(api, **options):
    """The version that answers, and the slope that it learned."""
    reply = api.predict([{"x": 1}], **options)
    return reply["version"], round(reply["predictions"][0], 6)


def rough_slope(api, **options):
    """As `slope`, to a whole number: an automatic model shrinks it a little."""
    version, value = slope(api, **options)
    return version, round(value)


def until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def capped(**limits):
    """A command prefix that sets resource limits, like FSIZE=4096. It needs no privilege."""
    calls = "".join(f"r.setrlimit(r.RLIMIT_{name}, ({n}, {n}));" for name, n in limits.items())
    script = f"import os, sys, resource as r; {calls} os.execv(sys.argv[1], sys.argv[1:])"
    return sys.executable, "-c", script


def descendants(server, mark=""):
    found = []
    for child in psutil.Process(server.process.pid).children(recursive=True):
        with suppress(psutil.Error):
            found += [child] if mark in " ".join(child.cmdline()) else []
    return found


def task_workers(server):
    return descendants(server, "fitline.runtime.worker")


def are_gone(processes):
    def gone(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() == psutil.STATUS_ZOMBIE
        return True

    return all(map(gone, processes))


@contextmanager
def frozen(processes):
    """Whatever these processes are asked to do takes as long as the test likes."""
    assert processes
    for process in processes:
        process.suspend()
    try:
        yield processes
    finally:
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.resume()


@contextmanager
def one_client_each(server):
    """A connection to each of two serving workers: it is made while the other cannot accept."""
    until(lambda: server.log.read_text().count("startup complete") >= 2)
    workers = descendants(server, "spawn_main")
    assert len(workers) == 2
    limits = httpx.Limits(keepalive_expiry=None)
    with (
        httpx.Client(base_url=server.url, timeout=120, limits=limits) as first,
        httpx.Client(base_url=server.url, timeout=120, limits=limits) as second,
    ):
        for client, other in zip((first, second), workers, strict=True):
            with frozen([other]):
                client.get("/healthz").raise_for_status()
        yield first, second


def head(method, target, **headers):
    fields = {"host": "localhost"} | headers
    lines = [f"{name.replace('_', '-')}: {value}" for name, value in fields.items()]
    return "\r\n".join([f"{method} {target} HTTP/1.1", *lines, "", ""]).encode("latin-1")


def post(target, body, **headers):
    return head("POST", target, content_length=len(body), **headers) + body


class Wire(socket.socket):
    """A client that sends just what it is told to, and reads only when it is asked to."""

    def __init__(self, server, data=b""):
        super().__init__()
        self.settimeout(600 if LONG else 30)
        self.connect(("127.0.0.1", httpx.URL(server.url).port))
        with suppress(ConnectionError):  # a refusal may come before the end
            self.sendall(data)

    def answered(self):
        return bool(select.select([self], [], [], 0)[0])

    def reply(self):
        with http.client.HTTPResponse(self) as raw:
            raw.begin()
            return httpx.Response(raw.status, headers=raw.getheaders(), content=raw.read())

    def drain(self):
        """How many bytes come before the server hangs up."""
        size = 0
        with suppress(ConnectionError):
            while data := self.recv(MIB):
                size += len(data)
        return size


def problem(response):
    assert response.headers["content-type"] == "application/problem+json", response.text
    assert response.json()["status"] == response.status_code
    return response.status_code, response.json()["code"]


def log_of(server):
    return [json.loads(text) for text in server.log.read_text().splitlines()]


def logged(server, request_id):
    return until(lambda: [e for e in log_of(server) if e.get("request_id") == request_id])[0]
