"""fitline and its peers as processes on loopback."""

import http.client
import json
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from benchmarks.run import SERVER_CORE

ROOT = Path(__file__).parent.parent
FITLINE = Path(sys.executable).with_name("fitline")
HOST = "127.0.0.1"
# fitline runs at its defaults, and nothing starts slowly for want of cached bytecode.
ENVIRONMENT = {
    name: value
    for name, value in os.environ.items()
    if not name.startswith(("FITLINE_", "PYTHONDONTWRITEBYTECODE"))
} | {"ORT_DISABLE_TELEMETRY": "1", "OTEL_SDK_DISABLED": "true", "PYTHONPATH": str(ROOT)}


@dataclass(frozen=True)
class Server:
    port: int
    process: subprocess.Popen

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.port}"

    def call(self, path: str, body: bytes | Path | None = None, accept: str = "*/*") -> bytes:
        """GET, or POST JSON or a file. The kernel sends files, so that the client costs little."""
        with closing(http.client.HTTPConnection(HOST, self.port, timeout=300)) as connection:
            if isinstance(body, Path):
                headers = {"Accept": accept, "Content-Length": body.stat().st_size}
                connection.request("POST", path, headers=headers)
                with body.open("rb") as file:
                    connection.sock.sendfile(file)
            else:
                headers = {"Accept": accept, "Content-Type": "application/json"}
                connection.request("POST" if body else "GET", path, body, headers)
            reply = connection.getresponse()
            content = reply.read()
        assert reply.status < 300, f"{path}: {reply.status} {content[:500]!r}"
        return content

    def json(self, path: str, body: bytes | Path | None = None) -> Any:
        return json.loads(self.call(path, body))

    def megabytes(self, *fields: str) -> float:
        """These fields of /proc/PID/status, summed over the server's processes."""
        parent = psutil.Process(self.process.pid)
        total = 0
        for process in [parent, *parent.children(recursive=True)]:
            with suppress(OSError):  # It may have just ended.
                lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
                total += sum(int(line.split()[1]) for line in lines if line.startswith(fields))
        return total * 1024 / 1e6


def free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def running(command: list, port: int, ready: str, folder: Path, pinned: bool) -> Iterator[Server]:
    pin = ["taskset", "-c", SERVER_CORE] if pinned else []
    log = folder / f"{port}.log"
    with log.open("w") as output:
        arguments = [str(word) for word in pin + command]
        process = subprocess.Popen(
            arguments, cwd=folder, env=ENVIRONMENT, stdout=output, stderr=output, process_group=0
        )
    server, deadline = Server(port, process), time.monotonic() + 90
    try:
        while True:
            with suppress(OSError, AssertionError):
                server.call(ready)
                break
            assert process.poll() is None, log.read_text()
            assert time.monotonic() < deadline, log.read_text()
            time.sleep(0.005)
        yield server
    finally:
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(10)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


def fitline(folder: Path, *flags: object, pinned: bool = False) -> AbstractContextManager[Server]:
    port = free_port()
    command = [FITLINE, "serve", "--port", port, "--store", folder / "store", *flags]
    return running(command, port, "/readyz", folder, pinned)


def fastapi(folder: Path) -> AbstractContextManager[Server]:
    """The hand-written service, on the NAME.joblib models in `folder`."""
    port = free_port()
    command = [sys.executable, "-m", "uvicorn", "benchmarks.peers.handwritten:app", "--host", HOST]
    command += ["--port", port, "--no-access-log", "--no-proxy-headers", "--no-server-header"]
    return running(command, port, "/openapi.json", folder, pinned=True)


def mlserver(folder: Path) -> AbstractContextManager[Server]:
    """MLServer on the NAME.joblib models in `folder`, with all that slows it turned off."""
    port = free_port()
    settings = {"host": HOST, "http_port": port, "grpc_port": free_port(), "parallel_workers": 0}
    settings |= {"debug": False, "metrics_endpoint": None, "gzip_enabled": False}
    (folder / "settings.json").write_text(json.dumps(settings))
    for file in folder.glob("*.joblib"):
        model = {"implementation": "mlserver_sklearn.SKLearnModel", "name": file.stem}
        (folder / file.stem).mkdir(exist_ok=True)
        (folder / file.stem / "model-settings.json").write_text(
            json.dumps(model | {"parameters": {"uri": str(file)}})
        )
    command = [ROOT / ".venv-clients/bin/mlserver", "start", folder]
    return running(command, port, f"/v2/models/{file.stem}/ready", folder, pinned=True)
