"""The passes that training makes over a table's pieces: counting, tallying and summarising."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from ..arrays import Array
from ..regression.imputation import Fills
from ..regression.split import HOLD_OUT, Parts, Split
from ..regression.summary import Summary, merge, summarise
from ..tables import Dataset, Piece
from ..terms.rows import Rows
from ..terms.term_list import TermList
from .runner import Runner
from .variables import Variables, lines_of, no_usable_rows

# Merging costs columns^3 however few the rows, so summaries wait until together they are this
# many times as tall as they are wide, and this many rows more.
MERGE_HEIGHT = 3
MERGE_ROWS = 1000


@dataclass(frozen=True)
class NumberedPiece:
    """A piece whose usable rows are the ones from `start` up to `stop` of all that are split."""

    piece: Piece
    start: int
    stop: int


def number_rows(
    runner: Runner, dataset: Dataset, variables: Variables, first: int
) -> list[NumberedPiece]:
    """Number the usable rows from `first` on."""
    needed = [variables.target.name]
    if variables.missing != "impute":
        needed += variables.names
    counts = [piece.rows for piece in dataset.pieces]
    if variables.weight or any(dataset.gaps[name] for name in needed):
        with lines_of(dataset):
            counts = list(runner.stage("counting")(partial(_count, variables), dataset.pieces))
    numbered = []
    for piece, count in zip(dataset.pieces, counts, strict=True):
        if count:
            numbered.append(NumberedPiece(piece, first, first + count))
            first += count
    if not numbered:
        raise no_usable_rows(dataset)
    return numbered


def _count(variables: Variables, piece: Piece) -> int:
    return len(variables.usable(piece.load()))


@dataclass(frozen=True)
class Loader:
    """Loads a piece's usable rows, wherever it runs."""

    variables: Variables
    split: Split

    def by_part(self, numbered: NumberedPiece) -> tuple[Rows, list[slice]]:
        """The rows in the order of their parts, and where each part's lie."""
        batch = numbered.piece.load()
        parts = self.split.parts(numbered.start, numbered.stop)
        order = self.variables.usable(batch)[parts.argsort(kind="stable")]
        edges = [0, *np.bincount(parts).cumsum().tolist()]
        return self.variables.labelled(batch)[order], [slice(*edge) for edge in pairwise(edges)]

    def training_part(self, numbered: NumberedPiece) -> Rows:
        rows, parts = self.by_part(numbered)
        return rows[parts[HOLD_OUT].stop :]


@dataclass(frozen=True)
class Tally:
    """Of the training part: for each numeric feature the weighted sum of its values, their total
    weight and their range, and for each category the rows of each level."""

    sums: Array
    weights: Array
    low: Array
    high: Array
    levels: dict[str, Counter[str]]

    @property
    def means(self) -> Array:
        # A sum's rounding must not move a constant's mean off its one value.
        means: Array = np.nan_to_num((self.sums / self.weights).clip(self.low, self.high))
        return means

    def add(self, other: "Tally") -> None:
        np.add(self.sums, other.sums, self.sums)
        np.add(self.weights, other.weights, self.weights)
        np.minimum(self.low, other.low, out=self.low)
        np.maximum(self.high, other.high, out=self.high)
        for name, counts in other.levels.items():
            self.levels[name].update(counts)


def tally(runner: Runner, loader: Loader, pieces: Sequence[NumberedPiece]) -> Tally:
    tallies = runner.stage("encoding")(partial(_tally, loader), pieces)
    total: Tally = next(tallies)
    for each in tallies:
        total.add(each)
    return total


def _tally(loader: Loader, piece: NumberedPiece) -> Tally:
    rows = loader.training_part(piece)
    x, weight = rows.numbers, np.ones(len(rows)) if rows.weight is None else rows.weight
    present = ~np.isnan(x)
    levels = {}
    for name, labels in rows.labels.items():
        levels[name] = counts = Counter[str]()
        rows_by_code = np.bincount(labels.codes + 1)[1:].tolist()
        for level, count in zip(labels.names, rows_by_code, strict=False):
            counts[level] += count
    return Tally(
        sums=np.where(present, x, 0) @ weight,
        weights=present @ weight,
        low=np.fmin.reduce(x, axis=1, initial=np.inf),
        high=np.fmax.reduce(x, axis=1, initial=-np.inf),
        levels=levels,
    )


def summarise_parts(
    runner: Runner,
    loader: Loader,
    pieces: Sequence[NumberedPiece],
    terms: TermList,
    fills: Fills | None,
    earlier: Parts | None = None,
) -> Parts:
    """The one training path: summarise each piece, wherever it is, and merge. A table with no gaps
    needs no `fills`."""
    waiting: dict[int, list[Summary]] = defaultdict(list)
    if earlier:
        waiting |= {part: [summary] for part, summary in earlier.summaries.items()}
    for summaries in runner.stage("summarising")(partial(_summarise, loader, terms, fills), pieces):
        for part, summary in summaries.items():
            waiting[part].append(summary)
            height = sum(len(each.factor) for each in waiting[part])
            if height > MERGE_HEIGHT * summary.terms.size + MERGE_ROWS:
                waiting[part] = [merge(waiting[part])]
    return Parts({part: merge(waiting.pop(part)) for part in sorted(waiting)})


def _summarise(
    loader: Loader, terms: TermList, fills: Fills | None, piece: NumberedPiece
) -> dict[int, Summary]:
    rows, parts = loader.by_part(piece)
    if fills:
        rows = fills.apply(rows)
    return {part: summarise(rows[at], terms) for part, at in enumerate(parts) if at.stop > at.start}
