"""A trained model, and its form as plain data.

The fields of the dataclasses that `freeze` meets are the file format: renaming one needs a new
format number and a migration.
"""

from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass
from functools import cache, cached_property
from typing import Any, TypeVar, get_type_hints

import numpy as np

from ..regression.predictor import Predictor
from ..replies import Description, Trained
from ..tables import Column, Schema

T = TypeVar("T")


@dataclass(frozen=True)
class Model:
    """All that serving a version needs. `described` is its `Description` as plain data."""

    name: str
    version: int
    features: tuple[Column, ...]
    target: Column
    weight: Column | None
    predictor: Predictor
    described: dict[str, Any]

    @classmethod
    def restore(cls, name: str, version: int, document: dict[str, Any]) -> "Model":
        columns = document["columns"]
        return cls(
            name,
            version,
            tuple(Column(**column) for column in columns["features"]),
            Column(**columns["target"]),
            Column(**columns["weight"]) if columns["weight"] else None,
            thaw(Predictor, document["predictor"]),
            {key: document[key] for key in Description.model_fields},
        )

    @property
    def identity(self) -> dict[str, Any]:
        return {"model": self.name, "version": self.version}

    @cached_property
    def description(self) -> Trained:
        return Trained(**self.identity, **self.described)

    @cached_property
    def schema(self) -> Schema:
        return Schema(self.features)

    def __getstate__(self) -> dict[str, Any]:
        """Only the fields go to a worker, and none of what has been derived from them."""
        return {field.name: getattr(self, field.name) for field in fields(self)}


def freeze(value: Any) -> Any:
    """Dataclasses become dicts and arrays bytes, so that the result holds only builtins."""
    if isinstance(value, np.ndarray):
        return {"shape": value.shape, "float64": value.astype("<f8", copy=False).tobytes("F")}
    if is_dataclass(value):
        return {name: freeze(getattr(value, name)) for name in _types(type(value))}
    return float(value) if isinstance(value, float) else value


def thaw(kind: type[T], frozen: dict[str, Any]) -> T:
    values = {}
    for name, hint in _types(kind).items():
        value = frozen[name]
        if isinstance(value, dict) and "float64" in value:
            value = np.frombuffer(value["float64"], "<f8").reshape(value["shape"], order="F")
        elif isinstance(value, dict):
            value = thaw(hint, value)
        values[name] = value
    return kind(**values)


_types: Callable[[Any], dict[str, Any]] = cache(get_type_hints)
