"""Routes that put a posted table to a model."""

import re
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import orjson
from fastapi import APIRouter, Request, Response
from starlette.responses import FileResponse
from starlette.types import Receive, Scope, Send

from ...model.predict import answer, is_quick, reply
from ...options import EvaluateOptions, Options, PredictOptions, ResidualOptions, check_names, parse
from ...replies import DegreeCurve, Drift, Predictions, Reply, Residuals, TableScore
from ...runtime import streaming, tasks
from ...runtime.context import Context, Post
from ...tables import Upload, unpack
from ..messages import ARROW, CSV, JSON, JsonBytes, pairs, query_of, respond
from ..openapi import HOUSES, operation, table_body
from ..receiving import Body, header
from ..service import service_of

router = APIRouter(tags=["Use"])
_FORMS = {JSON: "json", CSV: "csv", ARROW: "arrow"}
_OFFER = re.compile(r"([^\s,;]+)(?:[^,]*?;\s*q=(\d(?:\.\d*)?))?[^,]*")
MAX_CACHED = 500  # bytes of options; anything longer is rare, and would fill a cache
_HEADERS = {"model": "X-Model", "version": "X-Model-Version", "notes": "X-Table-Notes"}
_NEW_HOUSE = table_body([{"area": 80, "city": "Oslo"}])


@router.post("/predict", **operation(PredictOptions, Predictions, _NEW_HOUSE, also=(CSV, ARROW)))
async def predict(request: Request) -> Response:
    """Predict the target of each row."""
    service, body = service_of(request), await Body(request).read_start()
    media = _preferred(header(request, b"accept"))
    if media == JSON and body.complete and body.format == "json":
        payload = unpack(Upload(body.start, body.content_type), service.settings)
        options, reads_plainly = _options(request, payload.options)
        model = await service.models.get(options.model, options.version)
        batch = payload.plain(model.schema) if reads_plainly else None
        if batch and is_quick(model, batch, options):
            result = reply(model, answer(model, batch, options), options)
            return JsonBytes(orjson.dumps(result, option=orjson.OPT_SERIALIZE_NUMPY))
    async with AsyncExitStack() as stack:
        post = await stack.enter_async_context(_posted(request, body, PredictOptions))
        pool = service.scorers if post.upload.scratch else service.light
        about, content = await pool.run(streaming.predict, post, _FORMS[media])
        headers = {_HEADERS[key]: value for key, value in about.items() if value}
        if isinstance(content, Path):
            return _Spooled(content, headers, media, stack.pop_all())
    return Response(content, 200, headers, media)


@router.post("/evaluate", **operation(EvaluateOptions, TableScore, table_body(HOUSES)))
async def evaluate_table(request: Request) -> Response:
    """Score the served model on a labelled table."""
    return await _score(request, tasks.evaluate, EvaluateOptions)


@router.post("/residuals", **operation(ResidualOptions, Residuals, table_body(HOUSES)))
async def residuals(request: Request) -> Response:
    """Fitted values, residuals and leverage for a labelled table, the worst rows first."""
    return await _score(request, tasks.residuals, ResidualOptions)


@router.post("/drift", **operation(EvaluateOptions, Drift, table_body(HOUSES)))
async def drift(request: Request) -> Response:
    """Say which of the model's inputs have moved between its training rows and this table."""
    return await _score(request, tasks.drift, EvaluateOptions)


@router.post("/degree-curve", **operation(EvaluateOptions, DegreeCurve, table_body(HOUSES)))
async def higher_degrees(request: Request) -> Response:
    """Error against degree, past the model's own, on a labelled table. Nothing is stored."""
    trainers = service_of(request).trainers
    with trainers.place():
        async with (await Body(request).read_start()).spool() as upload:
            return respond(
                await trainers.run(tasks.higher_degrees, Post(query_of(request), upload))
            )


async def _score(
    request: Request, task: Callable[[Context, Post], Reply], schema: type[Options]
) -> Response:
    async with _posted(request, await Body(request).read_start(), schema) as post:
        return respond(await service_of(request).scorers.run(task, post))


@asynccontextmanager
async def _posted(request: Request, body: Body, schema: type[Options]) -> AsyncIterator[Post]:
    query = query_of(request)
    check_names(schema, (name for name, _ in query))
    with service_of(request).scorers.place():
        async with body.spool() as upload:
            yield Post(query, upload)


class _Spooled(FileResponse):
    """A reply in a scratch folder, which goes once the reply is sent or the client has left."""

    chunk_size = 2**20

    def __init__(self, path: Path, headers: dict[str, str], media: str, rest: AsyncExitStack):
        super().__init__(path, 200, headers, media)
        self._rest = rest

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with self._rest:
            await super().__call__(scope, receive, send)


@lru_cache(maxsize=64)
def _preferred(accept: str) -> str:
    """Of our media types, the first that has the highest quality."""
    offers = _OFFER.findall(accept[:MAX_CACHED].lower())
    ours = [(media, float(quality or 1)) for media, quality in offers if media in _FORMS]
    return str(max([*ours, (JSON, 1e-9)], key=lambda offer: offer[1])[0])


def _options(request: Request, body: dict[str, Any]) -> tuple[PredictOptions, bool]:
    """The same few requests come again and again, and validation costs as much as predicting."""
    query, key = request.scope["query_string"], orjson.dumps(body, default=repr) if body else b"{}"
    return (_validated if len(query) + len(key) <= MAX_CACHED else _validated.__wrapped__)(
        query, key
    )


@lru_cache(maxsize=1024)
def _validated(query: bytes, body: bytes) -> tuple[PredictOptions, bool]:
    options = parse(PredictOptions, pairs(query), orjson.loads(body))
    return options, options.reads_plainly
