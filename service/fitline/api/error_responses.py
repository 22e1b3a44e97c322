"""The one place where errors become HTTP."""

from http import HTTPStatus

import orjson
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.types import Scope

from ..errors import FitlineError

PROBLEM = "application/problem+json"
CLIENT_LEFT = 499  # only ever in logs and metrics
# Any other code is a 422: the request was understood, and cannot be done as it stands.
STATUS = {
    "bad_request": 400,
    "unauthorized": 401,
    "forbidden": 403,
    "model_not_found": 404,
    "version_not_found": 404,
    "job_not_found": 404,
    "not_found": 404,
    "method_not_allowed": 405,
    "upload_stalled": 408,
    "job_in_use": 409,
    "model_damaged": 409,
    "model_too_new": 409,
    "version_is_live": 409,
    "too_large": 413,
    "unsupported_encoding": 415,
    "internal_error": 500,
    "busy": 503,
    "cluster_unavailable": 503,
    "out_of_memory": 503,
    "store_unavailable": 503,
    "worker_died": 503,
    "store_full": 507,
    "scratch_full": 507,
}
_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    415: {"Accept-Encoding": "gzip, deflate"},
    408: {"Connection": "close"},
    503: {"Retry-After": "1"},
}


def describe(error: FitlineError) -> dict[str, object]:
    status = STATUS.get(error.code, 422)
    problem = {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status}
    return problem | {"code": error.code, "detail": error.detail, **error.facts}


def as_error(error: Exception) -> FitlineError:
    if isinstance(error, FitlineError):
        return error
    if isinstance(error, MemoryError):
        return FitlineError("out_of_memory", "The service ran out of memory. Send less, or retry.")
    if isinstance(error, HTTPException):
        return FitlineError("not_found", "There is no such route. See /docs.")
    detail = "Something went wrong in fitline itself. Its log has a trace under this request's id."
    return FitlineError("internal_error", detail)


def problem(scope: Scope, cause: Exception) -> Response:
    error = as_error(cause)
    scope["fitline.error"] = FitlineError(error.code, error.detail)  # which keeps no frame alive
    status = STATUS.get(error.code, 422)
    headers = _HEADERS.get(status)
    if scope["path"].startswith("/v2"):  # the Open Inference Protocol has a form of its own
        return Response(orjson.dumps({"error": str(error)}), status, headers, "application/json")
    return Response(orjson.dumps(describe(error)), status, headers, PROBLEM)
