"""The formula as an ONNX graph in float64, with one input for each feature."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from ..tables import level_key
from .formula import Category, Formula, Number

OPSETS = [helper.make_opsetid("", 20), helper.make_opsetid("ai.onnx.ml", 3)]
PATTERN_LEVELS = 200  # in one regular expression, whose size runtimes limit

# Least squares by Gram-Schmidt, for the rows that have a gap. Each row stacks [distance | unit
# vector] for its gaps, then [its own distance | 0]. Taking each gap's direction out of the whole
# stack leaves, in the last line's second half, how far to move each t.
_INFER = """
<opset_import: ["": 20], domain: "fitline">
Infer (t, unknown, distance, moves) => (filled) {
    zero = Constant<value = int64[1] {0}>()
    one = Constant<value = int64[1] {1}>()
    two = Constant<value = int64[1] {2}>()
    last = Constant<value = int64 {-1}>()
    nothing = Constant<value = double {0}>()
    tiny = Constant<value = double {1e-300}>()
    counts = ReduceSum<keepdims = 0>(unknown, one)
    total = ReduceSum<keepdims = 0>(counts)
    some = Greater(total, nothing)
    filled = If(some) <
        else_branch = complete () => (double[N, P] same) { same = Identity(t) },
        then_branch = gaps () => (double[N, P] moved) {
            lacking = Greater(counts, nothing)
            found = NonZero(lacking)
            rows = Transpose(found)
            most = ReduceMax(counts)
            steps = Cast<to = 7>(most)
            marks = GatherND(unknown, rows)
            used, which = TopK(marks, steps)
            picked = Gather(moves, which)
            mask = Unsqueeze(used, two)
            directions = Mul(picked, mask)
            near = GatherND(distance, rows)
            start = GatherND(t, rows)
            still = Mul(start, nothing)
            own = Concat<axis = 1>(near, still)
            line = Unsqueeze(own, one)
            stack = Concat<axis = 1>(directions, line)
            width = Shape<start = 1>(distance)
            trips = Squeeze(steps)
            reduced = Loop(trips, some, stack) <
                body = step (int64 k, bool go, double[G, K, W] old)
                    => (bool again, double[G, K, W] new) {
                    again = Identity(go)
                    at = Unsqueeze(k, zero)
                    pivot = Gather<axis = 1>(old, at)
                    left = Slice(old, zero, width, two)
                    axis = Slice(pivot, zero, width, two)
                    products = Mul(left, axis)
                    dots = ReduceSum(products, two)
                    square = Gather<axis = 1>(dots, at)
                    divisor = Max(square, tiny)
                    shares = Div(dots, divisor)
                    parts = Mul(shares, pivot)
                    new = Sub(old, parts)
                }>
            result = Gather<axis = 1>(reduced, last)
            end = Shape<start = 1>(result)
            change = Slice(result, width, end, one)
            guess = Add(start, change)
            moved = ScatterND(t, rows, guess)
        }>
}
"""


def as_onnx(formula: Formula, features: Sequence[str], about: dict[str, str]) -> bytes:
    graph, output = _Graph(features), "prediction"
    while output in features:
        output += "_"
    graph.nodes.append(helper.make_node("Identity", [_prediction(graph, formula)], [output]))
    texts = {category.column.name for category in formula.categories}
    *inputs, result = (
        helper.make_tensor_value_info(
            name, TensorProto.STRING if name in texts else TensorProto.DOUBLE, ["N"]
        )
        for name in (*features, output)
    )
    model = helper.make_model(
        helper.make_graph(graph.nodes, "fitline", inputs, [result], graph.constants),
        opset_imports=[*OPSETS, helper.make_opsetid("fitline", 1)],
        functions=[onnx.parser.parse_function(_INFER)],
        producer_name="fitline",
        ir_version=9,
    )
    helper.set_model_props(model, about)
    return bytes(model.SerializeToString())


class _Graph:
    """Calling it adds a node. An argument is a value's name, or else a constant."""

    def __init__(self, features: Sequence[str]) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self._prefix = "_"
        while any(name.startswith(self._prefix) for name in features):
            self._prefix += "_"

    def __call__(self, operator: str, *arguments: Any, **attributes: Any) -> str:
        inputs = [each if isinstance(each, str) else self._constant(each) for each in arguments]
        output = f"{self._prefix}{operator}{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def _constant(self, value: Any) -> str:
        name = f"{self._prefix}{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name


