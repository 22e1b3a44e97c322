"""Rows of features in numpy arrays."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from ..arrays import Array, Index, Mask
from ..tables import Labels
from .formula import Levels

_NO_TARGET = np.empty(0)


@dataclass(slots=True)
class Rows:
    """`numbers` is (numeric features, rows), and `numeric` gives each one's place in it. A gap is
    NaN until it is filled; after that, `missing` marks where the gaps were, if there were any.
    Rows that are to be predicted have no `target`."""

    numeric: Mapping[str, int]
    numbers: Array
    labels: Mapping[str, Labels]
    missing: Mask | None = None
    target: Array = field(default_factory=lambda: _NO_TARGET)
    weight: Array | None = None

    def __len__(self) -> int:
        return int(self.numbers.shape[1])

    def __getitem__(self, at: Index | slice) -> "Rows":
        # Indexing with an array would lay the numbers out row by row.
        numbers = self.numbers[:, at] if isinstance(at, slice) else self.numbers.take(at, axis=1)
        labels = {name: Labels(each.codes[at], each.names) for name, each in self.labels.items()}
        taken = Rows(self.numeric, numbers, labels)
        if self.missing is not None:
            taken.missing = self.missing[:, at]
        if len(self.target):
            taken.target = self.target[at]
        if self.weight is not None:
            taken.weight = self.weight[at]
        return taken

    def number(self, feature: str) -> Array:
        values: Array = self.numbers[self.numeric[feature]]
        return values

    def is_gap(self, feature: str) -> Array | float:
        if self.missing is None:
            return 0.0
        flags: Array = self.missing[self.numeric[feature]].astype(float)
        return flags

    def level(self, axis: Levels) -> Index:
        labels, find, other = self.labels[axis.feature], axis.columns.get, axis.other
        codes, names = labels.codes, labels.names
        if len(names) > len(codes):  # a few rows must not pay for every level that there is
            columns = [find(names[c], other) if c >= 0 else axis.gap for c in codes.tolist()]
            return np.array(columns, np.intp)
        columns = [find(name, other) for name in names]
        return np.array([*columns, axis.gap]).take(codes)

    def interval(self, x: Array, edges: Array) -> Index:
        # With so few edges, comparing with all of them is quicker than a binary search.
        passed = (x >= edges[:, None]).view(np.uint8)
        counts: Index = np.add.reduce(passed, dtype=np.uint8).astype(np.intp)
        return counts

    def take(self, table: Array | Index, index: Array | Index) -> Array | Index:
        return table.take(index.astype(np.intp, copy=False))
