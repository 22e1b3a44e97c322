"""Routes that list, promote and delete models."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Annotated

import orjson
from fastapi import APIRouter, Path, Request, Response
from pydantic import ValidationError

from ...errors import FitlineError
from ...options import Deletion, Lookup, Named, Options, Page, Promotion, parse
from ...replies import Entry, History, Identity, Listed, Listing, Trained
from ...runtime.rendering import JSON
from ...store import Store, damaged_index
from ..messages import options_of, query_of, respond
from ..openapi import operation
from ..receiving import Body
from ..service import service_of

router = APIRouter(tags=["Manage"])
Name = Annotated[
    str, Path(description="The model's name.", openapi_examples={"": {"value": "default"}})
]
READERS = 16  # of a page's indexes at once, since each may be a request to S3
_PROMOTION = {JSON: {"schema": Promotion.model_json_schema(), "example": {"version": 1}}}


def _checked(name: str) -> str:
    return parse(Named, [("model", name)]).model


@router.get("/models", **operation(Page, Listing))
async def list_models(request: Request) -> Response:
    """The stored models, by name."""
    service, page = service_of(request), options_of(request, Page)
    return respond(await service.store_threads.run(_listing, service.store, page))


def _listing(store: Store, page: Page) -> Listing:
    names = store.names()
    end = page.offset + page.limit
    with ThreadPoolExecutor(READERS) as threads:
        listed = threads.map(partial(_listed, store), names[page.offset : end])
        models = [model for model in listed if model]
    return Listing(models=models, total=len(names), next=end if end < len(names) else None)


def _listed(store: Store, name: str) -> Listed | None:
    """None for a model that is being deleted. A damaged one is listed, with no versions."""
    try:
        index = store.index(name)
    except FitlineError as error:
        if error.code != "model_damaged":
            raise
        return Listed(model=name, version=None, versions=0)
    if not index.versions:
        return None
    return Listed(model=name, version=index.live, versions=len(index.versions))


@router.get("/models/{name}", **operation(Lookup, Trained))
async def describe_model(request: Request, name: Name) -> Response:
    """A version, as its training described it."""
    model = await service_of(request).models.get(
        _checked(name), options_of(request, Lookup).version
    )
    return respond(model.trained)


@router.get("/models/{name}/versions", **operation(None, History))
async def list_versions(request: Request, name: Name) -> Response:
    """A model's versions, the oldest first."""
    options_of(request, Options)
    service = service_of(request)
    return await service.store_threads.run(_history, service.store, _checked(name))


def _history(store: Store, name: str) -> Response:
    index = store.index(name)
    index.require_versions()
    versions = []
    for number, entry in index.versions.items():
        try:
            versions.append(Entry(**entry | {"version": number, "live": number == index.live}))
        except ValidationError:
            raise damaged_index(name) from None
    return respond(History(model=name, version=index.live, versions=versions))


@router.put("/models/{name}/live", **operation(None, Identity, _PROMOTION))
async def set_live(request: Request, name: Name) -> Response:
    """Promote a version, or roll back to one."""
    service, body = service_of(request), await Body(request).read_start()
    try:
        in_body = {**orjson.loads(body.start or "{}")}
    except (orjson.JSONDecodeError, TypeError):
        raise FitlineError("invalid_json", 'The body must be JSON like {"version": 2}.') from None
    version = parse(Promotion, query_of(request), in_body).version
    await service.store_threads.run(service.store.promote, _checked(name), version)
    service.models.forget(name)
    return respond(Identity(model=name, version=version))


@router.delete("/models/{name}", **operation(Deletion, None, status=204))
async def delete_model(request: Request, name: Name) -> Response:
    """Delete a model with all its versions, or one version that is not live."""
    service, asked = service_of(request), options_of(request, Deletion)
    await service.store_threads.run(service.store.delete, _checked(name), asked.version)
    service.models.forget(name)
    return Response(status_code=204)
