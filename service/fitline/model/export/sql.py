"""The model as one SQL expression."""

import json
import sqlite3
import sys
from collections.abc import Callable, Sequence
from contextlib import closing, suppress

import numpy as np

from ...arrays import Array
from ...errors import FitlineError
from ...limits import MIB
from ...regression.transform import Transform
from ...terms.formula import Formula
from .dialects import DIALECTS, Dialect
from .outline import Outline
from .sql_row import SqlRow, TooLongError
from .sql_terms import monomials
from .sql_text import comment, joined, limited, real

# Characters that covering gaps may add, unless max_gaps asks for more. DuckDB plans a million in
# a few seconds, and a row with one gap is common enough to be worth a longer wait.
ROOM_FOR_ONE_GAP, ROOM_FOR_MORE = 4_000_000, 250_000
LONGEST_TEXT = 16 * MIB

_INVERSES = {"log": "exp({})", "log1p": "(exp({}) - 1)", "sqrt": "power({}, 2)"}


def as_sql(outline: Outline, dialect: str | None, max_gaps: int | None) -> str:
    def write(gaps: int, room: int) -> tuple[str, int]:
        row = SqlRow(outline, DIALECTS[dialect](outline.columns), gaps, room)
        text = _expression(row)
        if row.length(text) > room:
            raise TooLongError
        return text, row.length(text)

    most = len(outline.estimated) if _needed(outline) else 0
    try:
        text, shortest = write(min(max_gaps or 0, most), LONGEST_TEXT)
    except TooLongError:
        advice = "Name a dialect" if dialect is None else "Lower max_gaps"
        detail = f"The SQL would pass {LONGEST_TEXT:,} characters. {advice}, or use onnx."
        raise FitlineError("not_exportable", detail) from None
    if max_gaps is None:
        with suppress(TooLongError):
            for gaps in range(1, most + 1):
                room = ROOM_FOR_ONE_GAP if gaps == 1 else ROOM_FOR_MORE
                longer, _ = write(gaps, min(shortest + room, LONGEST_TEXT))
                if dialect is None and outline.grids and _is_too_deep(longer):
                    break
                text = longer
    return text


def _is_too_deep(text: str) -> bool:
    """For SQLite, whose parser once had a fixed stack. A month of an estimated date can fill it."""
    with closing(sqlite3.connect(":memory:")) as database:
        try:
            database.execute(f"SELECT {text} FROM absent")  # so it is parsed, and no more
        except sqlite3.OperationalError as error:
            return "no such table" not in str(error)
    return False


def _needed(outline: Outline) -> list[int]:
    """The features whose gaps need an estimate, since their values matter."""
    names, in_grids = outline.polynomial.features, set[str]().union(*outline.grid_features)
    return [j for j in outline.estimated if j in outline.in_polynomial or names[j] in in_grids]


def _expression(row: SqlRow) -> str:
    outline, dialect = row.outline, row.dialect
    summands = [_polynomial(row)]
    for (formula, weights), features in zip(outline.grids, outline.grid_features, strict=True):
        summands.append(_grid(row, formula, weights, features))
        row.spend(len(summands[-1]))
    total = joined(summands, "\n      + ")
    value = _prediction(f"({total})", outline.predictor.transform, dialect)
    faults = [fault for column in outline.columns.values() for fault in dialect.faults(column)]
    # DuckDB and PostgreSQL hold NaN to be greater than any number.
    faults += [f"abs({cell}) > {real(sys.float_info.max)}" for cell in row.cells.values()]
    if _misses_gaps(row):
        faults.append(_has_too_many_gaps(row))
    cases = "".join(f"\n  WHEN {fault} THEN NULL" for fault in faults)
    if not dialect.has_names:
        return f"CASE {comment(_instructions(row))}{cases}\n  ELSE {value}\nEND"
    if cases:
        value = f"CASE{cases}\n  ELSE {value}\nEND"
    return f"{comment(_instructions(row))}\n{dialect.with_names(value)}"


def _misses_gaps(row: SqlRow) -> bool:
    return bool(_needed(row.outline)) and row.max_gaps < len(row.outline.estimated)


def _has_too_many_gaps(row: SqlRow) -> str:
    def count(features: list[int]) -> str:
        return joined(row.is_gap(row.features[j]).code for j in features)

    estimated, needed = row.outline.estimated, _needed(row.outline)
    too_many = f"{count(estimated)} > {row.max_gaps}"
    return too_many if needed == estimated else f"({too_many} AND {count(needed)} > 0)"


