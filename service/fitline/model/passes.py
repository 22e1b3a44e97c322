"""The passes that training makes over a table: a first look where one is needed, and summaries."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from ..arrays import Array
from ..regression.parts import Parts
from ..regression.split import HOLD_OUT
from ..regression.summary import Summary, merge, summarise
from ..terms.term_list import TermList
from .loading import Loaded, SplitTable
from .preparation import Preparation
from .sample import Sample, join

# Merging factors costs columns^3 however few the rows, so they wait until together they are this
# many times as tall as they are wide, and this many rows more.
MERGE_HEIGHT = 3
MERGE_ROWS = 1000


@dataclass
class Tally:
    """Of the training part: for each numeric feature the weighted sum of its values, their total
    weight and their range, and for each category the rows of each level. `least_target` is of all
    rows, since a transform must suit them all."""

    sums: Array
    weights: Array
    low: Array
    high: Array
    levels: dict[str, Counter[str]]
    least_target: float

    @property
    def means(self) -> Array:
        # A sum's rounding must not move a constant's mean off its one value.
        means: Array = np.nan_to_num((self.sums / self.weights).clip(self.low, self.high))
        return means

    def add(self, other: "Tally") -> None:
        self.sums, self.weights = self.sums + other.sums, self.weights + other.weights
        self.low, self.high = np.minimum(self.low, other.low), np.maximum(self.high, other.high)
        self.least_target = min(self.least_target, other.least_target)
        for name, counts in other.levels.items():
            self.levels[name].update(counts)


def first_look(table: SplitTable, preparation: Preparation) -> tuple[Tally, Sample]:
    """For what must be known before any row is summarised: fills, pools, knots, a transform."""
    results = table.map("encoding", partial(_look, preparation))
    total, sample = next(results)
    samples = [sample]
    for tally, sample in results:
        total.add(tally)
        samples.append(sample)
    return total, join(samples)


def _look(preparation: Preparation, piece: Loaded) -> tuple[Tally, Sample]:
    rows, positions = piece.variables.labelled(piece.batch), piece.batch.start + piece.usable
    if len(piece.usable) < len(rows):
        rows = rows[piece.usable]
    preparation.check(rows, positions)
    learned = piece.parts != HOLD_OUT
    weight = learned * (1.0 if rows.weight is None else rows.weight)
    x, levels = rows.numbers, {}
    present = ~np.isnan(x) & learned
    for name, labels in rows.labels.items():
        levels[name] = counts = Counter[str]()
        rows_by_code = np.bincount(labels.codes[learned] + 1)[1:].tolist()
        for level, count in zip(labels.names, rows_by_code, strict=False):
            counts[level] += count
    x = np.where(present, x, np.nan)
    tally = Tally(
        sums=np.where(present, x, 0) @ weight,
        weights=present @ weight,
        low=np.fmin.reduce(x, axis=1, initial=np.inf),
        high=np.fmax.reduce(x, axis=1, initial=-np.inf),
        levels=levels,
        least_target=float(rows.target.min()),
    )
    return tally, piece.sample()


@dataclass(frozen=True)
class Summariser:
    """Summarises each part of a piece, as a Gram matrix if `gram`."""

    preparation: Preparation
    terms: TermList
    gram: bool = False

    def __call__(self, piece: Loaded) -> tuple[dict[int, Summary], Sample]:
        by_part = piece.take(piece.parts.argsort(kind="stable"))
        self.preparation.check(by_part.rows, by_part.positions)
        return self.of_sorted(by_part), piece.sample()

    def of_sorted(self, sample: Sample) -> dict[int, Summary]:
        """Of rows that are in the order of their parts."""
        summaries = {}
        edges = [0, *np.bincount(sample.parts).cumsum().tolist()]
        for part, (start, stop) in enumerate(pairwise(edges)):
            rows = self.preparation.apply(sample.rows[start:stop])
            if len(rows):
                summaries[part] = summarise(rows, self.terms, self.gram)
        return summaries


def summarise_parts(
    table: SplitTable, summariser: Summariser, earlier: Parts | None = None
) -> tuple[Parts, Sample]:
    """The one training path: summarise each piece, wherever it is, and merge."""
    waiting: dict[int, list[Summary]] = defaultdict(list)
    if earlier:
        waiting |= {part: [summary] for part, summary in earlier.summaries.items()}
    samples = []
    for summaries, sample in table.map("summarising", summariser):
        samples.append(sample)
        for part, summary in summaries.items():
            waiting[part].append(summary)
            height = sum(len(each.matrix) for each in waiting[part])
            if summary.is_gram or height > MERGE_HEIGHT * summary.terms.size + MERGE_ROWS:
                waiting[part] = [merge(waiting[part])]
    merged = {part: merge(waiting.pop(part)) for part in sorted(waiting)}
    return Parts(merged, table.is_ordered), join(samples)
