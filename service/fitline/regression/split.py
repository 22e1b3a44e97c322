"""Which rows are held out, and which fold each of the others is in."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..arrays import Index
from .summary import Summary, merge

HOLD_OUT = 0  # it comes first, and the folds are numbered from 1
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
        """The part of each row at the positions from `start` up to `stop`."""
        if not self.shuffle:
            return self._deal(self._edges(self.first, self.last).clip(start, stop))
        blocks = []
        for edge in range(start - (start - self.first) % BLOCK, stop, BLOCK):
            block = self._deal(self._edges(edge, min(edge + BLOCK, self.last)))
            order = np.random.default_rng([self.seed, edge]).permutation(len(block))
            blocks.append(block[order[max(start - edge, 0) : stop - edge]])
        return np.concatenate(blocks)

    def _edges(self, start: int, stop: int) -> Index:
        """Cut a stretch into the folds and then the hold-out, keeping the running shares even."""
        before, after = (rows - self.held_out(rows) for rows in (start, stop))
        ahead = np.arange(self.folds)[::-1]
        sizes = (after + ahead) // self.folds - (before + ahead) // self.folds
        return np.concatenate([[start], start + sizes.cumsum(), [stop]])

    def _deal(self, edges: Index) -> NDArray[np.uint8]:
        return np.array([*range(1, self.folds + 1), HOLD_OUT], np.uint8).repeat(np.diff(edges))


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

    @property
    def degree(self) -> int:
        """The highest that the summaries hold."""
        return self.folds[0].terms.polynomial.degree

    def at_degree(self, degree: int) -> "Parts":
        if degree == self.degree:
            return self
        return Parts({part: each.at_degree(degree) for part, each in self.summaries.items()})

    @cached_property
    def rounds(self) -> list[tuple[Summary, Summary]]:
        """Cross-validation: all folds but one, and that one. There is none under 3 rows."""
        if self.train.rows < 3:
            return []
        folds = self.folds
        return [(merge(folds[:i] + folds[i + 1 :]), fold) for i, fold in enumerate(folds)]
