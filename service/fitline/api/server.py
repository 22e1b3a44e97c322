"""Running the application under uvicorn."""

import gc
import logging
import multiprocessing
import os
import signal
import socket
import sys
import threading
from contextlib import suppress
from functools import partial
from ipaddress import ip_address
from pathlib import Path

import uvicorn
from pydantic import ValidationError
from starlette.types import ASGIApp
from uvicorn.supervisors import Multiprocess

from ..errors import FitlineError
from ..limits import MIB
from ..runtime.allocator import reuse_memory
from ..runtime.scratch import held_folder
from ..settings import Settings
from ..store import Store
from .http11 import Connection

# A proxy must be the one to close an idle connection, or it may send a request into one that is
# closing. Caddy keeps one for 120 s, and Google's load balancers for 600 s.
KEEP_ALIVE_SECONDS = 620
_LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "handlers": {"json": {"class": "fitline.api.telemetry.LogHandler"}},
    "root": {"handlers": ["json"], "level": "WARNING"},
    "loggers": {"uvicorn.error": {"level": "INFO"}},
}


def serve(**flags: str) -> None:
    """`flags` are settings as they were typed. They reach each worker through the environment."""
    os.environ.update({f"FITLINE_{name.upper()}": value for name, value in flags.items()})
    settings = _settings()
    _check(settings)
    Store(settings.store).backend.create()
    config = uvicorn.Config(
        f"{__name__}:application",
        factory=True,
        host=settings.host,
        port=settings.port,
        workers=settings.workers,
        http=partial(Connection, settings),  # type: ignore[arg-type]
        ws="none",
        log_config=_LOGGING,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
    )
    if settings.workers == 1:
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run()
        return
    with held_folder() as folder:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = str(folder)
        _Supervisor(config, [config.bind_socket()]).run()


class _Supervisor(Multiprocess):
    def terminate_all(self) -> None:
        for listener in self.sockets:  # or new clients would hang until the last request is done
            listener.close()
        super().terminate_all()


def application() -> ASGIApp:
    from .app import create_app  # the supervisor of several workers has no need of it

    logging.captureWarnings(True)
    threading.excepthook = _log_thread_failure
    supervisor = multiprocessing.parent_process()
    if supervisor:
        threading.Thread(target=_stop_after, args=[supervisor], daemon=True).start()
    sys.setswitchinterval(0.001)  # how long a thread that loads a model can hold up the loop
    reuse_memory(4 * MIB)
    app = create_app(Settings())
    gc.freeze()  # what start-up made stays, so collections need not walk it
    gc.set_threshold(10_000)  # and a request's own objects are gone before one is due
    return app


def _stop_after(supervisor: multiprocessing.process.BaseProcess) -> None:
    """Workers that outlived a killed supervisor would keep the port from its successor."""
    supervisor.join()
    os.kill(os.getpid(), signal.SIGTERM)


def _log_thread_failure(failure: threading.ExceptHookArgs) -> None:
    if failure.exc_type is not EOFError:  # which is how uvicorn's heartbeat ends
        logging.error("A thread failed.", exc_info=failure.exc_value)


def _settings() -> Settings:
    try:
        return Settings()
    except ValidationError as failure:
        error = failure.errors(include_input=False)[0]  # the input may be a key
    name = str(error["loc"][0])
    reason = error["msg"].removeprefix("Value error, ")
    detail = f"--{name.replace('_', '-')} (FITLINE_{name.upper()}) is not valid: {reason}."
    raise FitlineError("invalid_setting", detail)


def _check(settings: Settings) -> None:
    if not (_is_loopback(settings.host) or settings.keyed or settings.no_auth):
        detail = (
            f"Anyone who can reach {settings.host} could use and delete models. Set "
            "FITLINE_API_KEY, or pass --no-auth if something else guards the service."
        )
        raise FitlineError("no_key", detail)
    root = settings.data_root
    if root and not root.startswith("s3://") and not Path(root).is_dir():
        raise FitlineError("invalid_setting", f"--data-root {root!r} is not a folder.")


def _is_loopback(host: str) -> bool:
    try:
        return all(ip_address(info[4][0]).is_loopback for info in socket.getaddrinfo(host, None))
    except (OSError, UnicodeError):
        raise FitlineError("invalid_setting", f"--host {host!r} is not an address.") from None
