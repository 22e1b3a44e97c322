"""Options out of a request, and replies into a response."""

from functools import lru_cache
from urllib.parse import parse_qsl

from pydantic import BaseModel
from starlette.requests import Request
from starlette.responses import Response

from ..errors import FitlineError
from ..options import OptionsT, parse

JSON = "application/json"
CSV = "text/csv"
ARROW = "application/vnd.apache.arrow.stream"
MAX_CACHED = 500  # bytes of options; anything longer is rare, and would fill a cache


@lru_cache(maxsize=256)
def _pairs(query: bytes) -> tuple[tuple[str, str], ...]:
    return tuple(parse_qsl(query.decode(errors="replace"), keep_blank_values=True))


def query_of(request: Request) -> tuple[tuple[str, str], ...]:
    query = request.scope["query_string"]
    return _pairs(query) if len(query) <= MAX_CACHED else _pairs.__wrapped__(query)


def options_of(request: Request, schema: type[OptionsT]) -> OptionsT:
    """For a route that takes no body. Ignoring one could delete a model in place of a version."""
    headers = request.scope["fitline.headers"]
    if int(headers.get(b"content-length", 0)) or b"transfer-encoding" in headers:
        detail = f"{request.method} takes no body. Put options in the query, or POST the table."
        raise FitlineError("unexpected_body", detail)
    return parse(schema, query_of(request))


def respond(reply: BaseModel, status: int = 200, **headers: str) -> Response:
    return Response(reply.model_dump_json(), status, headers, JSON)
