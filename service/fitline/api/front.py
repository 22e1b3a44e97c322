"""What every request passes through: its id, the guards, errors, metrics and the log."""

import random
import re
from time import perf_counter

from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..errors import FitlineError
from ..runtime.pipe import trace
from . import telemetry
from .access import PROBES, Access
from .problems import CLIENT_LEFT, problem
from .routes.scoring import predict
from .service import Service

_REQUEST_ID = re.compile(rb"[\w.:-]{1,128}")
_QUIET = PROBES | {"/metrics", "/predict"}  # logged only when they fail, or with access_log


class Front:
    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app, self._service, self._access = app, service, Access(service.settings)
        self._inner: ASGIApp = self._dispatch
        if origins := service.settings.cors_origins:
            exposed = ["Location", "Retry-After", "X-Request-ID", "X-Model", "X-Model-Version"]
            exposed += ["X-Table-Notes"]
            self._inner = CORSMiddleware(
                self._dispatch, origins, ["*"], allow_headers=["*"], expose_headers=exposed
            )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, status = perf_counter(), CLIENT_LEFT
        if scope["method"] == "HEAD":  # uvicorn drops the body, as its own scope still says HEAD
            scope = {**scope, "method": "GET"}
        scope["fitline"], scope["fitline.headers"] = self._service, dict(scope["headers"])
        request_id = scope["fitline.headers"].get(b"x-request-id")
        if request_id is None or not _REQUEST_ID.fullmatch(request_id):
            request_id = b"%016x" % random.getrandbits(64)

        async def mark(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                scope["fitline.replied"] = True
                message["headers"] = [*message["headers"], (b"x-request-id", request_id)]
            await send(message)

        await self._inner(scope, receive, mark)
        return self._record(scope, request_id, status, perf_counter() - started)

    async def _dispatch(self, scope: Scope, receive: Receive, send: Send) -> None:
        method, path = scope["method"], scope["path"]
        try:
            self._access.check(method, path, scope["fitline.headers"])
            if path == "/predict" and method == "POST":
                # FastAPI's routing costs more than a prediction does.
                scope["fitline.route"] = path
                await (await predict(Request(scope, receive)))(scope, receive, send)
            else:
                await self._app(scope, receive, send)
        except ClientDisconnect:
            pass
        except Exception as error:
            if not isinstance(error, FitlineError):
                scope["fitline.trace"] = trace(error)
            if "fitline.replied" not in scope:
                await problem(scope, error)(scope, receive, send)

    def _record(self, scope: Scope, request_id: bytes, status: int, seconds: float) -> None:
        route = scope.get("fitline.route") or getattr(scope.get("route"), "path", "other")
        method = scope["method"] if scope["method"] in telemetry.METHODS else "other"
        code = scope.get("fitline.error", "")
        telemetry.count(route, method, status, code, seconds)
        quiet = route in _QUIET or route.endswith("/infer")
        if status >= 400 or not quiet or self._service.settings.access_log:
            telemetry.log(
                "error" if status >= 500 or code == "model_damaged" else "info",
                request_id=request_id.decode(),
                method=method,
                route=route,
                status=status,
                ms=round(seconds * 1000, 2),
                **{k: scope[f"fitline.{k}"] for k in ("error", "trace") if f"fitline.{k}" in scope},
            )
