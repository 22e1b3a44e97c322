"""The ways to write a level that an export recognises."""

import unicodedata

from ...tables import Column, Levels, parse_number
from ...terms import formula

_BITS = {"true": "1", "false": "0"}  # how SQLite keeps truth values
_PLACES = 3  # what DuckDB writes for a plain DECIMAL


def spellings(axis: formula.Levels, column: Column) -> dict[str, int]:
    """The axis's column for each usual way to write a level, or a gap, as text."""
    found = {bit: axis.columns[word] for word, bit in _BITS.items() if word in axis.columns}
    gaps = dict.fromkeys(["", *column.missing_values], axis.gap)
    for known in (axis.columns, gaps):
        reader = Levels(known)
        for level, place in known.items():
            found |= dict.fromkeys([level, *_variants(level, reader)], place)
    return found


def _variants(level: str, reader: Levels) -> list[str]:
    cases = [level, level.lower(), level.upper(), level.title(), level.capitalize()]
    texts = [*cases, *(unicodedata.normalize("NFD", text) for text in cases), f"{level}.0"]
    texts = [text for text in texts if reader.name(text) == level]
    number = parse_number(level)
    value = number.point if number else None
    if value is not None and reader.name(value) == level:
        numerals = [str(value), *(f"{value:.{places}f}" for places in range(_PLACES + 1))]
        texts += [text for text in numerals if float(text) == value]
    return texts
