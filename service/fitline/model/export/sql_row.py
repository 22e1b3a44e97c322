"""A table's row in SQL: its cells, and what stands in for its gaps."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from functools import cached_property
from itertools import combinations

from ...arrays import Array
from ...terms.formula import Axis, Cases, Formula, Hats, Levels, Value, with_averages
from . import sql_terms, sql_text
from .dialects import Dialect
from .outline import Outline
from .sql_text import joined, real
from .symbols import Symbol, code_of

_FUNCTIONS = {
    "add": "({} + {})",
    "subtract": "({} - {})",
    "multiply": "({} * {})",
    "divide": "({} / {})",
    "less_equal": "CASE WHEN {} <= {} THEN 1 ELSE 0 END",
    "maximum": "CASE WHEN {0} < {1} THEN {1} ELSE {0} END",
    "floor": "floor({})",
    "log": "ln({})",
}


class TooLongError(Exception):
    """Some part of the text is already longer than the whole may be."""


class SqlRow:
    """It estimates up to `max_gaps` gaps, and gives up on text that is longer than `room`."""

    def __init__(self, outline: Outline, dialect: Dialect, max_gaps: int, room: int) -> None:
        self.outline, self.dialect, self.max_gaps, self.room = outline, dialect, max_gaps, room
        self.features = outline.polynomial.features
        self.cells = {name: self._cell(name) for name in self.features}
        self._levels: dict[object, sql_terms.Axis] = {}
        self._indexes_levels = dialect.has_names
        self._known: dict[str, str] = {}
        self._numbers: dict[str, str] = {}

    def _cell(self, feature: str) -> str:
        """NULL for a gap."""
        column = self.outline.columns[feature]
        cell = self.dialect.days(column) if column.kind == "date" else self.dialect.number(column)
        for code in self.outline.gap_codes(feature):
            cell = f"NULLIF({cell}, {real(code)})"
        return self.dialect.named(cell)

    def number(self, feature: str) -> Symbol:
        return Symbol(self.complete(feature), _call)

    def complete(self, feature: str) -> str:
        """With any gap filled or estimated."""
        j = self.features.index(feature)
        if feature not in self._numbers:
            number = self.known(feature)
            if self.max_gaps and j in self.outline.estimated:
                number = f"COALESCE({number}, {self._estimate(j)})"
            self._numbers[feature] = self.dialect.named(number)
        return self._numbers[feature]

    def is_gap(self, feature: str) -> Symbol:
        return Symbol(f"CASE WHEN {self.lacks(feature)} THEN 1 ELSE 0 END", _call)

    def lacks(self, feature: str) -> str:
        if self.outline.columns[feature].kind == "date":  # its cell is long
            return f"{sql_text.identifier(feature)} IS NULL"
        return f"{self.cells[feature]} IS NULL"

    def with_numbers(self, numbers: dict[str, str]) -> "SqlRow":
        row = copy(self)
        row._numbers = self._numbers | numbers
        return row

    def known(self, feature: str) -> str:
        """With its fixed fill, if it has one, but with no estimate."""
        if not self.outline.predictor.has_gap_term[self.features.index(feature)]:
            return self.cells[feature]
        if feature not in self._known:
            fill = self.outline.predictor.fills.by_feature[feature]
            summands = [self._at_means.term(*summand) for summand in fill.summands()]
            value = real(fill.constant)
            if summands:
                value = self._for_gap(feature, f"({joined([value, *summands])})")
                value = sql_text.limited(value, fill.low, fill.high)
            self._known[feature] = self.dialect.named(f"COALESCE({self.cells[feature]}, {value})")
        return self._known[feature]

    def _for_gap(self, feature: str, value: str) -> str:
        """A named value is worked out for every row, so it is told which rows need it."""
        if not self.dialect.has_names:
            return value
        return self.dialect.named(f"CASE WHEN {self.lacks(feature)} THEN {value} END")

    @cached_property
    def _at_means(self) -> "SqlRow":
        """The row as fills read it."""
        means = zip(self.features, self.outline.predictor.fills.means, strict=True)
        row = self.with_numbers({f: f"COALESCE({self.cells[f]}, {real(m)})" for f, m in means})
        row._levels, row._indexes_levels = {}, False  # a fill's levels are mentioned only once
        return row

    def first_degree(self, weights: Array, number: Callable[[str], str]) -> list[str]:
        """The summands of the first-degree terms, given how to write a numeric feature."""
        summands, family = [real(weights[0])], self.outline.polynomial.family
        for j in weights[1 : 1 + len(self.features)].nonzero()[0]:
            centred = f"({number(self.features[j])} - {real(family.center[j])})"
            summands.append(f"{real(weights[1 + j] / family.scale[j])} * {centred}")
        for term, places in self.outline.linear:
            if weights[places].any():
                formula = term.formula()
                summands.append(self.term(formula, with_averages(formula, weights[places])))
        return summands

    def patterns(self, among: set[int]) -> Iterator[tuple[int, ...]]:
        """Each set of gaps that is covered, and has one of these features."""
        for gaps in range(1, self.max_gaps + 1):
            for absent in combinations(self.outline.estimated, gaps):
                if among.intersection(absent):
                    yield absent

    def by_pattern(self, values: Iterable[tuple[Sequence[int], str]], otherwise: str) -> str:
        """The value for the row's set of gaps."""
        estimated, cases = self.outline.estimated, []
        for absent, value in values:
            marks = "".join("?" if j in absent else "." for j in estimated)
            cases.append(f"\n      WHEN '{marks}' THEN {value}")
            self.spend(self.length(cases[-1]))
        if not cases:
            return otherwise
        tests = (self.lacks(self.features[j]) for j in estimated)
        pattern = joined((f"CASE WHEN {test} THEN '?' ELSE '.' END" for test in tests), " || ")
        return f"CASE {self.dialect.named(pattern)}{''.join(cases)}\n      ELSE {otherwise} END"

    def _estimate(self, j: int) -> str:
        def column(absent: Sequence[int]) -> str:
            weights = self.outline.estimates(absent)[:, absent.index(j)]
            return joined(self.first_degree(weights, self.known))

        several = ((absent, column(absent)) for absent in self.patterns({j}) if len(absent) > 1)
        t, family = self.by_pattern(several, column([j])), self.outline.polynomial.family
        return f"{real(family.center[j])} + {real(family.scale[j])} * ({t})"

    def term(self, formula: Formula, weights: Array) -> str:
        axes = [self._axis(axis) for axis in formula]
        # Each axis but the longest may be written once for every weight.
        lengths = sorted(len(axis.value) for axis in axes)
        if max(lengths[-1], weights.size * sum(lengths[:-1]) / max(weights.shape)) > self.room:
            raise TooLongError
        return sql_terms.grid(axes, weights)

    def _axis(self, axis: Axis) -> sql_terms.Axis:
        match axis:
            case Value():
                return sql_terms.Axis(axis, str(code_of(axis.of(self))))
            case Hats():
                return sql_terms.Axis(axis, self.complete(axis.feature))
            case Cases():
                literals: dict[int, list[str]] = {}
                for case, column in enumerate(axis.columns):
                    literals.setdefault(column, []).append(str(case))
                value = self.dialect.named(axis.of(self).code)
                return sql_terms.Axis(axis, value, literals, axis.columns[-1])
            case Levels():
                if axis.identity not in self._levels:
                    self._levels[axis.identity] = self._level(axis)
                return self._levels[axis.identity]

    def _level(self, axis: Levels) -> sql_terms.Axis:
        """Where it can be named, the level is looked up once, and known by its column's number."""
        column = self.outline.columns[axis.feature]
        value, literals = sql_text.level(axis, column, any_decimals=self.dialect.has_names)
        if self._indexes_levels:
            columns = [(texts, str(place)) for place, texts in literals.items()]
            value = sql_terms.choice(self.dialect.named(value), columns, str(axis.other))
            literals = {place: [str(place)] for place in literals}
        return sql_terms.Axis(axis, self.dialect.named(value), literals, axis.other)

    def spend(self, characters: int) -> None:
        self.room -= characters
        if self.room < 0:
            raise TooLongError

    def length(self, text: str) -> int:
        """A polynomial's dates count as short, so that it covers as many gaps with as without."""
        if not (self.outline.grids or self.dialect.has_names):
            for name, cell in self.cells.items():
                if self.outline.columns[name].kind == "date":
                    text = text.replace(cell, name)
        return len(text)


def _call(function: str, *arguments: str | float) -> str:
    """One of numpy's functions."""
    texts = [each if isinstance(each, str) else real(each) for each in arguments]
    if function not in ("multiply", "divide") and texts[0].startswith("("):
        texts[0] = texts[0][1:-1]  # older SQLite parses only so many brackets deep
    if function == "remainder":  # of whole numbers; the dividend is first made positive
        divisor = int(arguments[1])
        return f"(CAST({texts[0]} + {divisor * 10**9} AS BIGINT) % {divisor})"
    return _FUNCTIONS[function].format(*texts)
