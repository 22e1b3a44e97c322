"""A category: a 0/1 column for each level, for a gap, and for a pool of rare levels."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from .factor import GAP_LEVEL, POOLED_LEVEL, Factor
from .formula import Formula, Levels
from .rows import Rows

# Past this many rare levels their names are not worth their room, and a new one is just one more.
MAX_POOLED = 10_000


@dataclass(frozen=True)
class Category(Factor):
    """If levels are `kept`, the others share one column. `pooled` lists those that training saw;
    it is None where they were too many, and then any unknown level belongs to the pool."""

    kept: tuple[str, ...] | None = None
    pooled: tuple[str, ...] | None = ()

    @property
    def name(self) -> str:
        return self.feature

    @property
    def real_levels(self) -> tuple[str, ...]:
        return tuple(level for level in self.levels if level not in (GAP_LEVEL, POOLED_LEVEL))

    def commonest_levels(self) -> list[str]:
        shares = dict(zip(self.levels, self.shares.round(12).tolist(), strict=True))
        return sorted(self.real_levels, key=lambda level: -shares[level])

    def formula(self) -> Formula:
        columns = {level: column for column, level in enumerate(self.levels)}
        gap, pool = columns.pop(GAP_LEVEL, self.size), columns.pop(POOLED_LEVEL, self.size)
        if self.pooled is None:
            return (Levels(self.shares, self.feature, columns, gap, other=pool),)
        columns |= dict.fromkeys(self.pooled, pool)
        return (Levels(self.shares, self.feature, columns, gap, other=self.size),)

    def learned(self, rows: Rows) -> Self:
        labels = rows.labels[self.feature]
        totals = np.bincount(labels.codes + 1, rows.weight)
        kept = set(self.kept or ())
        weights: dict[str, float] = defaultdict(float)
        pooled = set()
        for code in totals.nonzero()[0].tolist():
            level = labels.names[code - 1] if code else GAP_LEVEL
            if self.kept is not None and code and level not in kept:
                pooled.add(level)
                level = POOLED_LEVEL
            weights[level] += float(totals[code])
        return replace(self.with_levels(weights), pooled=_remembered(pooled))

    def merged(self, others: Sequence[Self]) -> Self:
        merged, pooled = super().merged(others), set[str]()
        for term in (self, *others):
            if term.pooled is None:
                return replace(merged, pooled=None)
            pooled.update(term.pooled)
        return replace(merged, pooled=_remembered(pooled))


def _remembered(pooled: Collection[str]) -> tuple[str, ...] | None:
    return tuple(sorted(pooled)) if len(pooled) <= MAX_POOLED else None
