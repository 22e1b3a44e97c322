"""Factors: terms with a 0/1 column for each level that their rows have."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from ..arrays import Array, from_entries
from .protocol import Term

# No real level starts with a space.
GAP_LEVEL = " missing"
POOLED_LEVEL = " other"
_NUMERIC_CODE = re.compile(r"-?[0-9]+(\.[0-9]+)?")


def level_order(level: str) -> tuple[bool, float, str]:
    """Sorts numeric codes by value, then text, then the gap and the pool."""
    value = float(level) if _NUMERIC_CODE.fullmatch(level) else np.inf
    return level in (GAP_LEVEL, POOLED_LEVEL), value, level


@dataclass(frozen=True)
class Factor(Term):
    """`weights` is the total weight of each level's rows."""

    feature: str
    levels: tuple[str, ...] = field(default=(), kw_only=True)
    weights: tuple[float, ...] = field(default=(), kw_only=True)

    sums_to_one = True

    @property
    def features(self) -> tuple[str, ...]:
        return (self.feature,)

    @property
    def size(self) -> int:
        return len(self.levels)

    @property
    def shares(self) -> Array:
        return np.divide(self.weights, sum(self.weights), dtype=np.float64)

    def column_names(self) -> list[str]:
        return [f"{self.name}[{level.strip()}]" for level in self.levels]

    def order(self, level: str) -> Any:
        """What its levels are sorted by."""
        return level_order(level)

    def with_levels(self, weights: Mapping[str, float]) -> Self:
        levels = tuple(sorted(weights, key=self.order))
        return replace(self, levels=levels, weights=tuple(weights[level] for level in levels))

    def merged(self, others: Sequence[Self]) -> Self:
        if all(other.levels == self.levels for other in others):
            weights = zip(self.weights, *(other.weights for other in others), strict=True)
            return replace(self, weights=tuple(map(sum, weights)))
        totals = Counter[str]()
        for term in (self, *others):
            totals.update(dict(zip(term.levels, term.weights, strict=True)))
        return self.with_levels(totals)

    def written_in(self, other: Self) -> Array | None:
        """A level that only the other has counts as our average level, as it does in prediction."""
        if self.levels == other.levels:
            return None
        ours = {level: column for column, level in enumerate(self.levels)}
        columns = np.array([ours.get(level, -1) for level in other.levels])
        known, unseen = np.flatnonzero(columns >= 0), np.flatnonzero(columns < 0)
        return from_entries(
            np.concatenate([np.ones(len(known)), np.tile(self.shares, len(unseen))]),
            np.concatenate([known, unseen.repeat(self.size)]),
            np.concatenate([columns[known], np.tile(np.arange(self.size), len(unseen))]),
            (other.size, self.size),
        )
