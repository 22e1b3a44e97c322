"""The model as an ONNX graph in float64, with one input for each feature."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from ...arrays import Array, Index
from ...regression.fills import Fill
from ...tables import level_key
from ...terms.formula import Formula, Levels, entries, with_averages
from ...terms.polynomial import Polynomial
from ...terms.term_list import TermList
from .onnx_estimates import ESTIMATE_GAPS
from .outline import Outline
from .spellings import spellings
from .symbols import Symbol, code_of

OPSETS = [helper.make_opsetid("", 20), helper.make_opsetid("ai.onnx.ml", 3)]
PATTERN_LEVELS = 200  # in one regular expression, whose size runtimes limit
_OPERATORS = {
    "add": "Add",
    "subtract": "Sub",
    "multiply": "Mul",
    "divide": "Div",
    "minimum": "Min",
    "maximum": "Max",
    "floor": "Floor",
    "log": "Log",
    "exp": "Exp",
}


def as_onnx(outline: Outline, about: dict[str, str]) -> bytes:
    features = list(outline.columns)
    graph, output = _Graph(features), "prediction"
    while output in features:
        output += "_"
    graph.nodes.append(helper.make_node("Identity", [_prediction(graph, outline)], [output]))
    texts = {name for name, column in outline.columns.items() if column.kind == "category"}
    *inputs, result = (
        helper.make_tensor_value_info(
            name, TensorProto.STRING if name in texts else TensorProto.DOUBLE, ["N"]
        )
        for name in (*features, output)
    )
    model = helper.make_model(
        helper.make_graph(graph.nodes, "fitline", inputs, [result], graph.constants),
        opset_imports=[*OPSETS, helper.make_opsetid("fitline", 1)],
        functions=[onnx.parser.parse_function(ESTIMATE_GAPS)],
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


class _Row:
    """The graph's rows. `numbers` and `gaps` are (rows, numeric features), and `unreadable` lists
    values that are NaN where a level cannot be told, and 0 elsewhere."""

    def __init__(self, op: _Graph, outline: Outline) -> None:
        self._op, self._outline, self._numeric = op, outline, outline.polynomial.features
        self._levels: dict[object, Symbol] = {}
        self.unreadable: list[str] = []
        if self._numeric:
            cells = (op("Unsqueeze", self._cell(name), [1]) for name in self._numeric)
            given = op("Concat", *cells, axis=1)
            self.missing = op("IsNaN", given)
            self.gaps = op("Cast", self.missing, to=TensorProto.DOUBLE)
            self.numbers = op("Where", self.missing, outline.predictor.fills.means, given)
            fills = {fill.feature: self._fill(fill) for fill in outline.fills}
            # So far every gap is its mean, which is how the fills read the other features.
            for name, value in fills.items():
                own = op("And", self.missing, [each == name for each in self._numeric])
                self.numbers = op("Where", own, value, self.numbers)

    def _fill(self, fill: Fill) -> str:
        """(rows, 1)."""
        summands = [_grid(self._op, f, grid[:, None], self) for f, grid in fill.summands()]
        return str(fill.limited(self.symbol(self._op("Sum", [fill.constant], *summands))).code)

    def _cell(self, name: str) -> str:
        value = name
        for code in self._outline.gap_codes(name):
            value = self._op("Where", self._op("Equal", value, code), np.nan, value)
        return value

    def symbol(self, value: str) -> Symbol:
        return Symbol(value, self._call)

    def _call(self, function: str, *arguments: str | float) -> str:
        op = self._op
        match function, arguments:
            case "remainder", (a, b):
                return op("Sub", a, op("Mul", b, op("Floor", op("Div", a, b))))
            case "less_equal", _:
                return op("Cast", op("LessOrEqual", *arguments), to=TensorProto.DOUBLE)
            case "square", (a,):
                return op("Mul", a, a)
        return op(_OPERATORS[function], *arguments)

    def scaled(self, polynomial: Polynomial) -> str:
        """The features' first-degree columns."""
        centred = self._op("Sub", self.numbers, polynomial.family.center)
        return self._op("Div", centred, polynomial.family.scale)

    def number(self, feature: str) -> Symbol:
        return self.symbol(self._op("Gather", self.numbers, self._numeric.index(feature), axis=1))

    def is_gap(self, feature: str) -> Symbol:
        return self.symbol(self._op("Gather", self.gaps, self._numeric.index(feature), axis=1))

    def interval(self, x: Symbol, edges: Array) -> Symbol:
        op = self._op
        passed = op("GreaterOrEqual", op("Unsqueeze", x.code, [1]), np.append(edges, np.inf))
        counts = op("ReduceSum", op("Cast", passed, to=TensorProto.DOUBLE), [1], keepdims=0)
        return self.symbol(counts)

    def take(self, table: Array | Index, index: Symbol | int) -> Symbol:
        places = self._op("Cast", code_of(index), to=TensorProto.INT64)
        return self.symbol(self._op("Gather", table.astype(float), places))

    def level(self, axis: Levels) -> Symbol:
        if axis.identity not in self._levels:
            self._levels[axis.identity] = self.symbol(self._find_level(axis))
        return self._levels[axis.identity]

    def _find_level(self, axis: Levels) -> str:
        """ONNX cannot fold text, but it can tell that a stranger is a known level in disguise."""
        op, name = self._op, axis.feature
        known = spellings(axis, self._outline.columns[name])
        for text, place in list(known.items()):  # as files pad them
            known |= {f"{text} ": place, f" {text}": place}
        keys = {"keys_strings": list(known), "values_int64s": list(known.values())}
        column = op("LabelEncoder", name, domain="ai.onnx.ml", **keys)
        stranger = op("Less", column, 0)
        patterns = [r"\s*", *map(_pattern, axis.columns)]
        for i in range(0, len(patterns), PATTERN_LEVELS):
            pattern = rf"\s*(?:{'|'.join(patterns[i : i + PATTERN_LEVELS])})\s*"
            disguised = op("And", stranger, op("RegexFullMatch", name, pattern=pattern))
            self.unreadable.append(op("Where", disguised, np.nan, 0.0))
        return op("Cast", op("Where", stranger, axis.other, column), to=TensorProto.DOUBLE)


