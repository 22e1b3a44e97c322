"""Numbers such as -999 that stand for a missing value."""

import re
from typing import NamedTuple

import numpy as np

from ...arrays import Array, Index
from ...errors import FitlineError
from ...tables import Column, Dataset, quote
from ..footprint import Footprint
from ..sample import Sample
from ..variables import Variables
from .far_values import STAND_INS

_NINES = re.compile(r"-9+(\.9+)?|99+|999+\.9+")
_ROUND = re.compile(r"-[1-9]00+|-([1-9])\1+|-99+[0-8]")
BEYOND = 10  # times the other values, for a positive code
PERHAPS_BEYOND = 4
BELOW = 3  # times the next value, where that is negative too
LEVELS = 8  # a column of fewer values may be a scale or a design, with any spacing


class GapCode(NamedTuple):
    """A repeated `value`, as it would be typed, that is apart from the column's other values."""

    column: str
    value: str
    rows: Index
    others: tuple[float, float]
    is_plain: bool


def find_gap_codes(
    sample: Sample, variables: Variables, low: Array, high: Array, before: Footprint | None
) -> list[GapCode]:
    """Only a column's least or greatest value can be one, and never one that an earlier training
    accepted."""
    columns = [*(each for each in variables.features if each.kind != "category"), variables.target]
    codes = []
    for ends in (low, high):
        is_short = (abs(ends) >= 0.09) & (ends.round(4) == ends) & ((ends < 0) == (ends is low))
        if before:
            is_short &= (ends < before.low) | (ends > before.high)
        for j in np.flatnonzero(is_short).tolist():
            typed = f"{ends[j] * (100 if columns[j].unit == '%' else 1):.15g}"
            if columns[j].kind != "number" or not (
                _NINES.fullmatch(typed) or _ROUND.fullmatch(typed)
            ):
                continue
            values = sample.rows.target if j == len(columns) - 1 else sample.rows.numbers[j]
            others = values[values != ends[j]]
            if before:
                others = np.append(others, np.linspace(before.low[j], before.high[j], STAND_INS))
            others = others[~np.isnan(others)]
            code = _judge(columns[j], typed, ends[j], sample.positions[values == ends[j]], others)
            if code:
                codes.append(code)
    return codes


def _judge(column: Column, typed: str, value: float, rows: Index, others: Array) -> GapCode | None:
    if len(rows) < 2 or len(others) < 3:
        return None
    others = np.sort(others)
    low, middle, high = others[[0, len(others) // 2, int(0.99 * len(others))]]
    levels, is_nines = 1 + np.count_nonzero(np.diff(others)), bool(_NINES.fullmatch(typed))
    if levels < (2 if is_nines and len(typed) > 2 else LEVELS):
        return None
    if value > 0:
        size = max(-low, others[-1])
        is_plain, is_apart = value >= BEYOND * size, value >= PERHAPS_BEYOND * size
    else:
        gap = low - value
        is_apart = gap >= max(middle - low, (high - low) / 10)
        if low < 0:  # -100 may well be real there: a total loss, in percent
            is_plain = is_apart and value <= BELOW * low and typed != "-100"
            is_apart = is_apart and gap >= (high - low) / 2
        else:  # among prices, say, -999 is near in size and still no price
            is_plain = is_apart or typed.startswith("-999")
        if len(typed) <= 3 and not is_nines:  # such as -11 or -88
            is_plain = False
    if not (is_plain or is_apart):
        return None
    typed = typed.replace(".", column.decimal or ".")
    if column.unit == "%":
        typed += "%"
    return GapCode(column.name, typed, np.sort(rows), (low, others[-1]), bool(is_plain))


def refusal(code: GapCode, codes: list[GapCode], dataset: Dataset) -> FitlineError:
    """The advice covers all the plain `codes`, so that one more try is enough."""
    values = dict.fromkeys(each.value for each in codes if each.is_plain)
    advice = "&".join(f"missing_values={value}" for value in values)
    row, (low, high) = int(code.rows[0]), code.others
    detail = (
        f"{quote(code.column)} is {code.value} in several rows, first in row {row}, while its "
        f"other values run from {low:g} to {high:g}. That looks like a code for a missing value. "
        f"Set {advice}, or gap_codes=keep if it is real."
    )
    return FitlineError(
        "suspected_gap_code",
        detail,
        column=code.column,
        value=code.value,
        row=row,
        line=dataset.line(row),
    )
