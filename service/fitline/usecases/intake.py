"""From a table's pieces to the rows that a model learns from, and on to their summaries."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate

import numpy as np

from ..errors import FitlineError
from ..regression.arrays import Array, Index, Rows
from ..regression.basis import GAP_LEVEL, POOLED_LEVEL, Shape, level_order
from ..regression.split import HOLD_OUT, Parts, Split
from ..regression.summary import Summary, merge, summarise
from ..runtime.context import Context
from ..tables import Batch, Column, Dataset, Labels, Piece

Kept = tuple[tuple[str, ...] | None, ...]
# Merging costs terms^3 however few the rows, so summaries wait until they are this many times
# as tall as they are wide.
MERGE_HEIGHT = 3


@dataclass(frozen=True)
class Intake:
    """Which rows count. A batch's numbers are the features', the target and then any weight;
    `kept` has each category's levels that stay out of its pool, or None if it has no pool."""

    features: tuple[Column, ...]
    weight: Column | None
    missing: str
    kept: Kept = ()

    def usable(self, batch: Batch) -> Index:
        """Rows that have a target and a weight above zero, and no gap unless gaps are filled."""
        numbers, target, weight = self.unstack(batch)
        keep = ~np.isnan(target)
        if weight is not None and self.weight:
            if (bad := keep & ~(weight >= 0)).any():
                row = batch.start + int(bad.argmax())
                detail = f"Row {row} has a negative or missing weight. Use 0 to leave a row out."
                raise FitlineError("invalid_weight", detail, column=self.weight.name, row=row)
            keep &= weight > 0
        if self.missing != "impute":
            numeric, labels = iter(numbers), iter(batch.labels)
            for column in self.features:
                gaps = (
                    next(labels).codes < 0 if column.kind == "category" else np.isnan(next(numeric))
                )
                if self.missing == "error" and (gaps := gaps & keep).any():
                    row = batch.start + int(gaps.argmax())
                    detail = f"Row {row} has no '{column.name}'. Fill it in, or set missing=impute."
                    raise FitlineError("missing_value", detail, column=column.name, row=row)
                keep &= ~gaps
        return keep.nonzero()[0]

    def unstack(self, batch: Batch) -> tuple[Array, Array, Array | None]:
        numbers, count = batch.numbers, len(self.features) - len(batch.labels)
        return numbers[:count], numbers[count], numbers[count + 1] if self.weight else None

    def rows(self, batch: Batch) -> Rows:
        numbers, target, weight = self.unstack(batch)
        codes = np.empty((len(batch.labels), len(target)), np.intp)
        levels = []
        for c, labels in enumerate(batch.labels):
            codes[c] = labels.codes + 1
            levels.append((GAP_LEVEL, *_pool(labels, self.kept[c] if self.kept else None)))
        return Rows(numbers, codes, tuple(levels), target, weight)


def _pool(labels: Labels, kept: tuple[str, ...] | None) -> list[str]:
    own = set(labels.names if kept is None else kept)
    return [name if name in own else POOLED_LEVEL for name in labels.names]


@dataclass(frozen=True)
class Share:
    """A piece whose usable rows are the ones from `start` to `stop` of the split."""

    piece: Piece
    start: int
    stop: int

    def load(self, intake: Intake, split: Split) -> tuple[Rows, list[slice]]:
        """Its rows in the order of their parts, and where each part's lie."""
        batch = self.piece.load()
        parts = split.parts(self.start, self.stop)
        index = intake.usable(batch)[parts.argsort(kind="stable")]
        ends = np.bincount(parts).cumsum().tolist()
        return intake.rows(batch)[index], list(map(slice, [0, *ends], ends))

    def learned(self, intake: Intake, split: Split, hold_out: bool) -> Rows:
        rows, parts = self.load(intake, split)
        return rows if hold_out else rows[parts[HOLD_OUT].stop :]


@contextmanager
def lines_of(dataset: Dataset) -> Iterator[None]:
    """Add the file's line to an error that names a row."""
    try:
        yield
    except FitlineError as error:
        if "row" in error.facts and (line := dataset.line(error.facts["row"])):
            error.facts.setdefault("line", line)
        raise


