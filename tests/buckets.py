"""A real S3 server for tests, and a relay that stands for the network between it and a client."""

import atexit
import http.client
import itertools
import os
import secrets
import shutil
import subprocess
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from obstore.exceptions import BaseError
from obstore.store import S3Store

from tests.servers import free_port

BUCKET = "fitline"
KEYS = {"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "only-for-tests"}
ERRORS = {403: b"AccessDenied", 503: b"SlowDown"}
_prefixes = itertools.count()


def variables(port):
    """What a process needs in its environment to use the S3 server at this port."""
    return KEYS | {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}", "AWS_ALLOW_HTTP": "true"}


@dataclass
class Seaweed:
    port: int
    process: subprocess.Popen

    @property
    def env(self):
        return variables(self.port)

    def new_url(self):
        return f"s3://{BUCKET}/place{next(_prefixes)}"

    def client(self, url, timeout="60s"):
        return S3Store.from_url(
            url,
            endpoint=self.env["AWS_ENDPOINT_URL"],
            access_key_id=KEYS["AWS_ACCESS_KEY_ID"],
            secret_access_key=KEYS["AWS_SECRET_ACCESS_KEY"],
            client_options={"allow_http": True, "timeout": timeout},
            retry_config={"max_retries": 0},
        )


@cache
def seaweed():
    """One SeaweedFS for the whole run, since it takes seconds to start."""
    local = Path(__file__).parents[1] / ".venv-s3" / "bin"
    if not (weed := shutil.which("weed") or shutil.which("weed", path=local)):
        pytest.skip("needs SeaweedFS 4.18 or later: put weed on PATH or in .venv-s3/bin")
    folder = Path(tempfile.mkdtemp(prefix="weed-"))
    parts = ("master", "volume", "filer", "s3")
    ports = {f"{part}.port{kind}": free_port() for part in parts for kind in ("", ".grpc")}
    flags = ports | {
        "dir": folder,
        "ip": "127.0.0.1",
        "ip.bind": "127.0.0.1",
        "master.telemetry": "false",
        "master.electionTimeout": "300ms",
        "master.heartbeatInterval": "50ms",
        "master.volumeSizeLimitMB": 1024,
        "volume.max": 50,
        "volume.minFreeSpace": "10MiB",
        "s3": "true",
        "s3.port.iceberg": 0,
        "s3.localSocket": folder / "s3.sock",
        "filer.localSocket": folder / "filer.sock",
    }
    env = os.environ | KEYS | {"WEED_MASTER_VOLUME_GROWTH_COPY_1": "1"}  # one volume will do
    with (folder / "log").open("wb") as log:
        command = [weed, "server", *(f"-{name}={value}" for name, value in flags.items())]
        process = subprocess.Popen(command, cwd=folder, env=env, stdout=log, stderr=log)

    @atexit.register
    def stop():
        process.kill()
        process.wait()
        shutil.rmtree(folder)
        for part in parts:
            Path(f"/tmp/seaweedfs-{part}-grpc-{ports[f'{part}.port.grpc']}.sock").unlink(True)

    server, deadline = Seaweed(ports["s3.port"], process), time.monotonic() + 90
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(BaseError, OSError):
            # The first write makes the bucket; later ones wait until the master is 15 s old.
            for _ in range(2):
                server.client(f"s3://{BUCKET}", "500ms").put(secrets.token_hex(), b"ready")
            return server
        time.sleep(0.1)
    raise RuntimeError(f"SeaweedFS did not start:\n{(folder / 'log').read_text()[-3000:]}")


class _Forward(BaseHTTPRequestHandler):
    def forward(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        replies = []

        def deliver():
            link = http.client.HTTPConnection("127.0.0.1", self.server.target, timeout=30)
            link.request(self.command, self.path, body, dict(self.headers))
            replies.append((reply := link.getresponse(), reply.read()))
            link.close()

        self.server.requests.append((self.command, self.path))
        fault = self.server.fault(self.command, self.path, deliver)
        if fault in ERRORS:
            self.send_response(fault)
            self.end_headers()
            self.wfile.write(b"<Error><Code>%s</Code></Error>" % ERRORS[fault])
        if fault:
            return
        deliver()
        reply, content = replies[-1]
        self.send_response_only(reply.status)
        for name, value in reply.getheaders():
            if name.lower() != "transfer-encoding":
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass

    do_HEAD = do_GET = do_PUT = do_POST = do_DELETE = forward


class _Relay(ThreadingHTTPServer):
    request_queue_size = 256


@contextmanager
def relay():
    """Set its `fault(method, path, deliver)`: a result in ERRORS is answered as S3 would, and any
    other true result hangs up with no answer."""
    with _Relay(("127.0.0.1", 0), _Forward) as server:
        server.fault, server.requests = lambda *_: False, []
        server.env, server.target = variables(server.server_port), seaweed().port
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def eventually(condition, seconds=60):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.02)
    return value
