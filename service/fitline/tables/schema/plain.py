"""The short way from plain JSON to a batch. Anything doubtful is left to the general reader."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain
from operator import itemgetter
from typing import Any

import numpy as np

from ..formats.frames import Frame
from ..formats.source import ReadAs
from ..values.cells import NUMERIC, Coded, to_cells
from ..values.columns import Batch, Column, Floats, Labels
from ..values.convert import BadCell, sentinels, to_labels, to_numbers
from ..values.decimal_mark import DecimalRule
from ..values.levels import Levels
from ..values.notation import fold

# Each date, and each spelling that is not a level's own, is read singly. More than this would
# hold the caller up.
_MOST_SPELLINGS = 2000  # in all columns together
_FEW_LEVELS = 1000  # up to this many, a batch lists all of a category's levels


class Schema:
    """A model's feature columns, prepared once for `Payload.plain`. Where the table has the
    `weight` column too, that gives the batch's last numbers."""

    def __init__(self, columns: Sequence[Column], weight: Column | None = None) -> None:
        self.columns = tuple(columns)
        self._weight = Schema([weight]) if weight else None
        numeric = [i for i, column in enumerate(columns) if column.kind != "category"]
        self._numeric = len(numeric)
        self._by_position = _getter(numeric)
        self._by_name = _getter([columns[i].name for i in numeric])
        # A stray is left to the general reader, which notes it.
        self._dates = [
            (k, replace(columns[i], strays="error"))
            for k, i in enumerate(numeric)
            if columns[i].kind == "date"
        ]
        self._sentinels = [
            (k, values)
            for k, i in enumerate(numeric)
            if columns[i].kind == "number" and (values := sentinels(columns[i]))
        ]
        self._categories = [
            (i, column, column.lookup)
            for i, column in enumerate(columns)
            if column.kind == "category"
        ]
        self._most = _MOST_SPELLINGS // max(len(self._dates) + len(self._categories), 2)

    def batch(self, data: Any) -> Batch | None:
        try:
            batch = self._batch(data) if self.columns else None
            if batch and self._weight and self._weight._is_named_in(data):
                weights = self._weight._batch(data)
                return weights and Batch(np.vstack([batch.numbers, weights.numbers]), batch.labels)
            return batch
        except (LookupError, TypeError, ValueError, OverflowError, BadCell):
            return None

    def _is_named_in(self, data: Any) -> bool:
        """Whether the data names our first column, in any spelling."""
        if type(data) is Frame:
            data = data.columns
        if type(data) is list and type(data[0]) is dict:
            data = dict.fromkeys(chain.from_iterable(data))
        return type(data) is dict and fold(self.columns[0].name) in map(fold, data)

    def _batch(self, data: Any) -> Batch | None:
        width = len(self.columns)
        if type(data) is np.ndarray:
            fits = data.size and data.shape[1] == width and not self._categories and not self._dates
            return Batch(self._masked(data.T), []) if fits else None
        if type(data) is Frame:
            return self._from_frame(data)
        if type(data) is dict:
            if type(data[self.columns[0].name]) is list:
                return self._from_columns(data)
            data = [data]
        if type(data) is not list:
            return None
        types = set(map(type, data))
        if not (named := types == {dict}):
            if types != {list}:
                data = [[value] for value in data]
            if set(map(len, data)) != {width}:
                return None
        getter = self._by_name if named else self._by_position
        cells = list(chain.from_iterable(map(getter, data)))
        for k, column in self._dates:
            cells[k :: self._numeric] = _days(cells[k :: self._numeric], column, self._most)
        labels = [
            _labels(
                list(map(itemgetter(column.name if named else i), data)), column, levels, self._most
            )
            for i, column, levels in self._categories
        ]
        return Batch(self._masked(_floats(cells).reshape(len(data), self._numeric).T), labels)

    def _from_frame(self, frame: Frame) -> Batch | None:
        if frame.matrix is not None and (batch := self._batch(frame.matrix)):
            return batch
        wanted = {c.name: ReadAs(c.kind == "category", local=c.local) for c in self.columns}
        cells = frame.read(wanted).cells
        numbers, labels = [], []
        for column in self.columns:
            values = cells[column.name]
            if not isinstance(values, Coded):
                numbers.append(
                    to_numbers(values, replace(column, strays="error"), DecimalRule())[0]
                )
            elif column.kind == "category":
                labels.append(to_labels(values, column))
            else:
                return None  # numbers written as text need the general reader
        return Batch(np.array(numbers, np.float64).reshape(self._numeric, frame.rows), labels)

    def _from_columns(self, data: dict[str, Any]) -> Batch | None:
        (rows,) = set(map(len, data.values()))
        if not rows or set(map(type, data.values())) != {list}:
            return None
        lists = list(self._by_name(data))
        for k, column in self._dates:
            lists[k] = _days(lists[k], column, self._most)
        numbers = _floats(list(chain.from_iterable(lists)))
        labels = [
            _labels(data[column.name], column, levels, self._most)
            for _, column, levels in self._categories
        ]
        return Batch(self._masked(numbers.reshape(self._numeric, rows)), labels)

    def _masked(self, numbers: Floats) -> Floats:
        if self._sentinels:
            numbers = numbers.copy()
            for index, values in self._sentinels:
                numbers[index, np.isin(numbers[index], values)] = np.nan
        return numbers


def _getter(keys: Sequence[Any]) -> Callable[[Any], Sequence[Any]]:
    return itemgetter(*keys) if len(keys) > 1 else lambda row: [row[key] for key in keys]


def _floats(values: list[Any]) -> Floats:
    if not NUMERIC.issuperset(map(type, values)):
        raise TypeError
    return np.array(values, np.float64)


def _days(values: list[Any], column: Column, most: int) -> list[float]:
    if len(values) > most:
        raise ValueError
    return list(to_numbers(to_cells(values, as_text=False), column, DecimalRule())[0].tolist())


def _labels(values: list[Any], column: Column, levels: Levels, most: int) -> Labels:
    if len(column.levels) <= _FEW_LEVELS:
        try:
            codes = np.fromiter(map(levels.codes.__getitem__, values), np.int32, len(values))
            return Labels(codes, column.levels)
        except KeyError:
            pass
    if len(values) > most and len(set(values)) > most:
        raise ValueError
    cells = to_cells(values, as_text=True)
    assert isinstance(cells, Coded)
    if any(type(value) is float and abs(value) >= 2**63 for value in cells.values):
        raise ValueError  # it may be a long code that has lost its last digits
    return to_labels(cells, column)
