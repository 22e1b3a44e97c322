"""A table's usable rows, each with the part that it is in."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, TypeVar

import numpy as np

from ..arrays import Array, Index
from ..options import Fitting
from ..regression.split import (
    KeyCounts,
    KeySplit,
    PartNumbers,
    Split,
    group_keys,
    held_out,
    time_keys,
)
from ..tables import Batch, Dataset, Piece
from .runner import Runner
from .sample import Sample, draw, only_used_labels
from .variables import Variables, lines_of, no_usable_rows

MAX_FOLDS = 100
By = Literal["time", "group"]
T = TypeVar("T")


@dataclass(frozen=True)
class NumberedPiece:
    """A piece whose usable rows are the ones from `start` up to `stop` of all that are split.
    Those that are `sampled` count from its first usable row."""

    piece: Piece
    start: int
    stop: int
    sampled: Index


@dataclass(frozen=True)
class Loaded:
    """A piece's batch, which of its rows are `usable`, and their `parts`."""

    variables: Variables
    batch: Batch
    usable: Index
    parts: PartNumbers
    sampled: Index

    def take(self, chosen: Index | slice) -> Sample:
        """Some of the usable rows, in the order given."""
        batch, at = self.batch, self.usable[chosen]
        time = None if batch.time is None else batch.time[at]
        group = None if batch.group is None else batch.group[at]
        rows = self.variables.labelled(batch)[at]
        return Sample(rows, batch.start + at, self.parts[chosen], time, group)

    def sample(self) -> Sample:
        """This piece's share of the sample."""
        sample = self.take(self.sampled)
        if len(sample) < len(self.usable):
            target = self.variables.labelled(self.batch).target[self.usable]
            ends = np.array([target.min(), target.max()])
            sample = replace(only_used_labels(sample), target_ends=ends)
        return sample


@dataclass(frozen=True)
class SplitTable:
    """A table whose rows have been numbered and split, ready for any number of passes."""

    dataset: Dataset
    variables: Variables
    pieces: list[NumberedPiece]
    split: Split | KeySplit
    seed: int
    runner: Runner

    @property
    def rows(self) -> int:
        """How many are usable."""
        return self.pieces[-1].stop - self.pieces[0].start

    @property
    def is_update(self) -> bool:
        return self.pieces[0].start > 0

    @property
    def is_ordered(self) -> bool:
        """Whether its folds follow each other in time."""
        return isinstance(self.split, KeySplit) and self.split.by == "time"

    def map(self, stage: str, function: Callable[[Loaded], T]) -> Iterator[T]:
        """One pass: each piece's result, in order. The function may run on another machine."""
        task = partial(_run, function, self.variables, self.split, self.seed)
        with lines_of(self.dataset):
            yield from self.runner.stage(stage)(task, self.pieces)


def _run(
    function: Callable[[Loaded], T],
    variables: Variables,
    split: Split | KeySplit,
    seed: int,
    numbered: NumberedPiece,
) -> T:
    batch = numbered.piece.load()
    usable = variables.usable(batch)
    if isinstance(split, KeySplit):
        parts = split.parts(_keys(batch, split.by, seed)[usable])
    else:
        parts = split.parts(numbered.start, numbered.stop)
    return function(Loaded(variables, batch, usable, parts, numbered.sampled))


def _keys(batch: Batch, by: By, seed: int) -> Array:
    if by == "time":
        assert batch.time is not None
        return time_keys(batch.time)
    assert batch.group is not None
    return group_keys(batch.group, seed)


def split_table(
    dataset: Dataset,
    variables: Variables,
    options: Fitting,
    runner: Runner,
    first: int = 0,
    earlier: KeySplit | None = None,
) -> SplitTable:
    """Number the usable rows from `first` on, and split them: by time or by group where the
    variables have one, going on from any `earlier` split, and otherwise by position."""
    by = variables.split_by(options.shuffle)
    counts, keys = _count(dataset, variables, by, options.seed, runner)
    rows, folds = sum(counts), min(options.folds, MAX_FOLDS)
    if not rows:
        raise no_usable_rows(dataset)
    sampled, pieces, start = draw(rows, len(variables.features), options.seed), [], 0
    for piece, count in zip(dataset.pieces, counts, strict=True):
        own = sampled[slice(*np.searchsorted(sampled, [start, start + count]))] - start
        if count:
            pieces.append(NumberedPiece(piece, first + start, first + start + count, own))
        start += count
    split: Split | KeySplit
    if by is None or keys is None:
        split = Split(options.test_size, folds, options.shuffle, options.seed, first, first + rows)
    elif earlier:
        split = earlier.after(keys, rows, held_out(options.test_size, first + rows))
    else:
        split = KeySplit.of(by, keys, rows, options.test_size, folds)
    return SplitTable(dataset, variables, pieces, split, options.seed, runner)


def _count(
    dataset: Dataset, variables: Variables, by: By | None, seed: int, runner: Runner
) -> tuple[list[int], KeyCounts | None]:
    """Each piece's usable rows, and the keys of them all. Most tables need no pass for this."""
    needed = [variables.target.name]
    if variables.missing != "impute":
        needed += variables.names
    if not (by or variables.weight or any(dataset.gaps[name] for name in needed)):
        return [piece.rows for piece in dataset.pieces], None
    counts, total = [], None
    with lines_of(dataset):
        task = partial(_count_piece, variables, by, seed)
        for count, keys in runner.stage("counting")(task, dataset.pieces):
            counts.append(count)
            total = keys if total is None else total.merged(keys)
    return counts, total


def _count_piece(
    variables: Variables, by: By | None, seed: int, piece: Piece
) -> tuple[int, KeyCounts | None]:
    batch = piece.load()
    usable = variables.usable(batch)
    return len(usable), KeyCounts.of(_keys(batch, by, seed)[usable]) if by else None
