"""Tables as JSON gives them: records, columns or a matrix."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from ...errors import FitlineError
from ...limits import Limits
from ..files import handles
from ..files.handles import File, check_size, read
from ..values.notation import fold, quote
from . import json_syntax
from .long_arrays import LongArray, compact, concatenate, outline, whole
from .source import (
    Expected,
    Lists,
    Source,
    check_width,
    no_rows,
    positional_names,
    unique_names,
)


def read_document(
    file: File, limits: Limits, exact: bool = True
) -> tuple[Any, Any, dict[str, Any]]:
    """A JSON document's table, any `y` beside it, and its other keys."""
    check_size(file.size, limits, "max_json_bytes", "The JSON")
    if file.size > handles.PIECE_BYTES // 4:
        document = outline(read(file), limits)
    else:
        document = json_syntax.parse(read(file), limits, exact)
    if type(document) is not dict:
        return document, None, {}
    data, matrix, y = document.pop("data", None), document.pop("X", None), document.pop("y", None)
    if data is not None and matrix is not None:
        raise FitlineError("invalid_table", "Give the table as data or as X, not both.")
    return matrix if data is None else data, y, {key: whole(v) for key, v in document.items()}


def json_source(data: Any, y: Any, limits: Limits, expected: Expected) -> Source:
    if isinstance(data, dict):
        columns = _as_columns(data, limits, expected)
        if columns:
            return column_source(columns, y, limits, named=True)
        data = [whole(data)] if data else []
    if not isinstance(data, list | np.ndarray | LongArray):
        detail = "The table must be a list of rows or an object of columns."
        raise FitlineError("invalid_table", detail)
    runs = data.runs() if isinstance(data, LongArray) else iter([data])
    first = next(runs)
    if not len(first):
        raise no_rows()
    named = type(first[0]) is dict
    if isinstance(data, LongArray):
        columns, rows = _from_runs(chain([first], runs), named, _width(first[0]), limits)
    elif named:
        columns, rows = from_records(first, limits), len(first)
    else:
        columns, rows = _from_rows(first, _width(first[0]), limits), len(first)
    return column_source(columns, y, limits, named, rows)


def _from_runs(
    runs: Iterable[Any], named: bool, width: int | None, limits: Limits
) -> tuple[dict[str, Any], int]:
    """The columns of a long list of rows, and how many rows it has. Only one run of them is ever
    held as Python objects."""
    pieces: dict[str, list[Any]] = {}
    rows = 0
    for run in runs:
        columns = from_records(run, limits, rows) if named else _from_rows(run, width, limits, rows)
        absent = {fold(name): name for name in pieces if name not in columns}
        for name, values in columns.items():
            if name not in pieces:
                name = absent.pop(fold(name), name)
            if name not in pieces:
                pieces[name] = [[None] * rows]
            pieces[name].append(compact(values))
        rows += len(run)
        _check_filled(len(pieces), rows, limits)
        for name in absent.values():
            pieces[name].append([None] * len(run))
    return {name: concatenate(pieces.pop(name)) for name in list(pieces)}, rows


def _as_columns(data: dict[str, Any], limits: Limits, expected: Expected) -> dict[str, Any] | None:
    """An object's columns, or None if it is one record. A single value holds for every row."""
    values = list(data.values())
    if all(type(value) is dict and value.keys() == values[0].keys() for value in values):
        # As pandas writes them: each column maps a row's label to its cell.
        return {name: [whole(cells[row]) for row in values[0]] for name, cells in data.items()}
    lists = {name: _values(v) for name, v in data.items() if isinstance(v, list | LongArray)}
    if len(lists) < len(data) and expected.names.isdisjoint(map(fold, lists)):
        return None
    rows = max(map(len, lists.values()))
    _check_filled(len(data), rows, limits)
    return {name: lists[name] if name in lists else [whole(data[name])] * rows for name in data}


def _values(array: Any) -> Any:
    if isinstance(array, LongArray):
        return concatenate([compact(run) for run in array.runs()])
    return array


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
        columns["y"] = _target(y)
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


def _target(y: Any) -> Any:
    """The values of `y`, which may be one number, a list, or a matrix of one column."""
    values = _values(y) if isinstance(y, list | LongArray) else [whole(y)]
    if isinstance(values, np.ndarray):
        return values
    return [value[0] if type(value) is list and len(value) == 1 else value for value in values]


def _width(row: Any) -> int | None:
    """None for a row that is a bare value."""
    return len(row) if isinstance(row, list | np.ndarray) else None


def _from_rows(rows: Any, width: int | None, limits: Limits, start: int = 0) -> dict[str, Any]:
    if width is None:
        return {"x1": rows}
    check_width(width, limits)
    if isinstance(rows, np.ndarray) and rows.shape[1] == width:
        return dict(zip(positional_names(width), rows.T, strict=True))
    for index, row in enumerate(rows, start):
        if type(row) is not list or len(row) != width:
            detail = (
                f"Row {index} is not a list of {width} values, as row 0 is. Use null for a gap."
            )
            raise FitlineError("invalid_table", detail, row=index)
    return dict(zip(positional_names(width), zip(*rows, strict=True), strict=True))


def from_records(records: Any, limits: Limits, start: int = 0) -> dict[str, Any]:
    """`start` is the number of the first record."""
    if set(map(type, records)) - {dict}:
        index = next(i for i, record in enumerate(records, start) if type(record) is not dict)
        detail = f"Row {index} is not an object of named values."
        raise FitlineError("invalid_table", detail, row=index)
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
