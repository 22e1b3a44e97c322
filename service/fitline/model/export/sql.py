"""The model as one SQL expression.

It has no subquery, so it keeps the rows' order and may define a generated column. That leaves no
way to name a value, so each pattern of estimated gaps gets a branch of its own, solved here.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from itertools import combinations
from math import pi, sin

from ...arrays import Array
from ...errors import FitlineError
from ...limits import MIB
from ...regression.fills import Fill
from ...terms.formula import Cases, Formula, Hats, Levels, Value, with_averages
from ...terms.monomials import Monomial
from ...terms.polynomial import Polynomial
from ...terms.term_list import TermList
from . import sql_text
from .outline import Outline
from .sql_text import joined, real
from .symbols import Symbol, code_of

# Characters, unless max_gaps asks for more. DuckDB plans a quarter of a million in about a second,
# and a row with one gap is common enough to be worth a longer wait.
ROOM_FOR_ONE_GAP, ROOM_FOR_MORE = 1_000_000, 250_000
LONGEST_TEXT = 16 * MIB


def as_sql(outline: Outline, max_gaps: int | None) -> str:
    sql_text.check_names(outline.columns)
    row = _Row(outline)
    guards = [f"  WHEN {sql_text.is_unreadable(c)} THEN NULL" for c in outline.columns.values()]
    value = _by_pattern(outline, row, max_gaps) if outline.estimated else _sum(outline, row, ())
    return "\n".join(["CASE", *guards, f"  ELSE {value}", "END"])


class _Row:
    """A table's row in SQL. `cells` are the numeric features as they are, and `filled` the same
    with their fixed fills."""

    def __init__(self, outline: Outline) -> None:
        self._outline = outline
        self._levels: dict[object, tuple[str, dict[int, list[str]]]] = {}
        self.cells, self.filled = dict[str, str](), dict[str, str]()
        for name, mean in zip(
            outline.polynomial.features, outline.predictor.fills.means, strict=True
        ):
            self.cells[name] = sql_text.number(outline.columns[name], outline.gap_codes(name))
            self.filled[name] = f"COALESCE({self.cells[name]}, {real(mean)})"
        # So far every gap is its mean, which is how the fills read the other features.
        self.filled = self.cells | {fill.feature: self._filled(fill) for fill in outline.fills}

    def _filled(self, fill: Fill) -> str:
        summands = [_grid(formula, grid, self) for formula, grid in fill.summands()]
        value = Symbol(f"({joined([real(fill.constant), *summands])})", sql_text.call)
        return f"COALESCE({self.cells[fill.feature]}, {fill.limited(value).code})"

    def with_numbers(self, numbers: dict[str, str]) -> "_Row":
        row = copy(self)
        row.filled = self.filled | numbers
        return row

    def number(self, feature: str) -> Symbol:
        return Symbol(self.filled[feature], sql_text.call)

    def is_gap(self, feature: str) -> Symbol:
        return Symbol(f"CASE WHEN {self.cells[feature]} IS NULL THEN 1 ELSE 0 END", sql_text.call)

    def scaled(self, polynomial: Polynomial) -> list[str]:
        """Each feature's first-degree column."""
        scales = zip(
            polynomial.features, polynomial.family.center, polynomial.family.scale, strict=True
        )
        return [f"(({self.filled[name]} - {real(c)}) / {real(s)})" for name, c, s in scales]

    def level(self, axis: Levels) -> tuple[str, dict[int, list[str]]]:
        if axis.identity not in self._levels:
            self._levels[axis.identity] = sql_text.level(axis, self._outline.columns[axis.feature])
        return self._levels[axis.identity]


def _by_pattern(outline: Outline, row: _Row, max_gaps: int | None) -> str:
    names = [outline.polynomial.features[j] for j in outline.estimated]
    marks = (f"CASE WHEN {row.cells[name]} IS NULL THEN '?' ELSE '.' END" for name in names)
    lines = [f"CASE {joined(marks, ' || ')}"]
    for gaps in range(len(names) + 1):
        required = gaps == 0 or (max_gaps is not None and gaps <= max_gaps)
        room = LONGEST_TEXT
        if not required:
            room = ROOM_FOR_ONE_GAP if gaps == 1 else ROOM_FOR_MORE
        branches = None
        if required or max_gaps is None:
            branches = _within(_branches(outline, row, gaps), room - sum(map(len, lines)))
        if branches is None and required:
            detail = f"The SQL would pass {LONGEST_TEXT:,} characters. Lower max_gaps, or use onnx."
            raise FitlineError("not_exportable", detail)
        if branches is None:
            lines.append(f"    ELSE NULL /* more than max_gaps={gaps - 1} */")
            break
        lines += branches
    return "\n".join([*lines, "  END"])


def _within(texts: Iterable[str], room: int) -> list[str] | None:
    """All the texts, unless together they are too long."""
    taken = []
    for text in texts:
        room -= len(text)
        if room < 0:
            return None
        taken.append(text)
    return taken


