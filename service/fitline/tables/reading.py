"""What a caller may say about a table, and what they are told about it."""

import codecs
import re
from dataclasses import dataclass
from typing import Annotated, Any, Literal, NotRequired

from pydantic import BaseModel, Field, field_validator
from typing_extensions import TypedDict

from .values.columns import Kind, Strays
from .values.dates import parse_date
from .values.notation import parse_number

_SPOKEN = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "point": "."}
_ESCAPES = {"idna", "punycode", "raw-unicode-escape", "unicode-escape", "utf-7"}  # not charsets


class Remembered(BaseModel):
    """The reading options that a model shows among its own."""

    strays: Strays = Field(
        "error",
        description="What becomes of a cell that is no number, in a column of numbers: an `error`, "
        "a `gap`, or the `number` in a flagged cell such as `85.1 p`. A model remembers it.",
    )
    section: Annotated[int, Field(ge=1, le=10**6)] | Literal["all"] | None = Field(
        None,
        description="In a file of several stacked tables: a number from 1, or `all` where their "
        "columns agree. A model remembers it.",
    )


class Reading(Remembered):
    """Each option is needed only where the file is ambiguous."""

    delimiter: str | None = Field(
        None, description="The character between cells, or `tab`, `space`, `semicolon`."
    )
    decimal: Literal[".", ","] | None = Field(None, description="The decimal mark.")
    header: bool | None = Field(None, description="Whether the file has a row of column names.")
    day_first: bool | None = Field(None, description="Whether 03/04/2025 is the 3rd of April.")
    missing_values: list[str] = Field(
        default_factory=list, description="More values that stand for a gap, such as -200."
    )
    sheet: str | None = Field(None, description="A workbook's sheet: its name, or number from 1.")
    charset: str | None = Field(None, description="A text file's encoding, such as `cp1252`.")

    @field_validator("delimiter", "decimal", mode="before")
    @classmethod
    def _by_name(cls, value: Any) -> Any:
        return _SPOKEN.get(value.lower(), value) if isinstance(value, str) else value

    @field_validator("sheet", mode="before")
    @classmethod
    def _as_text(cls, value: Any) -> Any:
        return str(value) if type(value) in (int, float) else value

    @field_validator("missing_values", mode="before")
    @classmethod
    def _as_texts(cls, value: Any) -> Any:
        return [cls._as_text(item) for item in (value if isinstance(value, list) else [value])]

    @field_validator("missing_values")
    @classmethod
    def _one_each(cls, values: list[str]) -> list[str]:
        for value in values:
            if re.search(r",(\S| [-\d])", value) and not (parse_number(value) or parse_date(value)):
                raise ValueError("to give several values, repeat the option: one value each time")
        return values

    @field_validator("delimiter")
    @classmethod
    def _one_character(cls, value: str | None) -> str | None:
        if value is not None and (len(value) != 1 or not value.isascii() or value in '"\r\n\0'):
            raise ValueError("give one ASCII character other than a quote or a line end, or `tab`")
        return value

    @field_validator("charset")
    @classmethod
    def _known_charset(cls, value: str | None) -> str | None:
        try:
            if value is not None and codecs.lookup(value).name in _ESCAPES:
                raise LookupError
            b"\xff,,,".decode(value or "ascii", "replace")
        except (LookupError, ValueError):
            raise ValueError("give a charset such as utf-8, utf-16 or cp1252") from None
        return value


@dataclass(frozen=True)
class Conventions:
    """What a model remembers of its training file, so that this file and others like it are read
    in the same way with no option. Where a later file is unlike it, these play no part."""

    names: tuple[str, ...] = ()  # of all its columns
    positional: bool = False  # those names are x1, x2, ..., for want of a header
    header: bool | None = None  # this and the delimiter are the options that were given
    delimiter: str | None = None
    charset: str | None = None
    sheet: str | None = None
    section: int | Literal["all"] | None = None
    decimal: str | None = None  # the verdict of its first rows on the decimal mark
    skipped: tuple[str, ...] = ()  # digests of its titles, units and footnotes

    def __post_init__(self) -> None:
        # A model file gives these back as lists.
        object.__setattr__(self, "names", tuple(self.names))
        object.__setattr__(self, "skipped", tuple(self.skipped))


class ColumnReport(TypedDict):
    name: str
    type: Kind | Literal["text", "identifier", "empty", "nested", "unread"]
    gaps: int | None
    used: bool


class Report(TypedDict):
    """How the table was read. `header_line` counts from 1, and is null with no header."""

    format: str
    charset: NotRequired[str]
    delimiter: NotRequired[str | None]
    header_line: NotRequired[int | None]
    sheet: NotRequired[str]
    sheets: NotRequired[list[str]]
    section: NotRequired[int | Literal["all"]]
    files: NotRequired[int]
    columns: list[ColumnReport]
    dropped: list[str]
