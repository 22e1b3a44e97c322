"""The passes that training makes over a table: a first look where one is needed, and summaries."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import numpy as np

from ..arrays import Array
from ..regression.parts import Parts
from ..regression.split import HOLD_OUT
from ..regression.summary import Summary, merge, summarise
from ..terms.category import Category
from ..terms.rows import Rows
from ..terms.term_list import TermList
from .loading import Loaded, SplitTable
from .preparation import Preparation
from .sample import Sample, join

# Merging factors costs columns^3 however few the rows, so they wait until together they are this
# many times as tall as they are wide, and this many rows more.
MERGE_HEIGHT = 3
MERGE_ROWS = 1000
# From this many levels beside the widest category's, times the rows, Gram matrices take over.
MANY_LEVELS, MANY_CELLS = 200, 10**7


@dataclass
class Tally:
    """What a sample could miss: the training rows of each category's levels, each numeric feature's
    greatest value, and the least target, which any transform must suit."""

    levels: dict[str, Counter[str]]
    greatest: Array
    least_target: float

    def add(self, other: "Tally") -> None:
        self.greatest = np.fmax(self.greatest, other.greatest)
        self.least_target = min(self.least_target, other.least_target)
        for name, counts in other.levels.items():
            self.levels[name].update(counts)

    def means(self, training: Rows) -> Array:
        """Of the sampled training rows. A feature that none of them has gets a value of its own."""
        x, present = training.numbers, ~np.isnan(training.numbers)
        weight = np.ones(len(training)) if training.weight is None else training.weight
        means = np.where(present, x, 0) @ weight / (present @ weight)
        # A sum's rounding must not move a constant's mean off its one value.
        low = np.fmin.reduce(x, axis=1, initial=np.inf)
        means = means.clip(low, np.fmax.reduce(x, axis=1, initial=-np.inf))
        return np.where(np.isnan(means), np.nan_to_num(self.greatest), means)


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
    learned, levels = piece.parts != HOLD_OUT, {}
    for name, labels in rows.labels.items():
        levels[name] = counts = Counter[str]()
        rows_by_code = np.bincount(labels.codes[learned] + 1)[1:].tolist()
        for level, count in zip(labels.names, rows_by_code, strict=False):
            counts[level] += count
    tally = Tally(levels, np.fmax.reduce(rows.numbers, axis=1), float(rows.target.min()))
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
        summariser = replace(summariser, gram=earlier.folds[0].is_gram)
    elif _is_mostly_zeros(table, summariser.terms):
        summariser = replace(summariser, gram=True)
    samples = []
    for summaries, sample in table.map("summarising", summariser):
        samples.append(sample)
        for part, summary in summaries.items():
            waiting[part].append(summary)
            height = sum(len(each.matrix) for each in waiting[part])
            if summary.is_gram or height > MERGE_HEIGHT * summary.terms.size + MERGE_ROWS:
                waiting[part] = [merge(waiting[part])]
    merged = {part: merge(waiting.pop(part)) for part in sorted(waiting)}
    return Parts(merged, table.is_ordered, earlier.wild if earlier else ()), join(samples)


def _is_mostly_zeros(table: SplitTable, terms: TermList) -> bool:
    """A factor spells out the 0/1 columns of all categories but one, and a Gram matrix those of
    none. Higher powers need a factor's digits whatever that costs."""
    levels = {column.name: column.levels for column in table.variables.features}
    widths = [len(t.kept or levels[t.feature]) for t in terms.others if isinstance(t, Category)]
    spelled_out = sum(sorted(widths)[:-1])
    is_large = spelled_out >= MANY_LEVELS and spelled_out * table.rows >= MANY_CELLS
    return is_large and terms.polynomial.degree == 1