def share_out(context: Context, dataset: Dataset, intake: Intake, first: int) -> list[Share]:
    """Number the usable rows from `first` on."""
    counts = [piece.rows for piece in dataset.pieces]
    watched = dataset.columns[len(intake.features) if intake.missing == "impute" else 0 :]
    if intake.weight or any(dataset.gaps[column.name] for column in watched):
        with lines_of(dataset):
            counts = list(context.stage("counting")(partial(_count, intake), dataset.pieces))
    if not any(counts):
        raise no_usable_rows(dataset)
    ends = zip(dataset.pieces, counts, accumulate(counts), strict=True)
    return [Share(piece, first + end - count, first + end) for piece, count, end in ends if count]


def no_usable_rows(dataset: Dataset) -> FitlineError:
    detail = (
        f"None of the {dataset.rows} rows can be used: each lacks the target, has weight 0, or "
        "has a gap under missing=drop."
    )
    return FitlineError("no_usable_rows", detail)


def _count(intake: Intake, piece: Piece) -> int:
    return len(intake.usable(piece.load()))


def learn_encoding(
    context: Context, shares: list[Share], intake: Intake, split: Split, max_levels: int | None
) -> tuple[Array, Intake]:
    """From the training part alone: each numeric feature's mean, and the levels to keep."""
    tallies = []
    counts: dict[int, Counter[str]] = defaultdict(Counter)
    for tally, levels in context.stage("encoding")(partial(_tally, intake, split), shares):
        tallies.append(tally)
        for c, counted in enumerate(levels):
            counts[c].update(counted)
    sums, weights, lows, highs = np.stack(tallies, axis=1)
    # A sum's rounding must not move a constant's mean off its one value.
    means = (sums.sum(axis=0) / weights.sum(axis=0)).clip(lows.min(axis=0), highs.max(axis=0))
    kept = tuple(_commonest(counted, max_levels) for counted in counts.values())
    return np.nan_to_num(means), replace(intake, kept=kept)


def _tally(intake: Intake, split: Split, share: Share) -> tuple[Array, list[Counter[str]]]:
    rows = share.learned(intake, split, hold_out=False)
    x, weight = rows.numbers, np.ones(len(rows)) if rows.weight is None else rows.weight
    present = ~np.isnan(x)
    sums = np.where(present, x, 0) @ weight, present @ weight
    ends = np.fmin.reduce(x, axis=1, initial=np.inf), np.fmax.reduce(x, axis=1, initial=-np.inf)
    counts = [Counter[str]() for _ in rows.levels]
    for counted, codes, names in zip(counts, rows.codes, rows.levels, strict=True):
        for name, count in zip(names, np.bincount(codes).tolist(), strict=False):
            counted[name] += count
    return np.array([*sums, *ends]), counts


def _commonest(counts: Counter[str], limit: int | None) -> tuple[str, ...] | None:
    levels = sorted(
        counts.keys() - {GAP_LEVEL}, key=lambda name: (-counts[name], level_order(name))
    )
    return tuple(levels[:limit]) if limit and len(levels) > limit else None


def summarise_parts(
    context: Context,
    shares: list[Share],
    intake: Intake,
    split: Split,
    shape: Shape,
    fills: Array,
    earlier: dict[int, Summary],
) -> Parts:
    """The one training path: summarise each piece, wherever it is, and merge."""
    waiting = defaultdict(list, {part: [summary] for part, summary in earlier.items()})
    task = partial(_summarise, intake, split, shape, fills)
    for summaries in context.stage("summarising")(task, shares):
        for part, summary in summaries.items():
            waiting[part].append(summary)
            height = sum(len(each.factor) for each in waiting[part])
            if height > MERGE_HEIGHT * summary.basis.size + 1000:
                waiting[part] = [merge(waiting[part])]
    return Parts({part: merge(waiting.pop(part)) for part in sorted(waiting)})


def _summarise(
    intake: Intake, split: Split, shape: Shape, fills: Array, share: Share
) -> dict[int, Summary]:
    rows, parts = share.load(intake, split)
    filled = ((part, rows[at]) for part, at in enumerate(parts) if at.stop > at.start)
    return {part: summarise(own, shape, fills) for part, own in filled}
