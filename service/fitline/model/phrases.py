"""Pieces of the notes' sentences."""

from collections.abc import Sequence
from datetime import date, timedelta

from ..tables import FIRST_DAY, LAST_DAY

MAX_NAMED = 12


def listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - MAX_NAMED} more" if len(names) > MAX_NAMED else ""
    return ", ".join(f"'{name}'" for name in names[:MAX_NAMED]) + more


def joined(phrases: Sequence[str], last: str) -> str:
    """As in "a, b or c"."""
    if len(phrases) == 1:
        return phrases[0]
    return f"{', '.join(phrases[:-1])} {last} {phrases[-1]}"


def spelled(value: float | None, kind: str, digits: int = 15) -> str:
    if value is None:
        return ""
    if kind == "date" and FIRST_DAY <= value <= LAST_DAY:
        return str(date(1970, 1, 1) + timedelta(value))
    return f"{value:.{digits}g}"
