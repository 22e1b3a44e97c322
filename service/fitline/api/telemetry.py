"""Metrics and logs. Neither holds a model's name, a query, a key or data."""

import logging
import os
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any

import orjson
import prometheus_client as prometheus
from prometheus_client.multiprocess import MultiProcessCollector

from ..errors import FitlineError
from ..runtime.pipe import trace

prometheus.disable_created_metrics()  # type: ignore[no-untyped-call]
METHODS = frozenset({"GET", "POST", "PUT", "DELETE", "OPTIONS"})
SERIES_BYTES = 2**18  # room for over a thousand series
# Failures of what lies around the service. Their details name a cause, and quote no request.
_OUTSIDE_FAILURES = frozenset({"store_unavailable", "cluster_unavailable"})
_REQUESTS = prometheus.Counter(
    "fitline_requests", "Requests answered.", ["route", "method", "status", "code"]
)
_SECONDS = prometheus.Histogram(
    "fitline_request_seconds",
    "Time from a request's headers to the end of its reply.",
    ["route"],
    buckets=(0.0005, 0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60, 600),
)


def reserve_disk() -> None:
    """Workers share metrics in mapped files. A sparse one kills its writer if the disk is full."""
    folder = os.environ.get("PROMETHEUS_MULTIPROC_DIR")
    if folder:
        for kind in ("counter", "histogram"):
            with Path(folder, f"{kind}_{os.getpid()}.db").open("ab") as file:
                file.write(bytes(SERIES_BYTES))


def count(route: str, method: str, status: int, code: str, seconds: float) -> None:
    requests, times = _series(route, method, status, code)
    requests.inc()
    times.observe(seconds)


@cache
def _series(
    route: str, method: str, status: int, code: str
) -> tuple[prometheus.Counter, prometheus.Histogram]:
    return _REQUESTS.labels(route, method, status, code), _SECONDS.labels(route)


def metrics() -> bytes:
    if "PROMETHEUS_MULTIPROC_DIR" not in os.environ:
        return prometheus.generate_latest()
    registry = prometheus.CollectorRegistry()
    MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    return prometheus.generate_latest(registry)


def failure_fields(error: FitlineError) -> dict[str, Any]:
    """What the log may say of a failure."""
    if error.code in _OUTSIDE_FAILURES:
        return {"error": error.code, "cause": error.detail}
    return {"error": error.code}


def log(level: str, **fields: Any) -> None:
    with suppress(OSError):  # a full disk must not fail a request for want of a log line
        os.write(2, orjson.dumps({"time": datetime.now(UTC), "level": level, **fields}) + b"\n")


class LogHandler(logging.Handler):
    """Puts libraries' messages in the same form."""

    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage().partition("\n")[0]  # asyncio goes on to quote values
        fields: dict[str, Any] = {"message": message}
        if record.exc_info and record.exc_info[1]:
            fields["trace"] = trace(record.exc_info[1])
        log(record.levelname.lower(), **fields)
