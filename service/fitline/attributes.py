"""The parts of a reply that are dicts, readable as attributes too, like the rest of it."""

from typing import Any, ClassVar

from pydantic import GetCoreSchemaHandler
from pydantic_core import CoreSchema, core_schema

from . import errors
from .tables import reading


class _Attributes(dict[str, Any]):
    """Validated and documented as the TypedDict `declared`. A key that is absent reads as None."""

    declared: ClassVar[Any]

    def __getattr__(self, name: str) -> Any:
        if name not in self.declared.__annotations__:
            raise AttributeError(name)
        return self.get(name)

    @classmethod
    def __get_pydantic_core_schema__(cls, _: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        return core_schema.no_info_after_validator_function(cls, handler(cls.declared))


class Note(_Attributes):
    declared = errors.Note
    code: str
    message: str
    column: str | None
    columns: list[str] | None
    rows: list[int] | None
    choices: list[str] | None


class ColumnReport(_Attributes):
    declared = reading.ColumnReport


class Report(_Attributes):
    declared = reading.Report
    columns: list[ColumnReport]

    def __init__(self, report: reading.Report) -> None:
        super().__init__(report, columns=[ColumnReport(each) for each in report["columns"]])
