"""Tables as JSON gives them: records, columns, a matrix, or a record to a line."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np

from ...errors import FitlineError
from ...limits import Limits
from ..files.handles import File, check_size, read
from ..files.text import Span, Text
from ..values.spelling import fold, quote
from . import json_syntax
from .source import (
    Block,
    Expected,
    Lists,
    ReadAs,
    Source,
    check_width,
    no_rows,
    positional_names,
    unique_names,
)


def read_document(file: File, limits: Limits) -> tuple[Any, Any, dict[str, Any]]:
    """A JSON document's table, any `y` beside it, and its other keys."""
    check_size(file.size, limits, "max_json_bytes", "The JSON")
    document = json_syntax.parse(read(file), limits)
    if type(document) is not dict:
        return document, None, {}
    data, matrix, y = document.pop("data", None), document.pop("X", None), document.pop("y", None)
    if data is not None and matrix is not None:
        raise FitlineError("invalid_table", "Give the table as data or as X, not both.")
    return matrix if data is None else data, y, document


def json_source(data: Any, y: Any, limits: Limits, expected: Expected) -> Source:
    named = isinstance(data, dict) or (isinstance(data, list) and dict in map(type, data[:1]))
    if isinstance(data, dict) and (given := _as_columns(data, limits, expected)):
        return column_source(given, y, limits, named)
    if not isinstance(data, dict | list | np.ndarray):
        raise FitlineError(
            "invalid_table", "The table must be a list of rows or an object of columns."
        )
    if not len(data):
        raise no_rows()
    columns = (
        _from_records([data] if isinstance(data, dict) else data, limits)
        if named
        else _from_rows(data, limits)
    )
    return column_source(columns, y, limits, named, 1 if isinstance(data, dict) else len(data))


def _as_columns(data: dict[str, Any], limits: Limits, expected: Expected) -> dict[str, Any] | None:
    """An object's columns, or None if it is one record. A single value holds for every row."""
    values = list(data.values())
    if all(type(value) is dict and value.keys() == values[0].keys() for value in values):
        return {name: [cells[row] for row in values[0]] for name, cells in data.items()}  # pandas
    lists = {name: value for name, value in data.items() if type(value) is list}
    if len(lists) < len(data) and expected.names.isdisjoint(map(fold, lists)):
        return None
    rows = max(map(len, lists.values()))
    _check_filled(len(data), rows, limits)
    return {name: lists[name] if name in lists else [data[name]] * rows for name in data}


def _check_filled(width: int, rows: int, limits: Limits) -> None:
    """Cells that the text leaves out could fill a table far larger than it."""
    check_width(width, limits)
    check_size(2 * width * rows, limits, "max_json_bytes", "The table, with every cell written,")


def column_source(
    given: Mapping[str, Any], y: Any, limits: Limits, named: bool, rows: int | None = None
) -> Source:
    check_width(len(given), limits)
    names, notes = unique_names(list(given)) if named else (positional_names(len(given)), [])
    columns = dict(zip(names, given.values(), strict=True))
    if y is not None:
        if "y" in columns:
            raise FitlineError(
                "invalid_table", "y is both in the table and beside it. Give it once."
            )
        values = y if isinstance(y, list) else [y]
        columns["y"] = [v[0] if type(v) is list and len(v) == 1 else v for v in values]
    if rows is None:
        rows = len(next(iter(columns.values()), ()))
    for name, column in columns.items():
        if len(column) != rows:
            detail = (
                f"Column {quote(name)} has {len(column)} values for {rows} rows. A gap is null."
            )
            raise FitlineError("invalid_table", detail, column=name)
    part = Lists(columns, rows)
    source = Source(
        list(columns),
        [part],
        {"format": "json"},
        marks=part.marks(),
        notes=notes,
        may_hold_dates=part.may_hold_dates,
    )
    return replace(source, naming="named" if named else "matrix", y_apart=y is not None)


def _from_rows(rows: Any, limits: Limits) -> dict[str, Any]:
    if not isinstance(rows[0], list | np.ndarray):
        return {"x1": rows}
    check_width(width := len(rows[0]), limits)
    if isinstance(rows, np.ndarray):
        return dict(zip(positional_names(width), rows.T, strict=True))
    for index, row in enumerate(rows):
        if type(row) is not list or len(row) != width:
            detail = (
                f"Row {index} is not a list of {width} values, as row 0 is. Use null for a gap."
            )
            raise FitlineError("invalid_table", detail, row=index)
    return dict(zip(positional_names(width), zip(*rows, strict=True), strict=True))


def _from_records(records: Any, limits: Limits) -> dict[str, Any]:
    if set(map(type, records)) - {dict}:
        index = next(i for i, record in enumerate(records) if type(record) is not dict)
        raise FitlineError(
            "invalid_table", f"Row {index} is not an object of named values.", row=index
        )
    keys = dict.fromkeys(chain.from_iterable(records))
    _check_filled(len(keys), len(records), limits)
    spellings = defaultdict(list)
    for key in keys:
        spellings[fold(key)].append(key)
    columns = {key: [record.get(key) for record in records] for key in keys}
    for first, *others in spellings.values():
        for other in others:  # "Area" here and "area" there are one column, unless they ever meet
            if not any(first in record and other in record for record in records):
                pairs = zip(columns[first], columns.pop(other), strict=True)
                columns[first] = [b if a is None else a for a, b in pairs]
    return columns


@dataclass(frozen=True)
class _Lines:
    file: File
    span: Span
    limits: Limits

    def parse(self) -> tuple[list[int], dict[str, Any]]:
        lines = enumerate(self.span.read(self.file).splitlines(), self.span.line)
        filled = {number: line for number, line in lines if line.strip()}
        try:
            records = json_syntax.parse(b"[%b]" % b",".join(filled.values()), self.limits)
        except FitlineError:
            records = []
        if len(records) != len(filled) or set(map(type, records)) - {dict}:
            records = [self._record(number, line) for number, line in filled.items()]
        columns = _from_records(records, self.limits)
        return list(filled), dict(
            zip(unique_names(list(columns))[0], columns.values(), strict=True)
        )

    def _record(self, number: int, line: bytes) -> Any:
        try:
            if type(record := json_syntax.parse(line, self.limits)) is dict:
                return record
        except FitlineError as error:
            if error.code != "invalid_json":
                raise
        detail = f"Line {number} is not one valid JSON object, as JSON Lines requires."
        raise FitlineError("invalid_json", detail, line=number)

    def read(self, wanted: Mapping[str, ReadAs]) -> Block:
        lines, columns = self.parse()
        folded, gaps = (
            {fold(name): values for name, values in columns.items() if name not in wanted},
            [None] * len(lines),
        )
        found = {name: columns.get(name) or folded.get(fold(name), gaps) for name in wanted}
        return Lists(found, len(lines)).read(wanted)

    def line(self, row: int) -> int:
        return self.parse()[0][row]


def lines_source(text: Text, limits: Limits) -> Source:
    parts = [_Lines(text.file, span, limits) for span in text.spans]
    names, report = dict[str, None](), {"format": "jsonl", "charset": text.charset}
    marks = frozenset[str]()
    for part in parts:  # a column may first appear on the last line
        lines, columns = part.parse()
        held = Lists(columns, len(lines), lines)
        marks |= held.marks()
        if len(parts) == 1:
            return Source(
                list(columns), [held], report, marks=marks, may_hold_dates=held.may_hold_dates
            )
        known = set(map(fold, names))
        names |= dict.fromkeys(name for name in columns if fold(name) not in known)
        check_width(len(names), limits)
    return Source(list(names), list(parts), report, marks=marks)
