"""Values, names and columns as SQL text, in the dialect that SQLite and DuckDB share."""

import re
from collections import defaultdict
from collections.abc import Iterable

from ...errors import FitlineError
from ...tables import Column, level_key, quote
from ...terms.formula import Levels
from .spellings import spellings

RUN = 40  # terms added in a row; both engines refuse an expression 1,000 deep
SHORT_LEVEL = 3  # a shorter one keeps its case
_ASCII_LOWER = {code: code + 32 for code in range(ord("A"), ord("Z") + 1)}
_FUNCTIONS = {
    "add": "({} + {})",
    "subtract": "({} - {})",
    "multiply": "({} * {})",
    "divide": "({} / {})",
    "remainder": "({0} - {1} * floor({0} / {1}))",
    "less_equal": "CASE WHEN {} <= {} THEN 1 ELSE 0 END",
    "minimum": "CASE WHEN {0} > {1} THEN {1} ELSE {0} END",
    "maximum": "CASE WHEN {0} < {1} THEN {1} ELSE {0} END",
    "floor": "floor({})",
    "log": "ln({})",
    "exp": "exp({})",
    "square": "power({}, 2)",
}


def call(function: str, *arguments: str | float) -> str:
    """One of numpy's functions."""
    return _FUNCTIONS[function].format(*map(expression, arguments))


def expression(value: str | float) -> str:
    return value if isinstance(value, str) else real(value)


def real(value: float) -> str:
    """With an exponent, or DuckDB would read a DECIMAL."""
    digits = repr(float(value))
    return digits if "e" in digits else digits + "e0"


def joined(parts: Iterable[str], operator: str = " + ") -> str:
    items = list(parts)
    while len(items) > RUN:
        items = [f"({operator.join(items[i : i + RUN])})" for i in range(0, len(items), RUN)]
    return operator.join(items)


def number(column: Column, gap_codes: list[float]) -> str:
    """A numeric column's value, NULL for a gap."""
    value = f"CAST({_name(column.name)} AS DOUBLE)"
    if not gap_codes:
        return value
    return f"CASE WHEN {value} IN ({', '.join(map(real, gap_codes))}) THEN NULL ELSE {value} END"


def level(axis: Levels, column: Column) -> tuple[str, dict[int, list[str]]]:
    """An expression that folds a cell's spelling, and the literals that mean each column."""
    known = spellings(axis, column)
    cell = f"COALESCE({_as_text(column.name)}, '')"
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
            places[single.translate(_ASCII_LOWER)] = place
            places["".join(letter.lower()[0] for letter in single)] = place
    literals = defaultdict(list)
    for spelling, place in places.items():
        literals[place].append(_text(spelling))
    if has_case:
        return f"CASE WHEN length({cell}) < 3 THEN {cell} ELSE lower({cell}) END", literals
    return f"lower({cell})", literals


def is_unreadable(column: Column) -> str:
    """SQLite takes the name of a column that is not there for a string, and any string for a
    number. Only a real column's value stays the same when its name changes case."""
    name, encoded = _name(column.name), column.name.encode()
    cases = dict.fromkeys([encoded.lower().decode(), encoded.upper().decode()])
    fault = " AND ".join(f"{_as_text(each)} = {_text(each)}" for each in cases)
    if column.kind != "category":
        fault += f" OR {name} <> CAST({name} AS DOUBLE)"
    return f"typeof({name}) = 'text' AND ({fault})"


def check_names(names: Iterable[str]) -> None:
    seen: dict[str, str] = {}
    for name in names:
        twin = seen.setdefault(name.translate(_ASCII_LOWER), name)
        if twin != name:
            detail = f"SQL cannot tell {quote(twin)} from {quote(name)}. Rename one, and retrain."
            raise FitlineError("not_exportable", detail, column=name)


def _as_text(name: str) -> str:
    return f"trim(CAST({_name(name)} AS TEXT))"


def _name(name: str) -> str:
    return _text(name, '"')


def _text(text: str, mark: str = "'") -> str:
    if "\0" in text:
        detail = f"SQL cannot hold the NUL character in {quote(text)}. Remove it, and retrain."
        raise FitlineError("not_exportable", detail)
    return mark + text.replace(mark, mark * 2) + mark
