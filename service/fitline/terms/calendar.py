"""A part of a date as a factor: its weekday, its month or its hour."""

from dataclasses import dataclass
from typing import Any, Literal, Self, TypeAlias

import numpy as np

from .factor import Factor
from .formula import Cases, Formula, Row
from .rows import Rows

Part: TypeAlias = Literal["weekday", "month", "hour"]

LEVELS: dict[Part, list[str]] = {
    "weekday": ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"],
    "month": ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"],
    "hour": [str(hour) for hour in range(24)],
}
NUDGE = 1e-9  # days; a time on the hour may have been rounded to just before it


@dataclass(frozen=True)
class Calendar(Factor):
    part: Part

    @property
    def name(self) -> str:
        return f"{self.part}({self.feature})"

    def order(self, level: str) -> Any:
        return LEVELS[self.part].index(level)

    def formula(self) -> Formula:
        known = {level: column for column, level in enumerate(self.levels)}
        columns = np.array([known.get(level, self.size) for level in LEVELS[self.part]])
        return (Cases(self.shares, self.case, columns),)

    def case(self, row: Row) -> Any:
        """Each row's place among `LEVELS`. A date is in days since Thursday 1970-01-01."""
        days = row.number(self.feature) + NUDGE
        if self.part == "hour":
            return np.floor(days * 24) % 24
        if self.part == "weekday":
            return (np.floor(days) + 3) % 7
        return _month(np.floor(days))

    def learned(self, rows: Rows) -> Self:
        totals = np.bincount(self.case(rows).astype(np.intp), rows.weight).tolist()
        weights = zip(LEVELS[self.part], totals, strict=False)
        return self.with_levels({level: float(total) for level, total in weights if total})


def _month(day: Any) -> Any:
    """From 0 for January. Years are counted from March of the year 0, so that a leap day comes
    last: 400 years have 146,097 days, 4 have 1,461, and 5 months have 153."""
    day_of_century = np.floor((4 * (day + 719_468) + 3) % 146_097 / 4)
    day_of_year = np.floor((4 * day_of_century + 3) % 1461 / 4)
    return (np.floor((5 * day_of_year + 2) / 153) + 2) % 12
