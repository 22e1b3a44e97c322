"""Options out of a request, and replies into a response."""

from urllib.parse import parse_qsl

from pydantic import BaseModel
from starlette.requests import Request
from starlette.responses import Response

from ..errors import FitlineError
from ..options import OptionsT, parse
from ..runtime.rendering import JSON

_JSON_HEADER = (b"content-type", JSON.encode())
_VARY_HEADER = (b"vary", b"Accept")


def pairs(query: bytes) -> tuple[tuple[str, str], ...]:
    return tuple(parse_qsl(query.decode(errors="replace"), keep_blank_values=True))


def query_of(request: Request) -> tuple[tuple[str, str], ...]:
    return pairs(request.scope["query_string"])


def options_of(request: Request, schema: type[OptionsT]) -> OptionsT:
    """The query's options, on a route that takes no body. A body is refused: ignoring one could
    delete a whole model where a version was meant."""
    headers = request.scope["fitline.headers"]
    if int(headers.get(b"content-length", 0)) or b"transfer-encoding" in headers:
        detail = f"{request.method} takes no body. Put options in the query, or POST the table."
        raise FitlineError("unexpected_body", detail)
    return parse(schema, query_of(request))


class JsonBytes(Response):
    """A 200 with JSON that is already written, at a fraction of a general response's cost."""

    status_code = 200
    background = None

    def __init__(self, body: bytes) -> None:
        self.body = body
        self.raw_headers = [(b"content-length", b"%d" % len(body)), _JSON_HEADER, _VARY_HEADER]


def respond(reply: BaseModel, status: int = 200, **headers: str) -> Response:
    return Response(reply.model_dump_json(), status, headers, JSON)
