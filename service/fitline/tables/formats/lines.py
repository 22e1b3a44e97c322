"""What one line of a text file or a sheet looks like, before the table's layout is known."""

import re
from collections import Counter
from collections.abc import Sequence
from hashlib import blake2b
from typing import NamedTuple

from ..values.dates import parse_date
from ..values.notation import fold, is_gap, parse_number
from .source import Expected

_PLAIN = re.compile(r"-?[0-9]+\.?[0-9]*")
_RULE = re.compile(r"\s*[-=_+:|]{3,}[-=_+:|\s]*|\s*|\x1a|```\w*")
_SHORT_GAPS = frozenset({"-", "--", ":"})


class Row(NamedTuple):
    line: int  # that it starts on, from 1
    cells: list[str]


def is_blank(cells: Sequence[str]) -> bool:
    """Empty, or a rule drawn across the table. A lone dash is a gap in a row of data."""
    if cells and cells[0][-1:].isdigit():
        return False
    return bool(_RULE.fullmatch("".join(cells))) and _SHORT_GAPS.isdisjoint(map(str.strip, cells))


def is_padding(cells: Sequence[str]) -> bool:
    """Several cells, all empty, as a spreadsheet writes for a row that once held something."""
    return len(cells) > 1 and not filled(cells)


def is_comment(cells: Sequence[str]) -> bool:
    return bool(cells) and cells[0].startswith("#")


def is_prose_comment(cells: Sequence[str]) -> bool:
    """A comment that may have the table's width by chance. #7 may start a row."""
    return len(cells) > 1 and cells[0].startswith("# ") and not has_value(cells)


def is_value(cell: str) -> bool:
    """Whether a cell is a date, or a number with at most a symbol. 1Fam may be a name."""
    if _PLAIN.fullmatch(cell):
        return True
    if number := parse_number(cell):
        return not number.unit.isalnum()
    return parse_date(cell) is not None


def has_value(cells: Sequence[str]) -> bool:
    return any(map(_PLAIN.fullmatch, cells)) or any(map(is_value, cells))


def is_word(cell: str, expected: Expected) -> bool:
    """Whether a cell is neither a value nor a gap."""
    return not (is_gap(cell) or is_value(cell) or fold(cell) in expected.missing_values)


def filled(cells: Sequence[str]) -> int:
    return sum(map(bool, map(str.strip, cells)))


def label_of(cells: Sequence[str]) -> tuple[int, str]:
    """A row's first cell that is no gap, after its place."""
    for place, cell in enumerate(cells):
        if not is_gap(cell):
            return place, cell
    return 0, ""


def usual_width(rows: Sequence[Row]) -> tuple[int, int]:
    """The commonest number of cells above one, and how many rows have it."""
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    if not widths:
        return 1, 0
    width = max(widths, key=lambda width: (widths[width], width))
    return width, widths[width]


def digest(cells: Sequence[str]) -> str:
    """Lets a model recognise a line that training skipped, without storing it."""
    text = "\n".join(filter(None, map(fold, cells)))
    return blake2b(text.encode(errors="replace"), digest_size=8).hexdigest()


def was_skipped(cells: Sequence[str], expected: Expected) -> bool:
    """Whether the model's training file had this very line around its table."""
    skipped = expected.conventions.skipped
    return bool(skipped) and digest(cells) in skipped
