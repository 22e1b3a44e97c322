"""The formula as a JSON document that says how to use it."""

from typing import Any

from .formula import Category, Formula, Number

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


def as_document(formula: Formula) -> dict[str, Any]:
    def entry(slot: int) -> dict[str, Any]:
        return {"weight": float(formula.linear[slot]), "distance": formula.distance[slot].tolist()}

    def describe(feature: Number | Category) -> dict[str, Any]:
        column = feature.column
        head = {key: getattr(column, key) for key in ("name", "kind", "missing_values")}
        if isinstance(feature, Category):
            levels = {level: entry(slot) for level, slot in feature.levels.items()}
            others = {"gap": entry(feature.gap), "unseen": entry(feature.unseen)}
            return head | {"levels": levels} | others
        head |= {"center": feature.center, "scale": feature.scale, **entry(feature.slot)}
        return head | ({"gap": {"fill": feature.fill, **entry(feature.gap)}} if feature.gap else {})

    names = [number.column.name for number in formula.numbers]
    return {
        "method": _METHOD,
        "constant": entry(0),
        "numbers": [describe(number) for number in formula.numbers],
        "categories": [describe(category) for category in formula.categories],
        "terms": [
            {"degrees": {names[j]: k for j, k in term}, "weight": float(weight)}
            for term, weight in zip(formula.monomials.terms, formula.weights, strict=True)
            if weight
        ],
    }