def _prediction(op: _Graph, outline: Outline) -> str:
    row, polynomial = _Row(op, outline), outline.polynomial
    summands = []
    if polynomial.features:
        scaled = row.scaled(polynomial)
    if outline.estimated:
        scaled = _with_estimates(op, outline, row, scaled)
        stretched = op("Mul", scaled, polynomial.family.scale)
        estimates = op("Add", stretched, polynomial.family.center)
        row.numbers = op(
            "Where", op("Equal", scaled, row.scaled(polynomial)), row.numbers, estimates
        )
    summands.append(_first_degree(op, outline.linear, outline.weights[:, None], row))
    if outline.higher:
        summands.append(_higher_degrees(op, outline, scaled))
    for formula, grid in outline.grids:
        summands.append(_grid(op, formula, grid.reshape(-1, 1), row))
    fitted = row.symbol(op("Squeeze", op("Sum", *summands), [1]))
    return op("Sum", outline.predictor.transform.mean(fitted).code, *row.unreadable)


def _with_estimates(op: _Graph, outline: Outline, row: _Row, scaled: str) -> str:
    count = len(outline.polynomial.features)
    distance = _first_degree(op, outline.linear, outline.distance, row)
    unknown = op("Mul", row.gaps, (~outline.predictor.has_gap_term).astype(float))
    moves = np.hstack([outline.distance[1 : 1 + count], np.eye(count)])
    return op("Infer", scaled, unknown, distance, moves, domain="fitline")


def _first_degree(op: _Graph, terms: TermList, weights: Array, row: _Row) -> str:
    """(rows, k), for first-degree terms and k sets of their `weights`."""
    summands: list[Any] = [weights[0]]
    if terms.polynomial.features:
        slopes = weights[terms.polynomial.linear_columns]
        summands.append(op("MatMul", row.scaled(terms.polynomial), slopes))
    for term, columns in terms:
        formula = term.formula()
        summands.append(_grid(op, formula, with_averages(formula, weights[columns]), row))
    return op("Sum", *summands)


def _grid(op: _Graph, formula: Formula, weights: Array, row: _Row) -> str:
    """(rows, k), for a term and k sets of its `weights`."""
    summands = []
    for column, value in entries(formula, row, averages=True):
        weight = row.take(weights, column).code
        if isinstance(value, Symbol):
            weight = op("Mul", weight, op("Unsqueeze", value.code, [1]))
        summands.append(weight)
    return op("Sum", *summands)


def _higher_degrees(op: _Graph, outline: Outline, t: str) -> str:
    """(rows, 1), from the same table of Chebyshev polynomials that `Monomials` indexes."""
    polynomial, twice = outline.polynomial, op("Add", t, t)
    by_degree = [op("Add", op("Mul", t, 0.0), 1.0), t]
    while len(by_degree) <= polynomial.degree:
        by_degree.append(op("Sub", op("Mul", twice, by_degree[-1]), by_degree[-2]))
    table = op("Concat", op("Gather", by_degree[0], [0], axis=1), *by_degree[1:], axis=1)
    higher = slice(polynomial.linear_columns.stop, polynomial.size)
    first, *others = polynomial.monomials.table_rows[:, higher]
    monomials = op("Gather", table, first, axis=1)
    for factor in others:
        monomials = op("Mul", monomials, op("Gather", table, factor, axis=1))
    return op("MatMul", monomials, outline.predictor.beta[higher, None])


def _pattern(level: str) -> str:
    words = (re.sub(r"[\0-/:-@\[-`{-~]", lambda c: rf"\x{ord(c[0]):02x}", w) for w in level.split())
    text = r"\s+".join(words)
    return f"(?i:{text})" if level_key(level.upper()) == level_key(level.lower()) else text
