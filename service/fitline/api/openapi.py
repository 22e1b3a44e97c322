"""The OpenAPI description of routes that read their own options and bodies.

It keeps to what client generators can turn into plain types: a body or a reply has one shape.
"""

from functools import cache
from typing import Any

from fastapi import FastAPI, Response
from pydantic import BaseModel

from ..replies import Problem
from ..runtime.rendering import JSON
from .error_responses import PROBLEM

# Synthetic. Training on these and then pressing "Try it out" anywhere else works.
HOUSES = [
    {"area": area, "city": city, "price": price}
    for area, city, price in [
        (48, "Oslo", 251),
        (55, "Rome", 208),
        (62, "Oslo", 318),
        (70, "Rome", 271),
        (77, "Oslo", 366),
        (85, "Rome", 342),
        (93, "Oslo", 441),
        (104, "Rome", 409),
        (112, "Oslo", 505),
        (125, "Rome", 502),
    ]
]
BINARY = "application/octet-stream"
_FILE = {
    "type": "string",
    "format": "binary",
    "description": "CSV, TSV, xlsx, Parquet, Arrow IPC or JSON Lines; gzip is allowed.",
}
_BODIES = {
    "Table": {
        "description": "A table, and beside it any of the options.",
        "type": "object",
        "properties": {
            "data": {"description": "Records, one record, or columns."},
            "X": {"type": "array", "items": {}, "description": "Rows of numbers."},
            "y": {"type": "array", "items": {}, "description": "The target of each row."},
        },
        "additionalProperties": True,
    },
    "TableForm": {"type": "object", "required": ["file"], "properties": {"file": _FILE}},
}
# Pydantic keeps its own names for a bound that is added to an annotated type.
_BOUNDS = {"ge": "minimum", "gt": "exclusiveMinimum", "le": "maximum", "lt": "exclusiveMaximum"}


def table_body(records: list[dict[str, Any]], **options: Any) -> dict[str, Any]:
    """Every way to post a table. The JSON example has `records`, with the `options` beside them."""
    return {
        JSON: {"schema": _named("Table"), "example": {**options, "data": records}},
        "multipart/form-data": {"schema": _named("TableForm")},
        BINARY: {"schema": _FILE},
    }


def operation(
    options: type[BaseModel] | None,
    reply: Any,
    body: dict[str, Any] | None = None,
    status: int = 200,
    also: tuple[str, ...] = (),
    others: dict[int | str, dict[str, Any]] | None = None,
) -> dict[str, Any]:
    """A route decorator's arguments. `also` lists the reply's other media types. They are named
    in words, since a generated client would take them for other shapes of the JSON reply."""
    fields = {}
    if options:
        fields = options.model_json_schema()["properties"]
    extra: dict[str, Any] = {"parameters": [_parameter(*field) for field in fields.items()]}
    if body:
        extra["requestBody"] = {"required": True, "content": body}
    success = {}
    if also:
        accepts = " or ".join(f"`Accept: {media}`" for media in also)
        success["description"] = f"JSON. With {accepts}, a table in that form."
    failure = {"content": {PROBLEM: {"schema": _named("Problem")}}}
    responses: dict[int | str, dict[str, Any]] = {
        status: success,
        **(others or {}),
        "422": {"description": "The options or the table cannot be used.", **failure},
        "default": {"description": "Any other failure.", "model": Problem, **failure},
    }
    return {
        "response_model": reply,
        "status_code": status,
        "responses": responses,
        "openapi_extra": extra,
    }


def file_operation(options: type[BaseModel]) -> dict[str, Any]:
    """As `operation`, for a route that answers with a file. Bytes come first, because a generated
    client reads every reply as the first media type."""
    content = {
        BINARY: {"schema": {"type": "string", "format": "binary"}},
        "text/plain": {"schema": {"type": "string"}},
        JSON: {"schema": {"type": "object", "additionalProperties": True}},
    }
    file = {"description": "The file.", "content": content}
    return operation(options, None, others={200: file}) | {"response_class": Response}


def complete_document(app: FastAPI) -> None:
    """Make the app's document include the bodies' schemas, and use standard keywords only."""
    generate = app.openapi

    @cache
    def document() -> dict[str, Any]:
        generated = generate()
        generated["components"]["schemas"] |= _BODIES
        return dict(_standard(generated))

    app.openapi = document  # type: ignore[method-assign]  # as FastAPI's own docs do


def _standard(node: Any) -> Any:
    """A `const` becomes an `enum` of one: openapi-python-client cannot read it in a union."""
    if isinstance(node, list):
        return [_standard(item) for item in node]
    if not isinstance(node, dict):
        return node
    result = {}
    for key, value in node.items():
        if key == "const":
            result["enum"] = [value]
        elif key in _BOUNDS:
            result[_BOUNDS[key]] = value
        else:
            result[key] = _standard(value)
    return result


def _named(schema: str) -> dict[str, str]:
    return {"$ref": f"#/components/schemas/{schema}"}


def _parameter(name: str, schema: dict[str, Any]) -> dict[str, Any]:
    """The default goes in words: /docs would send it, and so contradict the body's option."""
    description, default = schema.pop("description"), schema.pop("default", None)
    if default not in (None, []):
        description += f" Default: `{str(default).lower()}`."
    del schema["title"]
    choices = [each for each in schema.pop("anyOf", []) if each.get("type") != "null"]
    if len(choices) == 1:
        schema |= choices[0]
    elif choices:
        schema["anyOf"] = choices
    return {"name": name, "in": "query", "description": description, "schema": schema}
