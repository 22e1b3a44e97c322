"""The model as a JSON document that says how to use it."""

import json
from typing import Any

import numpy as np

from ...arrays import Array
from ...regression.fills import Fill
from ...terms.category import Category
from ...terms.factor import GAP_LEVEL
from ...terms.formula import Axis, Cases, Hats, Levels, Value, with_averages
from .outline import Outline
from .symbols import Symbol

_METHOD = [
    "For each number or date (in days since 1970-01-01), t = (x - center) / scale.",
    "If it has a `gap` entry, a missing x is that entry's `fill`, and the entry applies. If the "
    "entry has a `regression`, a missing x is instead its `constant`, plus each of its `slopes` "
    "times that number (or its `mean`, if missing), plus the `effects` of the row's levels (null "
    "is a gap), kept between `low` and `high` unless those are null.",
    "For each category one entry applies: that of its level, `gap` or `unseen`.",
    "Any other missing t takes the value that makes this vector shortest: the `distance` of the "
    "constant, plus that of each entry that applies, plus t times that of each number or date.",
    "The prediction is the `weight` of the constant, plus that of each entry that applies, plus "
    "t times that of each number or date, plus, for each of the `terms`, its `weight` times the "
    "product of T_k(t) over its `degrees`.",
    "T_k are Chebyshev polynomials: T_0 = 1, T_1 = t, T_k = 2 t T_(k-1) - T_(k-2).",
    "Add each of the `grids`: the sum of its `weights`, indexed by its `axes` in order, each times "
    "the row's value in those columns. On an axis with `knots`, the two knots around the number "
    "share 1 by linear interpolation, and beyond them the outer knot has it all. With `levels` or "
    "`cases`, the column listed for the level, or for the `value`, has 1. With only a `value`, "
    "the one column has that. A value is a number, or a list of a numpy function and its "
    "arguments; `number` is a feature with its gap filled, and `is_gap` is 1 if it was missing.",
    "If there is a `transform`, the prediction is that value, with `total` for the sum so far.",
]


def as_document(outline: Outline) -> dict[str, Any]:
    table = np.column_stack([outline.weights, outline.distance])
    names, family = outline.polynomial.features, outline.polynomial.family
    numbers, categories = {}, []
    for j, name in enumerate(names):
        scaling = {"center": float(family.center[j]), "scale": float(family.scale[j])}
        scaling["mean"] = float(outline.predictor.fills.means[j])
        numbers[name] = _head(outline, name) | scaling | _entry(table[1 + j])
    for term, columns in outline.linear:
        (name,), formula = term.features, term.formula()
        rows = with_averages(formula, table[columns])
        if isinstance(term, Category):
            assert isinstance(formula[0], Levels)
            categories.append(_head(outline, name) | _levels(formula[0], rows))
        else:
            fill = outline.predictor.fills.by_feature[name]
            numbers[name]["gap"] = _gap(fill, numbers[name]["mean"]) | _entry(rows[0])
    transform = outline.predictor.transform
    total = Symbol('["total"]', _call)
    return {
        "method": _METHOD,
        "constant": _entry(table[0]),
        "numbers": list(numbers.values()),
        "categories": categories,
        "terms": [
            {"degrees": {names[j]: k for j, k in monomial}, "weight": weight}
            for monomial, weight in outline.higher
        ],
        "grids": [
            {"axes": list(map(_axis, formula)), "weights": grid.tolist()}
            for formula, grid in outline.grids
        ],
        "transform": None if transform.is_identity else _value(transform.mean(total)),
    }


def _gap(fill: Fill, mean: float) -> dict[str, Any]:
    if not (fill.slopes or fill.effects):
        return {"fill": fill.constant}
    effects = [
        {"name": name, "level": None if level == GAP_LEVEL else level, "effect": effect}
        for name, level, effect in fill.effects
    ]
    regression = {"constant": fill.constant, "slopes": dict(fill.slopes), "effects": effects}
    return {"fill": mean, "regression": regression | {"low": fill.low, "high": fill.high}}


class _Row:
    """A row whose symbols are JSON lists."""

    def number(self, feature: str) -> Symbol:
        return Symbol(json.dumps(["number", feature]), _call)

    def is_gap(self, feature: str) -> Symbol:
        return Symbol(json.dumps(["is_gap", feature]), _call)


def _call(function: str, *arguments: str | float) -> str:
    return f'["{function}", {", ".join(map(str, arguments))}]'


def _value(symbol: Symbol) -> Any:
    return json.loads(symbol.code)


def _axis(axis: Axis) -> dict[str, Any]:
    match axis:
        case Value():
            return {"value": _value(axis.of(_Row()))}
        case Hats():
            return {"name": axis.feature, "knots": axis.knots.tolist()}
        case Cases():
            return {"value": _value(axis.of(_Row())), "cases": axis.columns.tolist()}
        case Levels():
            others = {"gap": axis.gap, "unseen": axis.other}
            return {"name": axis.feature, "levels": axis.columns, **others}


def _head(outline: Outline, name: str) -> dict[str, Any]:
    column = outline.columns[name]
    return {"name": name, "kind": column.kind, "missing_values": column.missing_values}


def _entry(row: Array) -> dict[str, Any]:
    return {"weight": float(row[0]), "distance": row[1:].tolist()}


def _levels(axis: Levels, rows: Array) -> dict[str, Any]:
    return {
        "levels": {level: _entry(rows[column]) for level, column in axis.columns.items()},
        "gap": _entry(rows[axis.gap]),
        "unseen": _entry(rows[axis.other]),
    }
