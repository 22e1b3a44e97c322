"""The application, put together."""

import warnings
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import Depends, FastAPI, Request, Response
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.routing import Route
from starlette.types import ASGIApp

from ..errors import FitlineError
from ..runtime.scratch import sweep
from ..settings import Settings
from .error_responses import CLIENT_LEFT, problem
from .front import Front
from .openapi import complete_document
from .routes import download, health, inspection, jobs, management, page, publishing, scoring
from .service import Service
from .telemetry import reserve_disk
from .v2 import endpoints as v2

_ROUTES = (publishing, jobs, scoring, download, inspection, management, v2, health, page)
_DESCRIPTION = """Post a table, get a linear model.

The body is a table and the options are query parameters; a JSON body may carry the same options
beside its table. Try **/train** first: the other examples use the model that it makes."""


def create_app(settings: Settings) -> ASGIApp:
    warnings.simplefilter("ignore", RuntimeWarning)  # results are checked for overflow instead
    service = Service(settings)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        sweep()
        reserve_disk()
        service.start()
        yield
        await service.close()

    async def refuse(request: Request, error: Exception) -> Response:
        if isinstance(error, ClientDisconnect):
            return Response(status_code=CLIENT_LEFT)
        if not (isinstance(error, HTTPException) and error.status_code == 405):
            return problem(request.scope, error)
        methods = _methods(request.scope["path"])
        refusal = FitlineError("method_not_allowed", f"This route takes {methods}. See /docs.")
        response = problem(request.scope, refusal)
        response.headers["Allow"] = methods
        return response

    failures = (FitlineError, HTTPException, ClientDisconnect, Exception)
    # The front checks keys; this only gives the page its Authorize button.
    bearer = []
    if settings.keyed:
        bearer.append(Depends(HTTPBearer(auto_error=False)))
    app = FastAPIOffline(
        title="fitline",
        version=version("fitline"),
        description=_DESCRIPTION,
        redoc_url=None,
        lifespan=lifespan,
        dependencies=bearer,
        exception_handlers=dict.fromkeys(failures, refuse),
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        swagger_ui_parameters={"validatorUrl": None, "defaultModelsExpandDepth": 0},
    )
    for routes in _ROUTES:
        app.include_router(routes.router)
    complete_document(app)
    return Front(app, service)


def _methods(path: str) -> str:
    """The methods that a path takes. Starlette would name only those of its first route."""
    methods: set[str] = set()
    for module in _ROUTES:
        for route in module.router.routes:
            if isinstance(route, Route) and route.path_regex.match(path):
                methods.update(route.methods or ())
    if not methods or "GET" in methods:  # any other path is one of FastAPI's own pages
        methods.update(["GET", "HEAD"])
    return ", ".join(sorted(methods))
