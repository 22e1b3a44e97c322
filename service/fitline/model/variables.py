"""The columns that a model reads, and which rows it can learn from."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from ..arrays import Index, Mask
from ..errors import FitlineError
from ..tables import Batch, Column, Conventions, Dataset
from ..terms.rows import Rows


@dataclass(frozen=True)
class Variables:
    """`missing` is the option of that name: what becomes of a row with a gap in a feature."""

    features: tuple[Column, ...]
    target: Column
    weight: Column | None
    missing: str
    conventions: Conventions = field(default_factory=Conventions)
    time: Column | None = None
    group: Column | None = None

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.features)

    @cached_property
    def numeric(self) -> dict[str, int]:
        """The numbers and dates, with their places among a batch's numbers."""
        names = [column.name for column in self.features if column.kind != "category"]
        return {name: place for place, name in enumerate(names)}

    @cached_property
    def categories(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.features if column.kind == "category")

    def split_by(self, shuffle: bool) -> Literal["time", "group"] | None:
        """What keeps rows together when they are split. Unshuffled, their order does."""
        if self.time:
            return "time"
        return "group" if self.group and shuffle else None

    def inputs(self, batch: Batch) -> Rows:
        """From a batch of the features alone."""
        return Rows(self.numeric, batch.numbers, dict(zip(self.categories, batch.labels)))  # noqa: B905

    def labelled(self, batch: Batch) -> Rows:
        """From a batch whose last numbers are the target, and then any weight."""
        rows, count = self.inputs(batch), len(self.numeric)
        rows.numbers, rows.target = batch.numbers[:count], batch.numbers[count]
        if self.weight:
            rows.weight = batch.numbers[count + 1]
        return rows

    def usable(self, batch: Batch) -> Index:
        """Rows that have a target and a weight above zero, and no gap unless gaps are filled."""
        rows = self.labelled(batch)
        usable = ~np.isnan(rows.target)
        if self.weight and rows.weight is not None:
            fault = "has a negative or missing weight. Use 0 to leave a row out."
            invalid = usable & ~(rows.weight >= 0)
            refuse_any(invalid, batch.start, "invalid_weight", self.weight.name, fault)
            usable &= rows.weight > 0
        if self.missing == "impute":
            return usable.nonzero()[0]
        for name in self.names:
            if name in self.numeric:
                gaps = np.isnan(rows.number(name))
            else:
                gaps = rows.labels[name].codes < 0
            if self.missing == "error":
                fault = f"has no '{name}'. Fill it in, or set missing=impute."
                refuse_any(gaps & usable, batch.start, "missing_value", name, fault)
            usable &= ~gaps
        return usable.nonzero()[0]


def refuse_any(faulty: Mask, start: int, code: str, column: str, fault: str) -> None:
    """Fail on the first faulty row of a batch that begins at `start`."""
    if faulty.any():
        row = start + int(faulty.argmax())
        raise FitlineError(code, f"Row {row} {fault}", column=column, row=row)


def no_usable_rows(dataset: Dataset) -> FitlineError:
    detail = (
        f"None of the {dataset.rows} rows can be used: each lacks the target, has weight 0, or "
        "has a gap under missing=drop."
    )
    return FitlineError("no_usable_rows", detail)


@contextmanager
def lines_of(dataset: Dataset) -> Iterator[None]:
    """Add the file's line to an error that names a row."""
    try:
        yield
    except FitlineError as error:
        line = dataset.line(error.facts["row"]) if "row" in error.facts else None
        if line:
            error.facts.setdefault("line", line)
        raise
