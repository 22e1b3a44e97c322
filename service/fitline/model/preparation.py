"""What is done to a row between reading it and summarising it."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Index, Mask
from ..errors import FitlineError
from ..regression.fills import Fills
from ..regression.transform import DOMAINS, Transform
from ..terms.rows import Rows


@dataclass(frozen=True)
class Preparation:
    """A table with no gaps needs no `fills`. The `positive` features have their logarithm taken.

    `bounds` are (column, low, high), for numeric features and the `target`. A row with a value
    outside them is wild, and is not learned from.
    """

    target: str
    fills: Fills | None = None
    transform: Transform = Transform()  # noqa: RUF009
    positive: tuple[str, ...] = ()
    bounds: tuple[tuple[str, float, float], ...] = ()

    def check(self, rows: Rows, positions: Index) -> None:
        """Refuse the first row that has no logarithm or root, by its position in the table."""
        check_positive(self.positive, rows, positions)
        kind = self.transform.kind
        if kind != "none":
            fault = f"transform={kind} needs values {DOMAINS[kind]}. Correct it, or use another."
            outside = self.transform.outside_domain(rows.target)
            _refuse_first(outside, rows.target, positions, self.target, fault)

    def is_wild(self, rows: Rows) -> Mask:
        wild = np.zeros(len(rows), bool)
        for name, low, high in self.bounds:
            values = rows.target if name == self.target else rows.number(name)
            wild |= (values < low) | (values > high)
        return wild

    def filled(self, rows: Rows) -> Rows:
        return self.fills.apply(rows) if self.fills else rows

    def apply(self, rows: Rows) -> Rows:
        """The rows that are learned from, filled, with the target transformed."""
        if self.bounds:
            wild = self.is_wild(rows)
            if wild.any():
                rows = rows[np.flatnonzero(~wild)]
        return replace(self.filled(rows), target=self.transform.forward(rows.target))


def check_positive(features: tuple[str, ...], rows: Rows, positions: Index) -> None:
    for name in features:
        x, fault = rows.number(name), f"log({name}) needs values above 0."
        _refuse_first(x <= 0, x, positions, name, f"{fault} Correct it, or use smooth({name}).")


def _refuse_first(
    faulty: Mask, values: np.ndarray, positions: Index, column: str, fault: str
) -> None:
    if faulty.any():
        first = np.flatnonzero(faulty)[positions[faulty].argmin()]
        row = int(positions[first])
        detail = f"Row {row} has {values[first]:g} for '{column}', and {fault}"
        raise FitlineError("outside_domain", detail, column=column, row=row)