def _grid(row: SqlRow, formula: Formula, weights: Array, features: Sequence[str]) -> str:
    """With no names, an estimate is short only on a term's outermost axis. So each feature that
    may be the row's one gap gets a branch, in which the others are known to be there."""
    estimated = {row.features[j] for j in row.outline.estimated}
    cells = {name: row.cells[name] for name in features if name in estimated}
    if row.dialect.has_names or row.max_gaps != 1 or len(cells) < 2:
        return row.term(formula, weights)
    cases = []
    for name in cells:
        lacking = row.with_numbers(cells | {name: row.complete(name)})
        cases.append(f"WHEN {row.lacks(name)} THEN {lacking.term(formula, weights)}")
    return f"CASE {' '.join(cases)} ELSE {row.with_numbers(cells).term(formula, weights)} END"


def _polynomial(row: SqlRow) -> str:
    """All but the grids. With no names, an estimate would be written at each mention of its
    feature, and it is far shorter to solve each pattern of gaps in a branch of its own."""
    if row.dialect.has_names:
        return _sum(row, row.outline.weights, row.complete, {})
    patterns = row.patterns(row.outline.in_polynomial)
    branches = ((absent, _branch(row, absent)) for absent in patterns)
    return row.by_pattern(branches, _sum(row, row.outline.weights, row.known, {}))


def _branch(row: SqlRow, absent: Sequence[int]) -> str:
    """The polynomial for rows that lack these features."""
    estimates, columns = row.outline.estimates(absent), [1 + j for j in absent]
    weights = row.outline.weights + estimates @ row.outline.weights[columns]
    weights[columns] = 0
    estimated = {}
    if row.outline.higher:
        for j, estimate in zip(absent, estimates.T, strict=True):
            estimated[j] = f"({joined(row.first_degree(estimate, row.known))})"
    return _sum(row, weights, row.known, estimated)


def _sum(row: SqlRow, weights: Array, number: Callable[[str], str], absent: dict[int, str]) -> str:
    """`absent` gives the first-degree columns that are estimated here."""
    t, family = dict(absent), row.outline.polynomial.family
    for j in sorted({j for monomial, _ in row.outline.higher for j, _ in monomial} - set(absent)):
        centred = f"({number(row.features[j])} - {real(family.center[j])})"
        t[j] = row.dialect.named(f"({centred} / {real(family.scale[j])})")
    # An estimate is long, so it goes outermost, where it is written least often.
    higher = [
        (tuple(sorted(monomial, key=lambda factor: factor[0] not in absent)), weight)
        for monomial, weight in row.outline.higher
    ]
    return joined([*row.first_degree(weights, number), *monomials(higher, t)], "\n      + ")


def _prediction(total: str, transform: Transform, dialect: Dialect) -> str:
    """As `Transform.mean`. A root's floor at zero joins the limits, so that the total is written
    three times at most."""
    if transform.is_identity:
        return total
    low, high = transform.low, transform.high
    if transform.kind == "none":
        return limited(dialect.named(total), low, high)
    inverse = f"{real(transform.scale)} * {_INVERSES[transform.kind]}"
    if transform.kind == "sqrt":
        low, high = np.sqrt(np.maximum([low, high], 0) / transform.scale)
        return inverse.format(limited(dialect.named(total), low, high))
    return limited(dialect.named(inverse.format(total)), low, high)


def _instructions(row: SqlRow) -> list[str]:
    def listed(names: Sequence[str]) -> str:
        return ", ".join(json.dumps(name, ensure_ascii=False) for name in names)

    outline, dialect = row.outline, row.dialect
    lines = [
        f"A fitline model of {listed([outline.target])}, as one expression for {dialect.engines}.",
        "Use it as: SELECT <this whole text> AS prediction FROM your_table",
        *dialect.advice,
        f"It reads the columns {listed(list(outline.columns))}. NULL is a gap.",
    ]
    for column in outline.columns.values():
        if column.kind == "date":
            clock = "by its wall clock" if column.local else "in UTC"
            lines.append(f"{listed([column.name])} is {dialect.dates}, and is read {clock}.")
    if _misses_gaps(row):
        names = listed([row.features[j] for j in outline.estimated])
        lines.append(f"A row with more than max_gaps={row.max_gaps} gaps in {names} may give NULL.")
        if not dialect.has_names:
            lines.append("An export for one dialect (sqlite, duckdb or postgres) may cover more.")
    return lines
