"""Routes that list, promote and delete models."""

from asyncio import to_thread
from typing import Annotated

import orjson
from fastapi import APIRouter, Path, Request, Response

from ...errors import FitlineError
from ...options import Deletion, Lookup, Named, Options, Page, Promotion, parse
from ...replies import Entry, History, Identity, Listed, Listing, Trained
from ...store import Store
from ..messages import JSON, options_of, query_of, respond
from ..openapi import operation
from ..receiving import Body
from ..service import service_of

router = APIRouter(tags=["Manage"])
Name = Annotated[
    str, Path(description="The model's name.", openapi_examples={"": {"value": "default"}})
]
_PROMOTION = {JSON: {"schema": Promotion.model_json_schema(), "example": {"version": 1}}}


def _checked(name: str) -> str:
    return parse(Named, [("model", name)]).model


@router.get("/models", **operation(Page, Listing))
async def list_models(request: Request) -> Response:
    """The stored models, by name."""
    return respond(await to_thread(_listing, service_of(request).store, options_of(request, Page)))


def _listing(store: Store, page: Page) -> Listing:
    names, end, models = store.names(), page.offset + page.limit, []
    for name in names[page.offset : end]:
        try:
            index = store.index(name)
            models.append(Listed(model=name, version=index.live, versions=len(index.versions)))
        except FitlineError as error:
            if error.code != "model_damaged":
                raise
            models.append(Listed(model=name, version=None, versions=0))
    return Listing(models=models, total=len(names), next=end if end < len(names) else None)


@router.get("/models/{name}", **operation(Lookup, Trained))
async def describe_model(request: Request, name: Name) -> Response:
    """A version, as its training described it."""
    model = await service_of(request).models.get(
        _checked(name), options_of(request, Lookup).version
    )
    return respond(model.description)


@router.get("/models/{name}/versions", **operation(None, History))
async def list_versions(request: Request, name: Name) -> Response:
    """A model's versions, the oldest first."""
    options_of(request, Options)
    index = await to_thread(service_of(request).store.index, _checked(name))
    index.resolve(next(iter(index.versions), None))
    versions = [Entry(version=n, live=n == index.live, **e) for n, e in index.versions.items()]
    return respond(History(model=name, version=index.live, versions=versions))


@router.put("/models/{name}/live", **operation(None, Identity, _PROMOTION))
async def set_live(request: Request, name: Name) -> Response:
    """Promote a version, or roll back to one."""
    service, body = service_of(request), await Body(request).read_start()
    try:
        version = parse(Promotion, query_of(request), {**orjson.loads(body.start or "{}")}).version
    except (orjson.JSONDecodeError, TypeError):
        raise FitlineError("invalid_json", 'The body must be JSON like {"version": 2}.') from None
    await to_thread(service.store.promote, _checked(name), version)
    service.models.forget(name)
    return respond(Identity(model=name, version=version))


@router.delete("/models/{name}", **operation(Deletion, None, status=204))
async def delete_model(request: Request, name: Name) -> Response:
    """Delete a model with all its versions, or one version that is not live."""
    service, asked = service_of(request), options_of(request, Deletion)
    await to_thread(service.store.delete, _checked(name), asked.version)
    service.models.forget(name)
    return Response(status_code=204)
