"""The model as a JSON document that says how to use it."""

from typing import Any

import numpy as np

from ...arrays import Array
from ...terms.category import Category
from ...terms.formula import Levels, with_averages
from .outline import Outline

_METHOD = [
    "For each number or date (in days since 1970-01-01), t = (x - center) / scale.",
    "If it has a `gap` entry, a missing x is that entry's `fill`, and the entry applies.",
    "For each category one entry applies: that of its level, `gap` or `unseen`.",
    "Any other missing t takes the value that makes this vector shortest: the `distance` of the "
    "constant, plus that of each entry that applies, plus t times that of each number or date.",
    "The prediction is the `weight` of the constant, plus that of each entry that applies, plus "
    "t times that of each number or date, plus, for each of the `terms`, its `weight` times the "
    "product of T_k(t) over its `degrees`.",
    "T_k are Chebyshev polynomials: T_0 = 1, T_1 = t, T_k = 2 t T_(k-1) - T_(k-2).",
]


def as_document(outline: Outline) -> dict[str, Any]:
    table = np.column_stack([outline.weights, outline.distance])
    names, family = outline.polynomial.features, outline.polynomial.family
    numbers, categories = {}, []
    for j, name in enumerate(names):
        scaling = {"center": float(family.center[j]), "scale": float(family.scale[j])}
        numbers[name] = _head(outline, name) | scaling | _entry(table[1 + j])
    for term, columns in outline.linear:
        (name,), formula = term.features, term.formula()
        rows = with_averages(formula, table[columns])
        if isinstance(term, Category):
            assert isinstance(formula[0], Levels)
            categories.append(_head(outline, name) | _levels(formula[0], rows))
        else:
            fill = float(outline.predictor.fills.means[names.index(name)])
            numbers[name]["gap"] = {"fill": fill, **_entry(rows[0])}
    return {
        "method": _METHOD,
        "constant": _entry(table[0]),
        "numbers": list(numbers.values()),
        "categories": categories,
        "terms": [
            {"degrees": {names[j]: k for j, k in monomial}, "weight": weight}
            for monomial, weight in outline.higher
        ],
    }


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
