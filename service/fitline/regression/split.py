"""Which rows are held out, and which fold each of the others is in."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from .summary import Summary, merge

HOLD_OUT = 0  # folds are numbered from 1
BLOCK = 2**16  # rows are shuffled within blocks this long, so any stretch is known on its own


@dataclass(frozen=True)
class Split:
    """Deals out the rows from position `first` (after earlier training) up to `last`."""

    test_size: float
    folds: int
    shuffle: bool
    seed: int
    first: int
    last: int

    def held_out(self, rows: int) -> int:
        # As typed, not as a float: 0.29 of 100 rows is 29.
        return int(Fraction(repr(self.test_size)) * rows)

    def parts(self, start: int, stop: int) -> NDArray[np.uint8]:
        """The part of each row at the positions from `start` to `stop`, which must be more."""
        if not self.shuffle:
            return self._in_order(self.first, self.last, np.arange(start, stop))
        edges = range(start - (start - self.first) % BLOCK, stop, BLOCK)
        blocks = []
        for edge in edges:
            end = min(edge + BLOCK, self.last)
            shuffled = edge + np.random.default_rng([self.seed, edge]).permutation(end - edge)
            blocks.append(self._in_order(edge, end, shuffled[max(start - edge, 0) : stop - edge]))
        return np.concatenate(blocks)

    def _in_order(self, start: int, stop: int, positions: NDArray[np.int64]) -> NDArray[np.uint8]:
        """Fold after fold and then the hold-out, sized to keep the running shares even."""
        before, after = (rows - self.held_out(rows) for rows in (start, stop))
        parts = np.zeros(len(positions), np.uint8)
        for fold in range(self.folds):
            ahead = self.folds - 1 - fold
            size = (after + ahead) // self.folds - (before + ahead) // self.folds
            parts[(positions >= start) & (positions < start + size)] = fold + 1
            start += size
        return parts


@dataclass(frozen=True)
class Parts:
    """A summary for each fold and for the hold-out, where they have rows."""

    summaries: dict[int, Summary]

    @property
    def test(self) -> Summary | None:
        return self.summaries.get(HOLD_OUT)

    @cached_property
    def folds(self) -> list[Summary]:
        return [self.summaries[part] for part in sorted(self.summaries) if part != HOLD_OUT]

    @cached_property
    def train(self) -> Summary:
        return merge(self.folds)

    @cached_property
    def whole(self) -> Summary:
        return merge([self.train, self.test]) if self.test else self.train

    @cached_property
    def rounds(self) -> list[tuple[Summary, Summary]]:
        """Cross-validation: all folds but one, and that one. There is none under 3 rows."""
        folds = self.folds if self.train.rows >= 3 else []
        return [(merge(folds[:i] + folds[i + 1 :]), fold) for i, fold in enumerate(folds)]
