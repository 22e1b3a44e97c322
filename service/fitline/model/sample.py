"""A bounded sample of a table's rows. Sums cannot show an outlier, a quantile or a residual.

It exists only while a model is trained, and is never stored.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from ..arrays import Array, Index, Mask
from ..regression.split import HOLD_OUT, PartNumbers
from ..tables import Labels
from ..terms.rows import Rows

MAX_ROWS = 2**16
MAX_CELLS = 2**22


@dataclass(frozen=True)
class Sample:
    """Rows as they were read, in the table's order, with their gaps and in the target's own units.
    `positions` are their places among the table's data rows, and `parts` their folds. Where
    rows were passed over, `target_ends` has the least and the greatest target of each piece."""

    rows: Rows
    positions: Index
    parts: PartNumbers
    time: Array | None
    group: NDArray[np.uint64] | None
    target_ends: Array = field(default_factory=lambda: np.empty(0))

    def __len__(self) -> int:
        return len(self.positions)

    def where(self, chosen: Mask) -> "Sample":
        return self.take(np.flatnonzero(chosen))

    def in_order_of_parts(self) -> "Sample":
        return self.take(self.parts.argsort(kind="stable"))

    def take(self, at: Index) -> "Sample":
        time = None if self.time is None else self.time[at]
        group = None if self.group is None else self.group[at]
        return Sample(self.rows[at], self.positions[at], self.parts[at], time, group)

    def training_part(self) -> "Sample":
        """The only rows on which a choice may rest."""
        return self.where(self.parts != HOLD_OUT)

    def hold_out(self) -> "Sample":
        return self.where(self.parts == HOLD_OUT)


def draw(rows: int, features: int, seed: int) -> Index:
    """Which of so many rows are sampled."""
    return spread_over(rows, min(MAX_ROWS, MAX_CELLS // max(features, 1)), seed)


def spread_over(rows: int, size: int, seed: int) -> Index:
    """All of a few rows, or else one from each of `size` stretches."""
    if rows <= size:
        return np.arange(rows)
    edges = np.arange(size + 1) * rows // size
    return np.random.default_rng(seed).integers(edges[:-1], edges[1:], dtype=np.intp)


def join(samples: Sequence[Sample]) -> Sample:
    first = samples[0]
    if len(samples) == 1:
        return first
    rows = Rows(
        first.rows.numeric,
        np.hstack([each.rows.numbers for each in samples]),
        {name: _join_labels([s.rows.labels[name] for s in samples]) for name in first.rows.labels},
        target=np.concatenate([each.rows.target for each in samples]),
        weight=_join_optional([each.rows.weight for each in samples]),
    )
    return Sample(
        rows,
        np.concatenate([each.positions for each in samples]),
        np.concatenate([each.parts for each in samples]),
        _join_optional([each.time for each in samples]),
        _join_optional([each.group for each in samples]),
        np.concatenate([each.target_ends for each in samples]),
    )


def only_used_labels(sample: Sample) -> Sample:
    """Without the names that no row has, of which a large piece may have very many."""
    labels = {name: _only_used(each) for name, each in sample.rows.labels.items()}
    return replace(sample, rows=replace(sample.rows, labels=labels))


def _only_used(labels: Labels) -> Labels:
    used, codes = np.unique(np.append(labels.codes, -1), return_inverse=True)
    return Labels((codes[:-1] - 1).astype(np.int32), [labels.names[code] for code in used[1:]])


def _join_labels(pieces: Sequence[Labels]) -> Labels:
    names: dict[str, int] = {}
    codes = []
    for piece in pieces:
        shared = [names.setdefault(name, len(names)) for name in piece.names]
        codes.append(np.array([*shared, -1], np.int32)[piece.codes])
    return Labels(np.concatenate(codes), list(names))


def _join_optional(arrays: Sequence[np.ndarray | None]) -> np.ndarray | None:
    present = [array for array in arrays if array is not None]
    return np.concatenate(present) if present else None
