"""What every request passes through: its id, the guards, errors, metrics and the log."""

import random
import re
from time import perf_counter

from fastapi import FastAPI
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..errors import FitlineError
from ..runtime.pipe import trace
from ..runtime.threads import Threads
from ..settings import PATH_PREFIX
from . import telemetry
from .access import PROBES, Access
from .error_responses import CLIENT_LEFT, problem
from .routes.scoring import predict
from .service import Service

_REQUEST_ID = re.compile(rb"[\w.:-]{1,128}")
_QUIET = PROBES | {"/metrics", "/predict"}  # logged only when they fail, or with access_log
_SELF_LINKING = ("/docs", "/openapi.json")  # FastAPI writes the service's own paths into these
_EXPOSED_HEADERS = (
    "Location",
    "Retry-After",
    "X-Request-ID",
    "X-Model",
    "X-Model-Version",
    "X-Table-Notes",
)


class Front:
    def __init__(self, app: FastAPI, service: Service) -> None:
        self._app = app
        self._service = service
        self._access = Access(service.settings)
        self._document_thread = Threads(1)
        self._inner: ASGIApp = self._dispatch
        if service.settings.cors_origins:
            self._inner = CORSMiddleware(
                self._dispatch,
                allow_origins=service.settings.cors_origins,
                allow_methods=["*"],
                allow_headers=["*"],
                expose_headers=_EXPOSED_HEADERS,
            )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started = perf_counter()
        status = CLIENT_LEFT
        if scope["method"] == "HEAD":  # uvicorn drops the body, as its own scope still says HEAD
            scope = {**scope, "method": "GET"}
        scope["fitline"] = self._service
        scope["fitline.headers"] = dict(scope["headers"])
        request_id = scope["fitline.headers"].get(b"x-request-id")
        if request_id is None or not _REQUEST_ID.fullmatch(request_id):
            request_id = b"%016x" % random.getrandbits(64)

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                scope["fitline.replied"] = True
                message["headers"] = [*message["headers"], (b"x-request-id", request_id)]
                if status != 200:
                    _prefix_location(message["headers"], self._path_prefix(scope))
            await send(message)

        await self._inner(scope, receive, send_with_id)
        self._record(scope, request_id, status, perf_counter() - started)

    async def _dispatch(self, scope: Scope, receive: Receive, send: Send) -> None:
        method, path = scope["method"], scope["path"]
        try:
            self._access.check(method, path, scope["fitline.headers"])
            if path == "/predict" and method == "POST":
                # FastAPI's routing costs more than a prediction does.
                scope["fitline.route"] = path
                response = await predict(Request(scope, receive))
                await response(scope, receive, send)
                return
            if path == "/openapi.json":  # built at its first use, which takes too long for the loop
                await self._document_thread.run(self._app.openapi)
            if path in _SELF_LINKING:
                prefix = self._path_prefix(scope)
                scope.update(root_path=prefix, path=prefix + path)
            await self._app(scope, receive, send)
        except ClientDisconnect:
            pass
        except Exception as error:
            if not isinstance(error, FitlineError):
                scope["fitline.trace"] = trace(error)
            if "fitline.replied" not in scope:
                await problem(scope, error)(scope, receive, send)

    def _path_prefix(self, scope: Scope) -> str:
        """What a proxy took off the front of the path, by the setting or by its own word."""
        if self._service.settings.root_path:
            return self._service.settings.root_path
        prefix: str = scope["fitline.headers"].get(b"x-forwarded-prefix", b"").decode("latin-1")
        if PATH_PREFIX.fullmatch(prefix):
            return prefix.removesuffix("/")
        return ""

    def _record(self, scope: Scope, request_id: bytes, status: int, seconds: float) -> None:
        route = scope.get("fitline.route") or getattr(scope.get("route"), "path", "other")
        method = scope["method"] if scope["method"] in telemetry.METHODS else "other"
        error = scope.get("fitline.error")
        code = error.code if error else ""
        telemetry.count(route, method, status, code, seconds)
        quiet = route in _QUIET or route.endswith("/infer")
        if quiet and status < 400 and not self._service.settings.access_log:
            return
        failure = telemetry.failure_fields(error) if error else {}
        if "fitline.trace" in scope:
            failure["trace"] = scope["fitline.trace"]
        telemetry.log(
            "error" if status >= 500 or code == "model_damaged" else "info",
            request_id=request_id.decode(),
            method=method,
            route=route,
            status=status,
            ms=round(seconds * 1000, 2),
            **failure,
        )


def _prefix_location(headers: list[tuple[bytes, bytes]], prefix: str) -> None:
    for position, (name, value) in enumerate(headers):
        if name == b"location":
            headers[position] = (name, prefix.encode() + value)
