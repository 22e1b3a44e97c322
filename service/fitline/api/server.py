"""Running the application under uvicorn."""

import os
import socket
import tempfile
from contextlib import ExitStack
from ipaddress import ip_address

import uvicorn
from starlette.types import ASGIApp

from ..errors import FitlineError
from ..settings import Settings
from ..store import Store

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
    settings = Settings()
    if not (settings.keyed or settings.no_auth or _is_loopback(settings.host)):
        detail = (
            f"Anyone who can reach {settings.host} could use and delete models. Set "
            "FITLINE_API_KEY, or pass --no-auth if something else guards the service."
        )
        raise FitlineError("no_key", detail)
    Store(settings.store).backend.check()
    with ExitStack() as stack:
        if settings.workers > 1:
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="fitline-metrics-"))
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        uvicorn.run(
            f"{__name__}:application",
            factory=True,
            host=settings.host,
            port=settings.port,
            workers=settings.workers,
            ws="none",
            log_config=_LOGGING,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=75,  # longer than proxies keep a connection idle
        )


def application() -> ASGIApp:
    from .app import create_app  # the supervisor of several workers has no need of it

    return create_app(Settings())


def _is_loopback(host: str) -> bool:
    try:
        return all(ip_address(info[4][0]).is_loopback for info in socket.getaddrinfo(host, None))
    except OSError:
        return False
