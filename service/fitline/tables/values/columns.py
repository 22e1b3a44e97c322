"""Typed columns, and batches of their values."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from .levels import Levels

Floats = NDArray[np.float64]
Codes = NDArray[np.int32]
Hashes = NDArray[np.uint64]
Strays = Literal["error", "gap", "number"]
Kind = Literal["number", "date", "category"]


@dataclass(frozen=True)
class Column:
    """All that training learned about reading a column, so that later rows read the same."""

    name: str
    kind: Kind = "number"
    levels: tuple[str, ...] = ()
    decimal: str = "."  # empty if nothing told, and then 1.234 is refused in a file of semicolons
    grouped: bool = False  # the other mark was seen grouping thousands
    unit: str = ""  # "%", a currency or a word written beside the numbers
    boolean: bool = False  # true and false stand for 1 and 0
    day_first: bool | None = None
    missing_values: tuple[str, ...] = ()
    local: bool = False  # times are read as the wall clock shows them, not in UTC
    strays: Strays = "error"  # what becomes of a cell that is no number, or no date
    magnitudes: bool = False  # K, M and B after a number stand for powers of ten

    def __post_init__(self) -> None:
        # A model file gives these back as lists.
        object.__setattr__(self, "levels", tuple(self.levels))
        object.__setattr__(self, "missing_values", tuple(self.missing_values))

    @cached_property
    def lookup(self) -> Levels:
        return Levels(self.levels)

    def with_options(self, **changes: Any) -> "Column":
        """A copy that has the same levels, and so shares their lookup."""
        copy = replace(self, **changes)
        vars(copy)["lookup"] = self.lookup
        return copy


@dataclass(frozen=True)
class Labels:
    """Row i is `names[codes[i]]`, or a gap where the code is -1. Names may repeat."""

    codes: Codes
    names: Sequence[str]


@dataclass(frozen=True)
class Batch:
    """Rows from `start` on: `numbers` is (number and date columns, rows) with NaN for a gap,
    dates in days since 1970; `labels` has one entry for each category column.

    `time` orders the rows, with NaN for a gap, and `group` has a hash of each row's group, with 0
    for a gap. Each is None unless the dataset has such a column.

    At prediction, `blank` lists the rows that only keep the place of a line that is no row, and
    `totals` those that sum up others. Both count from the batch's first row.
    """

    numbers: Floats
    labels: list[Labels]
    start: int = 0
    time: Floats | None = None
    group: Hashes | None = None
    blank: Sequence[int] = ()
    totals: Sequence[int] = ()
