"""The formula as one SQL expression, in the dialect that SQLite and DuckDB share.

It has no subquery, so it keeps the rows' order and may define a generated column. That leaves no
way to name a value, so each pattern of inferred gaps gets a branch of its own, solved here.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from math import pi, sin

from ..errors import FitlineError
from ..limits import MIB
from ..regression.arrays import Array
from ..regression.polynomials import Term
from ..tables import level_key, quote
from .formula import Category, Formula, Number

# Characters, unless max_gaps asks for more. DuckDB plans a quarter of a million in about a second,
# and a row with one gap is common enough to be worth a longer wait.
ROOM_FOR_ONE_GAP, ROOM_FOR_MORE = 1_000_000, 250_000
LONGEST_TEXT = 16 * MIB
RUN = 40  # terms added in a row; both engines refuse an expression 1,000 deep
_ASCII_LOWER = {code: code + 32 for code in range(ord("A"), ord("Z") + 1)}


def as_sql(formula: Formula, max_gaps: int | None) -> str:
    features: list[Number | Category] = [*formula.numbers, *formula.categories]
    _check_names([feature.column.name for feature in features])
    writer = _Writer(formula)
    guards = [f"  WHEN {_unreadable(feature)} THEN NULL" for feature in features]
    value = _by_pattern(writer, formula.inferred, max_gaps) if formula.inferred else writer.value()
    return "\n".join(["CASE", *guards, f"  ELSE {value}", "END"])


def _by_pattern(writer: "_Writer", inferred: list[Number], max_gaps: int | None) -> str:
    marks = (f"CASE WHEN {_value(n)} IS NULL THEN '?' ELSE '.' END" for n in inferred)
    lines = [f"CASE {_joined(marks, ' || ')}"]
    for gaps in range(len(inferred) + 1):
        optional = gaps > 0 and max_gaps is None
        usual = ROOM_FOR_ONE_GAP if gaps == 1 else ROOM_FOR_MORE
        room = (usual if optional else LONGEST_TEXT) - sum(map(len, lines))
        wanted = max_gaps is None or gaps <= max_gaps
        if wanted and (branches := _fitting(writer.branches(gaps), room)):
            lines += branches
        elif wanted and not optional:
            detail = f"The SQL would pass {LONGEST_TEXT:,} characters. Lower max_gaps, or use onnx."
            raise FitlineError("not_exportable", detail)
        else:
            lines.append(f"    ELSE NULL /* more than max_gaps={gaps - 1} */")
            break
    return "\n".join([*lines, "  END"])


def _fitting(texts: Iterable[str], room: int) -> list[str] | None:
    taken = []
    for text in texts:
        if (room := room - len(text)) < 0:
            return None
        taken.append(text)
    return taken


class _Writer:
    def __init__(self, formula: Formula) -> None:
        self._formula = formula
        self._scaled = [_scaled(number) for number in formula.numbers]
        self._keys = [_keys(category) for category in formula.categories]

    def branches(self, gaps: int) -> Iterator[str]:
        slots = [number.slot for number in self._formula.inferred]
        for absent in combinations(slots, gaps):
            pattern = "".join("?" if slot in absent else "." for slot in slots)
            yield f"    WHEN '{pattern}' THEN {self.value(absent)}"

    def value(self, absent: Sequence[int] = ()) -> str:
        """The prediction for rows that lack these slots."""
        formula, t, linear = self._formula, self._scaled.copy(), self._formula.linear
        if absent:
            estimates = formula.estimates(absent)
            linear = linear + estimates @ linear[list(absent)]
            linear[list(absent)] = 0
            for slot, mix in zip(absent, estimates.T, strict=True):
                t[slot - 1] = f"({_joined(self._combination(mix))})"
        # An estimate is long, so it goes outermost, where it is written least often.
        terms = [
            (tuple(sorted(term, key=lambda factor: factor[0] + 1 not in absent)), weight)
            for term, weight in zip(formula.monomials.terms, formula.weights, strict=True)
            if weight
        ]
        return _joined([*self._combination(linear), *_polynomial(terms, t)], "\n      + ")

    def _combination(self, weights: Array) -> Iterator[str]:
        yield _real(weights[0])
        for number, t in zip(self._formula.numbers, self._scaled, strict=True):
            if weights[number.slot]:
                yield f"{_real(weights[number.slot])} * {t}"
            if number.gap:
                gap = _real(weights[number.gap])
                yield f"CASE WHEN {_value(number)} IS NULL THEN {gap} ELSE 0 END"
        for category, (key, slots) in zip(self._formula.categories, self._keys, strict=True):
            cases = " ".join(f"WHEN {text} THEN {_real(weights[s])}" for text, s in slots.items())
            yield f"CASE {key} {cases} ELSE {_real(weights[category.unseen])} END"


def _polynomial(terms: list[tuple[Term, float]], t: list[str]) -> Iterator[str]:
    """The summands, with each leading factor taken out of the terms that share it."""
    shared = defaultdict(list)
    for term, weight in terms:
        if term:
            shared[term[0]].append((term[1:], weight))
        else:
            yield _real(weight)
    for (j, k), rest in shared.items():
        # T_k as the product of its roots keeps the digits that its powers would cancel.
        roots = (sin(pi * (k - 1 - 2 * i) / (2 * k)) for i in range(k))
        factors = [f"({t[j]} + {_real(root)})" if root else t[j] for root in roots]
        scaled = [(term, weight * 2 ** (k - 1)) for term, weight in rest]
        yield " * ".join([*factors, f"({_joined(_polynomial(scaled, t))})"])


def _joined(parts: Iterable[str], operator: str = " + ") -> str:
    items = list(parts)
    while len(items) > RUN:
        items = [f"({operator.join(items[i : i + RUN])})" for i in range(0, len(items), RUN)]
    return operator.join(items)


def _scaled(number: Number) -> str:
    x = f"COALESCE({_value(number)}, {_real(number.fill)})" if number.gap else _value(number)
    return f"(({x} - {_real(number.center)}) / {_real(number.scale)})"


def _value(number: Number) -> str:
    value = f"CAST({_name(number.column.name)} AS DOUBLE)"
    if number.sentinels:
        gaps = ", ".join(map(_real, number.sentinels))
        value = f"CASE WHEN {value} IN ({gaps}) THEN NULL ELSE {value} END"
    return value


def _keys(category: Category) -> tuple[str, dict[str, int]]:
    """An expression that folds a cell's spelling, and the slot of each literal it may equal."""
    text = f"COALESCE({_as_text(category.column.name)}, '')"
    if any(" " in spelling for spelling in category.spellings):
        text = f"replace(replace(replace({text}, '   ', ' '), '  ', ' '), '  ', ' ')"
    exact = any(level_key(s.upper()) != level_key(s.lower()) for s in category.levels if len(s) < 3)
    slots: dict[str, int] = {}
    for spelling, slot in category.spellings.items():
        single = re.sub(" +", " ", spelling)
        # SQLite lowers ASCII alone, and DuckDB every letter, with a plain i for the dotted one.
        folds = [single.translate(_ASCII_LOWER), "".join(c.lower()[0] for c in single)]
        slots |= {_text(key): slot for key in ([single] if exact and len(single) < 3 else folds)}
    short = f"CASE WHEN length({text}) < 3 THEN {text} ELSE lower({text}) END"
    return short if exact else f"lower({text})", slots