def _prediction(op: _Graph, formula: Formula) -> str:
    # One product gives the first-degree part of the prediction, and the distance beside it.
    table = np.column_stack([formula.linear, formula.distance])
    unreadable = np.vstack([table, np.full(table.shape[1], np.nan)])
    parts: list[Any] = [table[0]]
    if formula.categories:
        rows = op("Identity", unreadable)
        parts += [op("Gather", rows, _slot(op, each, len(table))) for each in formula.categories]
    if not (numbers := formula.numbers):
        return op("Gather", op("Sum", *parts), 0, axis=1)
    x = op("Concat", *(op("Unsqueeze", _value(op, number), [1]) for number in numbers), axis=1)
    missing = op("IsNaN", x)
    filled = op("Where", missing, [n.fill for n in numbers], x)
    t = op("Div", op("Sub", filled, [n.center for n in numbers]), [n.scale for n in numbers])
    marks = op("Cast", missing, to=TensorProto.DOUBLE)
    parts.append(op("MatMul", marks, [table[n.gap] if n.gap else 0 * table[0] for n in numbers]))
    fixed, slopes = op("Sum", *parts), table[1 : 1 + len(numbers)]
    if formula.inferred:
        distance = op("Add", fixed, op("MatMul", t, slopes))
        distance = op("Slice", distance, [1], [table.shape[1]], [1])
        unknown = op("Mul", marks, [float(n.gap is None) for n in numbers])
        moves = np.hstack([slopes[:, 1:], np.eye(len(numbers))])
        t = op("Infer", t, unknown, distance, moves, domain="fitline")
    value = op("Add", op("Gather", fixed, 0, axis=1), _dot(op, t, slopes[:, 0]))
    return op("Add", value, _higher(op, formula, t)) if formula.weights.any() else value


def _higher(op: _Graph, formula: Formula, t: str) -> str:
    """The terms past the first degree, from the same table that `Monomials.slots` indexes."""
    rungs, twice = [op("Add", op("Mul", t, 0.0), 1.0), t], op("Add", t, t)
    while len(rungs) <= formula.monomials.degree:
        rungs.append(op("Sub", op("Mul", twice, rungs[-1]), rungs[-2]))
    table = op("Concat", op("Gather", rungs[0], [0], axis=1), *rungs[1:], axis=1)
    terms, *factors = (op("Gather", table, slots, axis=1) for slots in formula.monomials.slots)
    for factor in factors:
        terms = op("Mul", terms, factor)
    return _dot(op, terms, formula.weights)


def _dot(op: _Graph, matrix: str, weights: Any) -> str:
    return op("Squeeze", op("MatMul", matrix, weights[:, None]), [1])


def _value(op: _Graph, number: Number) -> str:
    value = number.column.name
    for sentinel in number.sentinels:
        value = op("Where", op("Equal", value, sentinel), np.nan, value)
    return value


def _slot(op: _Graph, category: Category, unreadable: int) -> str:
    """ONNX cannot fold text, but it can tell that a stranger is a known level in disguise."""
    name, patterns = category.column.name, [r"\s*", *map(_pattern, category.levels)]
    stranger: Any = category.unseen
    for i in range(0, len(patterns), PATTERN_LEVELS):
        pattern = rf"\s*(?:{'|'.join(patterns[i : i + PATTERN_LEVELS])})\s*"
        stranger = op("Where", op("RegexFullMatch", name, pattern=pattern), unreadable, stranger)
    keys, slots = zip(*category.spellings.items(), strict=True)
    slot = op("LabelEncoder", name, domain="ai.onnx.ml", keys_strings=keys, values_int64s=slots)
    return op("Where", op("Less", slot, 0), stranger, slot)


def _pattern(level: str) -> str:
    words = (re.sub(r"[\0-/:-@\[-`{-~]", lambda c: rf"\x{ord(c[0]):02x}", w) for w in level.split())
    text = r"\s+".join(words)
    return f"(?i:{text})" if level_key(level.upper()) == level_key(level.lower()) else text