def _branches(outline: Outline, row: _Row, gaps: int) -> Iterator[str]:
    for absent in combinations(outline.estimated, gaps):
        pattern = "".join("?" if j in absent else "." for j in outline.estimated)
        yield f"    WHEN '{pattern}' THEN {_sum(outline, row, absent)}"


def _sum(outline: Outline, row: _Row, absent: Sequence[int]) -> str:
    """The sum of the terms, for rows that lack these features."""
    polynomial, weights = outline.polynomial, outline.weights
    scaled, estimated = row.scaled(polynomial), {}
    if absent:
        estimates, columns = outline.estimates(absent), [1 + j for j in absent]
        weights = weights + estimates @ weights[columns]
        weights[columns] = 0
        for j, estimate in zip(absent, estimates.T, strict=True):
            scaled[j] = f"({joined(_first_degree(outline.linear, estimate, row))})"
            center, scale = real(polynomial.family.center[j]), real(polynomial.family.scale[j])
            estimated[polynomial.features[j]] = f"({center} + {scale} * {scaled[j]})"
    # An estimate is long, so it goes outermost, where it is written least often.
    monomials = [
        (tuple(sorted(monomial, key=lambda factor: factor[0] not in absent)), weight)
        for monomial, weight in outline.higher
    ]
    summands = [*_first_degree(outline.linear, weights, row), *_monomials(monomials, scaled)]
    complete = row.with_numbers(estimated)
    summands += [_grid(formula, grid, complete) for formula, grid in outline.grids]
    total = joined(summands, "\n      + ")
    if outline.predictor.transform.is_identity:
        return total
    return str(outline.predictor.transform.mean(Symbol(f"({total})", sql_text.call)).code)


def _first_degree(terms: TermList, weights: Array, row: _Row) -> Iterator[str]:
    yield real(weights[0])
    for weight, column in zip(weights[1:], row.scaled(terms.polynomial), strict=False):
        if weight:
            yield f"{real(weight)} * {column}"
    for term, columns in terms:
        if weights[columns].any():
            formula = term.formula()
            yield _grid(formula, with_averages(formula, weights[columns]), row)


def _monomials(monomials: list[tuple[Monomial, float]], t: list[str]) -> Iterator[str]:
    """The summands, with each leading factor taken out of the monomials that share it."""
    shared = defaultdict(list)
    for monomial, weight in monomials:
        if monomial:
            shared[monomial[0]].append((monomial[1:], weight))
        else:
            yield real(weight)
    for (j, k), rest in shared.items():
        # T_k as the product of its roots keeps the digits that its powers would cancel.
        roots = (sin(pi * (k - 1 - 2 * i) / (2 * k)) for i in range(k))
        factors = [f"({t[j]} + {real(root)})" if root else t[j] for root in roots]
        scaled = [(monomial, weight * 2 ** (k - 1)) for monomial, weight in rest]
        yield " * ".join([*factors, f"({joined(_monomials(scaled, t))})"])


def _grid(formula: Formula, grid: Array, row: _Row) -> str:
    """A term's value. The weight of each column of its first axis is the other axes' value."""
    if not formula:
        return real(float(grid))
    axis, rest = formula[0], formula[1:]
    if isinstance(axis, Hats) and not rest:
        return _curve(row.number(axis.feature).code, axis.knots, grid)
    inner = [_grid(rest, weights, row) for weights in grid]
    match axis:
        case Value():
            return f"{code_of(axis.of(row))} * {inner[0]}"
        case Hats():
            x, hats = row.number(axis.feature).code, []
            for knot, weight in enumerate(inner):
                near = axis.knots[max(knot - 1, 0) : knot + 2]
                hats.append(f"{_curve(x, near, 1.0 * (near == axis.knots[knot]))} * {weight}")
            return f"({joined(hats)})"
        case Cases():
            cases = [f"WHEN {case} THEN {inner[c]}" for case, c in enumerate(axis.columns)]
            return f"CASE {code_of(axis.of(row))} {' '.join(cases)} END"
        case Levels():
            key, known = row.level(axis)
            literals = {c: known[c] for c in known if inner[c] != inner[axis.other]}
            if not literals:
                return inner[axis.other]
            cases = [f"WHEN {key} IN ({', '.join(literals[c])}) THEN {inner[c]}" for c in literals]
            if not rest:  # the shorter form, which repeats the weight in place of the key
                cases = [key, *(f"WHEN {t} THEN {inner[c]}" for c in literals for t in literals[c])]
            return f"CASE {' '.join(cases)} ELSE {inner[axis.other]} END"


def _curve(x: str, knots: Array, heights: Array) -> str:
    """Straight between the knots, and flat beyond them."""
    cases = [f"WHEN {x} <= {real(knots[0])} THEN {real(heights[0])}"]
    for left in range(len(knots) - 1):
        slope = (heights[left + 1] - heights[left]) / (knots[left + 1] - knots[left])
        line = f"{real(heights[left])} + {real(slope)} * ({x} - {real(knots[left])})"
        cases.append(f"WHEN {x} < {real(knots[left + 1])} THEN {line}")
    return f"CASE {' '.join(cases)} ELSE {real(heights[-1])} END"
