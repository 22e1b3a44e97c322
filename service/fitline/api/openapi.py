"""The OpenAPI description of routes that read their own options and bodies."""

from typing import Any

from pydantic import BaseModel

from ..replies import Problem
from .messages import CSV, JSON
from .problems import PROBLEM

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
_TABLE = {
    "description": "A table, and beside it any of the options.",
    "anyOf": [
        {
            "type": "object",
            "properties": {
                "data": {"description": "Records, one record, or columns."},
                "X": {"type": "array", "items": {}, "description": "Rows of numbers."},
                "y": {"type": "array", "items": {}, "description": "The target of each row."},
            },
        },
        {"type": "array", "items": {}},
    ],
}
_FILE = {
    "type": "string",
    "format": "binary",
    "description": "CSV, TSV, xlsx, Parquet, Arrow IPC or JSON Lines; gzip is allowed.",
}


def table_body(records: list[dict[str, Any]], **options: Any) -> dict[str, Any]:
    """Every way to post `records`. Only JSON and forms can carry the `options` as well."""
    header = ["y" if name == options.get("target") else name for name in records[0]]
    lines = [header, *(map(str, record.values()) for record in records)]
    fields = {name: {"type": "string", "example": value} for name, value in options.items()}
    form = {"type": "object", "required": ["file"], "properties": {"file": _FILE, **fields}}
    return {
        JSON: {"schema": _TABLE, "example": {**options, "data": records}},
        "multipart/form-data": {"schema": form},
        CSV: {"schema": {"type": "string"}, "example": "\n".join(map(",".join, lines))},
        "application/octet-stream": {"schema": _FILE},
    }


def operation(
    options: type[BaseModel] | None,
    reply: Any,
    body: dict[str, Any] | None = None,
    status: int = 200,
    also: tuple[str, ...] = (),
    others: dict[int | str, dict[str, Any]] | None = None,
) -> dict[str, Any]:
    """A route decorator's arguments. `also` lists the reply's other media types."""
    fields = options.model_json_schema()["properties"] if options else {}
    extra: dict[str, Any] = {"parameters": [_parameter(*field) for field in fields.items()]}
    if body:
        extra["requestBody"] = {"required": True, "content": body}
    failure = {"content": {PROBLEM: {"schema": {"$ref": "#/components/schemas/Problem"}}}}
    responses: dict[int | str, dict[str, Any]] = {
        status: {"content": {media: {} for media in also}} if also else {},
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


def _parameter(name: str, schema: dict[str, Any]) -> dict[str, Any]:
    """The default goes in words: the page would send it, and so contradict the body's option."""
    description, default = schema.pop("description"), schema.pop("default", None)
    if default not in (None, []):
        description += f" Default: `{str(default).lower()}`."
    choices = [each for each in schema.pop("anyOf", [{}]) if each.get("type") != "null"]
    schema |= choices[0] if len(choices) == 1 else {"type": "string"}
    del schema["title"]
    return {"name": name, "in": "query", "description": description, "schema": schema}
