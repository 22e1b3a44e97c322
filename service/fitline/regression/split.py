"""Which rows are held out, and which fold each of the others is in."""

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..arrays import Array, Index

PartNumbers: TypeAlias = NDArray[np.uint8]

HOLD_OUT = 0  # it comes first, and the folds are numbered from 1
BLOCK = 2**16  # rows are shuffled within blocks this long, so any stretch is known on its own
MAX_KEYS = 2**17  # distinct times or groups that are counted; more are sampled


def held_out(test_size: float, rows: int) -> int:
    # As typed, not as a float: 0.29 of 100 rows is 29.
    return int(Fraction(repr(test_size)) * rows)


@dataclass(frozen=True)
class Split:
    """Deals out the rows by their position, from `first` (after earlier training) up to `last`."""

    test_size: float
    folds: int
    shuffle: bool
    seed: int
    first: int
    last: int

    def parts(self, start: int, stop: int) -> PartNumbers:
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
        before, after = (rows - held_out(self.test_size, rows) for rows in (start, stop))
        ahead = np.arange(self.folds)[::-1]
        sizes = (after + ahead) // self.folds - (before + ahead) // self.folds
        return np.concatenate([[start], start + sizes.cumsum(), [stop]])

    def _deal(self, edges: Index) -> PartNumbers:
        return np.array([*range(1, self.folds + 1), HOLD_OUT], np.uint8).repeat(np.diff(edges))


class KeyCounts(NamedTuple):
    """Distinct keys in order, and the rows that have each. Of very many keys, those with the least
    hashes are kept: a sample that does not depend on how the rows were ordered or cut."""

    keys: Array
    rows: Array

    @classmethod
    def of(cls, keys: Array, rows: Array | None = None) -> "KeyCounts":
        distinct, which = np.unique(keys, return_inverse=True)
        totals = np.bincount(which, rows).astype(float)
        if len(distinct) <= MAX_KEYS:
            return cls(distinct, totals)
        kept = np.sort(np.argpartition(scramble(distinct.view(np.uint64)), MAX_KEYS)[:MAX_KEYS])
        return cls(distinct[kept], totals[kept])

    def merged(self, other: "KeyCounts") -> "KeyCounts":
        return KeyCounts.of(np.append(self.keys, other.keys), np.append(self.rows, other.rows))

    def start_of_last(self, rows: float) -> int:
        """Where the last keys begin that have at most this many rows; the very last at least."""
        from_end = np.searchsorted(self.rows[::-1].cumsum(), rows, side="right")
        return len(self.keys) - max(int(from_end), 1)


@dataclass(frozen=True)
class KeySplit:
    """Deals out rows by a key, their time or their group's hash, so that equal keys stay together.
    Each of the `edges` is the first key of a fold, from the second on, and the last is the
    hold-out's. `latest` is the greatest key so far."""

    by: Literal["time", "group"]
    edges: Array
    latest: float

    @classmethod
    def of(
        cls,
        by: Literal["time", "group"],
        counts: KeyCounts,
        rows: int,
        test_size: float,
        folds: int,
    ) -> "KeySplit":
        keys, stop = counts.keys, len(counts.keys)
        share = held_out(test_size, rows) / rows
        if share and len(keys) > 1:
            stop = max(counts.start_of_last(round(share * counts.rows.sum())), 1)
        if by == "time":  # the earliest stretch has nothing to be predicted from
            folds += 1
        middles = counts.rows[:stop].cumsum() - counts.rows[:stop] / 2
        fold_of_key = (folds * middles / counts.rows[:stop].sum()).astype(int)
        starts = 1 + np.flatnonzero(np.diff(fold_of_key))
        hold_out = keys[stop] if stop < len(keys) else np.inf
        return cls(by, np.append(keys[starts], hold_out), float(keys[-1]))

    @property
    def last_fold(self) -> int:
        return len(self.edges)

    def replaces_hold_out(self, earlier: "KeySplit | None") -> bool:
        return earlier is not None and bool(self.edges[-1] != earlier.edges[-1])

    def parts(self, keys: Array) -> PartNumbers:
        numbers = np.array([*range(1, self.last_fold + 1), HOLD_OUT], np.uint8)
        return numbers[np.searchsorted(self.edges, keys, side="right")]

    def after(self, counts: KeyCounts, rows: int, wanted: int) -> "KeySplit":
        """For an update of so many `rows`. If those that are later than all before can fill a
        hold-out of the size `wanted`, it starts among them."""
        result = replace(self, latest=max(self.latest, float(counts.keys[-1])))
        needed = wanted * counts.rows.sum() / rows
        if self.by == "group" or not 0 < needed <= counts.rows[counts.keys > self.latest].sum():
            return result
        start = counts.keys[counts.start_of_last(round(needed))]
        return replace(result, edges=np.append(self.edges[:-1], start))


def time_keys(time: Array) -> Array:
    """A row with no time counts as the earliest, so that it is learned from and never scored."""
    return np.where(np.isnan(time), -np.inf, time)


def group_keys(group: NDArray[np.uint64], seed: int) -> Array:
    """The groups in an order that the seed decides."""
    return (scramble(group + scramble(np.array([seed], np.uint64))) >> np.uint64(11)).astype(float)


def scramble(values: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """SplitMix64's hash."""
    values = (values ^ values >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ values >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return values ^ values >> np.uint64(31)
