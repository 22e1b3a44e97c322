"""Values, names and columns as SQL text, as every engine reads them."""

import re
from collections import defaultdict
from collections.abc import Iterable
from math import inf

from ...errors import FitlineError
from ...tables import Column, level_key, quote
from ...terms.formula import Levels
from .spellings import spellings

RUN = 40  # terms added in a row; SQLite and DuckDB refuse an expression 1,000 deep
SHORT_LEVEL = 3  # a shorter one keeps its case
_PADDED = re.compile(r".*\..{3,}0")
ASCII_LOWER = {code: code + 32 for code in range(ord("A"), ord("Z") + 1)}


def real(value: float) -> str:
    """With an exponent, or DuckDB would read a DECIMAL."""
    digits = repr(float(value))
    return digits if "e" in digits else digits + "e0"


def joined(parts: Iterable[str], operator: str = " + ") -> str:
    items = list(parts)
    while len(items) > RUN:
        items = [f"({operator.join(items[i : i + RUN])})" for i in range(0, len(items), RUN)]
    return operator.join(items)


def limited(value: str, low: float, high: float) -> str:
    """Not `least` and `greatest`, which SQLite lacks, and which would turn NULL into a limit."""
    cases = []
    if low > -inf:
        cases.append(f"WHEN {value} < {real(low)} THEN {real(low)}")
    if high < inf:
        cases.append(f"WHEN {value} > {real(high)} THEN {real(high)}")
    return f"CASE {' '.join(cases)} ELSE {value} END" if cases else value


def comment(lines: Iterable[str]) -> str:
    """It needs no line's end to close it. PostgreSQL nests comments, so neither mark may stand
    inside."""
    text = "\n     ".join(lines).replace("*/", "* /").replace("/*", "/ *")
    return f"/* {text} */"


def level(axis: Levels, column: Column, any_decimals: bool) -> tuple[str, dict[int, list[str]]]:
    """An expression that folds a cell's spelling, and the literals that mean each column.
    With `any_decimals` a longer one, which also takes 7.0000 for the code 7."""
    known = spellings(axis, column)
    cell = f"COALESCE({as_text(column.name)}, '')"
    is_coded = any(spelling.isdigit() for spelling in known)
    if any_decimals and is_coded and not any(map(_PADDED.fullmatch, known)):
        padded = f"{cell} LIKE '%.___%0' AND ltrim({cell}, '-.0123456789') = ''"
        cell = f"CASE WHEN {padded} THEN rtrim(rtrim({cell}, '0'), '.') ELSE {cell} END"
    if any(" " in spelling for spelling in known):
        cell = f"replace(replace(replace({cell}, '   ', ' '), '  ', ' '), '  ', ' ')"
    short = [name for name in axis.columns if len(name) < SHORT_LEVEL]
    has_case = any(level_key(name.upper()) != level_key(name.lower()) for name in short)
    places: dict[str, int] = {}
    for spelling, place in known.items():
        single = re.sub(" +", " ", spelling)
        if has_case and len(single) < SHORT_LEVEL:
            places[single] = place
        else:  # SQLite lowers ASCII alone, and DuckDB every letter, with a plain i for a dotted one
            places[single.translate(ASCII_LOWER)] = place
            places["".join(letter.lower()[0] for letter in single)] = place
            places[single.lower()] = place  # PostgreSQL does this or either, by its locale
    literals = defaultdict(list)
    for spelling, place in places.items():
        literals[place].append(literal(spelling))
    if has_case:
        return f"CASE WHEN length({cell}) < 3 THEN {cell} ELSE lower({cell}) END", literals
    return f"lower({cell})", literals


def as_text(name: str) -> str:
    return f"trim(CAST({identifier(name)} AS TEXT))"


def identifier(name: str) -> str:
    return literal(name, '"')


def literal(text: str, mark: str = "'") -> str:
    if "\0" in text:
        detail = f"SQL cannot hold the NUL character in {quote(text)}. Remove it, and retrain."
        raise FitlineError("not_exportable", detail)
    return mark + text.replace(mark, mark * 2) + mark
