"""A part of a date as a factor: its weekday, its month or its hour."""

from dataclasses import dataclass
from typing import Any, Literal, Self, TypeAlias

import numpy as np

from .factor import GAP_LEVEL, Factor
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
    """A missing date is a level of its own, since the weekday of an estimate means nothing."""

    part: Part

    @property
    def name(self) -> str:
        return f"{self.part}({self.feature})"

    @property
    def reference_columns(self) -> list[int]:
        """The gap's too, which the date's was-missing term implies."""
        return [c for c, level in enumerate(self.levels) if c == 0 or level == GAP_LEVEL]

    @property
    def _possible_levels(self) -> list[str]:
        return [*LEVELS[self.part], GAP_LEVEL]

    def order(self, level: str) -> Any:
        return self._possible_levels.index(level)

    def formula(self) -> Formula:
        known = {level: column for column, level in enumerate(self.levels)}
        columns = np.array([known.get(level, self.size) for level in self._possible_levels])
        return (Cases(self.shares, self.case, columns),)

    def case(self, row: Row) -> Any:
        """Each row's place among the possible levels."""
        place, is_gap = self._of_date(row.number(self.feature)), row.is_gap(self.feature)
        return place * (1 - is_gap) + len(LEVELS[self.part]) * is_gap

    def _of_date(self, date: Any) -> Any:
        """A date is in days since Thursday 1970-01-01."""
        days = date + NUDGE
        if self.part == "hour":
            return np.floor(days * 24) % 24
        if self.part == "weekday":
            return (np.floor(days) + 3) % 7
        return _month(np.floor(days))

    def learned(self, rows: Rows) -> Self:
        totals = np.bincount(self.case(rows).astype(np.intp), rows.weight).tolist()
        weights = zip(self._possible_levels, totals, strict=False)
        return self.with_levels({level: float(total) for level, total in weights if total})


def _month(day: Any) -> Any:
    """From 0 for January. Years are counted from March of the year 0, so that a leap day comes
    last: 400 years have 146,097 days, 4 have 1,461, and 5 months have 153."""
    day_of_century = np.floor((4 * (day + 719_468) + 3) % 146_097 / 4)
    day_of_year = np.floor((4 * day_of_century + 3) % 1461 / 4)
    return (np.floor((5 * day_of_year + 2) / 153) + 2) % 12
