"""Real service processes for tests, and a short way to call them."""

import json
import os
import secrets
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx


@dataclass
class Server:
    url: str
    http: httpx.Client
    process: subprocess.Popen
    store: Path | str
    log: Path


def free_port():
    """Below the ports that the system lends to clients, one of which might take it meanwhile."""
    while True:
        port = secrets.choice(range(10_000, 22_000))
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


@contextmanager
def running(store, env=None, prefix=(), **flags):
    """`fitline serve` with these flags, in a process group of its own, once it answers."""
    flags = {"port": free_port(), "store": store} | flags
    arguments = [f"--{name.replace('_', '-')}={value}" for name, value in flags.items()]
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("FITLINE_")}
    url = f"http://127.0.0.1:{flags['port']}"
    with tempfile.NamedTemporaryFile() as log, httpx.Client(base_url=url, timeout=120) as http:
        process = subprocess.Popen(
            [*prefix, sys.executable, "-m", "fitline", "serve", *arguments],
            env=inherited | (env or {}),
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
        try:
            _await_health(http, process, Path(log.name))
            yield Server(url, http, process, store, Path(log.name))
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(10)
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def _await_health(http, process, log):
    deadline = time.monotonic() + 60
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            return http.get("/healthz").raise_for_status()
        time.sleep(0.03)
    raise RuntimeError(f"the service did not start:\n{log.read_text()}")


def strict_json(response):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    return json.loads(response.text, parse_constant=refuse)


@dataclass
class Api:
    """Calls about one model. A table is bytes, a path, a pandas frame or JSON `data`. Each call
    checks the status, which `fails` sets for one that should be refused, and returns the JSON."""

    http: httpx.Client
    model: str = "default"

    def call(self, method, path, /, table=None, fails=None, **options):
        if hasattr(table, "to_csv"):
            table = table.to_csv(index=False).encode()
        elif isinstance(table, Path):
            table = table.read_bytes()
        elif table is not None and not isinstance(table, bytes):
            table = json.dumps({"data": table}).encode()
        params = {"model": self.model} | options
        response = self.http.request(method, path, content=table, params=params)
        if fails:
            assert response.status_code == fails, response.text
            assert response.headers["content-type"] == "application/problem+json"
        else:
            assert response.is_success, response.text
        return strict_json(response)

    def get(self, path, **options):
        return self.call("GET", path, **options)

    def post(self, path, table, **options):
        return self.call("POST", path, table, **options)

    def train(self, table, **options):
        return self.post("/train", table, **options)

    def predict(self, table, **options):
        return self.post("/predict", table, **options)


def noted(reply, code):
    """The rows that have a note with this code."""
    return sorted({row for n in reply["notes"] if n["code"] == code for row in n.get("rows", [])})


def codes(reply):
    return {note["code"] for note in reply["notes"]}