def _unreadable(feature: Number | Category) -> str:
    """SQLite takes the name of a column that is not there for a string, and any string for a
    number. Only a real column's value stays the same when its name changes case."""
    name = feature.column.name
    names = dict.fromkeys([name.encode().lower().decode(), name.encode().upper().decode()])
    fault = " AND ".join(f"{_as_text(each)} = {_text(each)}" for each in names)
    if isinstance(feature, Number):
        fault += f" OR {_name(name)} <> CAST({_name(name)} AS DOUBLE)"
    return f"typeof({_name(name)}) = 'text' AND ({fault})"


def _check_names(names: list[str]) -> None:
    seen: dict[str, str] = {}
    for name in names:
        if (twin := seen.setdefault(name.translate(_ASCII_LOWER), name)) != name:
            detail = f"SQL cannot tell {quote(twin)} from {quote(name)}. Rename one, and retrain."
            raise FitlineError("not_exportable", detail, column=name)


def _as_text(name: str) -> str:
    return f"trim(CAST({_name(name)} AS TEXT))"


def _real(value: float) -> str:
    """With an exponent, or DuckDB would read a DECIMAL."""
    text = repr(float(value))
    return text if "e" in text else text + "e0"


def _name(name: str) -> str:
    return _text(name, '"')


def _text(text: str, mark: str = "'") -> str:
    if "\0" in text:
        detail = f"SQL cannot hold the NUL character in {quote(text)}. Remove it, and retrain."
        raise FitlineError("not_exportable", detail)
    return mark + text.replace(mark, mark * 2) + mark
