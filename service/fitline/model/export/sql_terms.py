"""Terms and their weights as SQL."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import pi, sin
from typing import NamedTuple

import numpy as np

from ...arrays import Array
from ...terms.formula import Axis as TermAxis
from ...terms.formula import Hats, Indicators
from ...terms.monomials import Monomial
from .sql_text import joined, real

ZERO = real(0)


class Axis(NamedTuple):
    """An axis of a term, and a row's `value` along it. For indicators, `literals` lists the
    values that set each column, and any other value sets the column `other`."""

    of: TermAxis
    value: str
    literals: dict[int, list[str]] | None = None
    other: int = 0


def grid(axes: Sequence[Axis], weights: Array) -> str:
    """A term's value. An inner axis is written once for each column of those outside it, so the
    longest text goes outermost. Names are all short, and then a curve is best left innermost."""
    order = sorted(range(len(axes)), key=lambda d: -_cost(axes[d]))
    return _nested([axes[d] for d in order], weights.transpose(order))


def _cost(axis: Axis) -> int:
    return len(axis.value) + 50 * isinstance(axis.of, Indicators)


def _nested(axes: Sequence[Axis], weights: Array) -> str:
    """The weight of each column of the first axis is the other axes' value."""
    if not weights.any():
        return ZERO
    if not axes:
        return real(float(weights))
    axis, rest = axes[0], axes[1:]
    if isinstance(axis.of, Hats) and not rest:
        return _curve(axis.value, axis.of.knots, weights)
    if isinstance(axis.of, Hats):
        return _ramps(axis.value, axis.of.knots, rest, weights)
    inner = [_nested(rest, each) for each in weights]
    if axis.literals is None:
        return f"{axis.value} * {inner[0]}"
    results = [(literals, inner[column]) for column, literals in axis.literals.items()]
    return choice(axis.value, results, inner[axis.other])


def choice(value: str, results: Sequence[tuple[list[str], str]], otherwise: str) -> str:
    """The result whose literals include the value."""
    results = [(literals, result) for literals, result in results if result != otherwise]
    if not results:
        return otherwise
    # One form repeats the value for each result, and the other a result for each of its literals.
    repeated = sum((len(literals) - 1) * (len(result) + 10) for literals, result in results)
    if repeated > len(results) * len(value):
        cases = [f"WHEN {value} IN ({', '.join(texts)}) THEN {then}" for texts, then in results]
    else:
        cases = [value, *(f"WHEN {text} THEN {then}" for texts, then in results for text in texts)]
    return f"CASE {' '.join(cases)} ELSE {otherwise} END"


def _curve(x: str, knots: Array, heights: Array) -> str:
    """Straight between the knots, and flat beyond them."""
    cases = [f"WHEN {x} <= {real(knots[0])} THEN {real(heights[0])}"]
    for left, slope in enumerate(np.diff(heights) / np.diff(knots)):
        line = f"{real(heights[left])} + {real(slope)} * ({x} - {real(knots[left])})"
        cases.append(f"WHEN {x} < {real(knots[left + 1])} THEN {line}")
    return f"CASE {' '.join(cases)} ELSE {real(heights[-1])} END"


def _ramps(x: str, knots: Array, rest: Sequence[Axis], heights: Array) -> str:
    """A curve whose heights depend on other axes: its first height, plus each later step times
    the share of that step which x has climbed."""
    summands = [_nested(rest, heights[0])]
    for left, step in enumerate(np.diff(heights, axis=0)):
        ramp = _curve(x, knots[left : left + 2], np.array([0.0, 1.0]))
        summands.append(f"{ramp} * {_nested(rest, step)}")
    return f"({joined(summands)})"


def monomials(weighted: list[tuple[Monomial, float]], t: dict[int, str]) -> Iterator[str]:
    """The summands, with each leading factor taken out of the monomials that share it."""
    shared = defaultdict(list)
    for monomial, weight in weighted:
        if monomial:
            shared[monomial[0]].append((monomial[1:], weight))
        else:
            yield real(weight)
    for (j, k), rest in shared.items():
        # T_k as the product of its roots keeps the digits that its powers would cancel.
        roots = (sin(pi * (k - 1 - 2 * i) / (2 * k)) for i in range(k))
        factors = [f"({t[j]} + {real(root)})" if root else t[j] for root in roots]
        scaled = [(monomial, weight * 2 ** (k - 1)) for monomial, weight in rest]
        yield " * ".join([*factors, f"({joined(monomials(scaled, t))})"])
