"""Standard errors clustered by group, or by stretches of time. They need whole clusters, since
rows scattered through a sample hardly show what their neighbours share."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array, Index
from ..regression.fit import Fit
from ..regression.linear_function import Coefficients
from ..regression.sandwich import RowInfluences, Sandwich, VarianceRatios, cluster_sums
from ..regression.split import group_keys, time_keys
from .loading import Loaded, SplitTable
from .preparation import Preparation
from .sample import Sample
from .validation import Validation

MAX_CLUSTERS = 1024  # in a pass over a large table
MAX_STRETCHES = 20
KEPT_GROUPS = 256
KEYS = 2**53  # a group's key is a hash below this


@dataclass(frozen=True)
class Clusters:
    """Of so many served `rows` of a table. Each cluster is a run of times, or of groups' hashes,
    and `starts` has the first of each. `groups` are all the hashes in the sample."""

    validation: Validation
    table: SplitTable
    rows: float
    starts: Array
    groups: Array | None

    @classmethod
    def of(
        cls, validation: Validation, table: SplitTable, rows: float, all_rows: int, most: int
    ) -> "Clusters | None":
        """None if nothing ties rows together, or an update is shorter than a stretch."""
        sample = validation.sample
        if sample.group is None and sample.time is None:
            return None
        keys = _keys(sample)[validation.served_rows]
        if sample.group is not None:
            if len(sample) < table.rows:
                most = min(most, MAX_CLUSTERS)
            groups = np.unique(keys)
            return cls(validation, table, rows, groups[:: -(-len(groups) // most)], groups)
        count = int(_stretches(all_rows) * rows / all_rows + 0.5)
        if not count:
            return None
        starts = np.unique(np.sort(keys)[np.arange(count) * len(keys) // count])
        return cls(validation, table, rows, starts, None)

    def sums(self, fit: Coefficients) -> Array:
        """From the sample if it is the whole table, and otherwise from one more pass."""
        validation = self.validation
        adder = _Adder(fit, validation.preparation, self.starts, validation.refit)
        if len(validation.sample) == self.table.rows:
            return adder.of(validation.sample)
        return sum(self.table.map("clustering", adder), np.zeros(1))


@dataclass(frozen=True)
class _Adder:
    """Gives `cluster_sums` for a piece, on whichever machine has it."""

    fit: Coefficients
    preparation: Preparation
    starts: Array
    refit: bool

    def __call__(self, piece: Loaded) -> Array:
        return self.of(piece.take(slice(None)))

    def of(self, sample: Sample) -> Array:
        if not self.refit:
            sample = sample.training_part()
        rows, clusters = self.preparation.apply(sample.rows), _cluster_of(sample, self.starts)
        return cluster_sums(self.fit, rows, clusters, len(self.starts))


def with_clustered(
    ratios: VarianceRatios,
    clusters: Clusters,
    sandwich: Sandwich,
    influences: RowInfluences,
    sample: Sample,
) -> VarianceRatios:
    """`ratios` have any earlier training's clustered figures, and `influences` are the sample's."""
    solution = sandwich.solution
    rows, rank = solution.design.summary.rows, len(solution.kept)
    count, groups = max(len(clusters.starts), ratios.clusters), clusters.groups
    if groups is not None:
        groups = np.union1d(groups, [] if ratios.groups is None else ratios.groups)[:KEPT_GROUPS]
        count = max(count, len(groups))
    if count < 2:
        return replace(ratios, groups=groups)
    sums = clusters.sums(Fit(solution.design, solution.theta).coefficients())
    clustered, scores = sandwich.of_clusters(sums)
    is_update = clusters.table.is_update
    if not is_update:
        clustered[-1] = sandwich.wald_ratio(scores, clustered[-1])
    clustered *= count / (count - 1) * (rows - 1) / (rows - rank)
    if is_update:
        earlier = ratios.robust if ratios.clustered is None else ratios.clustered
        clustered += (1 - influences.shares) * earlier
        if groups is not None:
            excess = np.maximum(clustered - ratios.robust, 0)
            clustered += excess * (_growth(ratios, clusters, groups, rows) - 1)
    hidden = influences.rests_on_one(_cluster_of(sample, clusters.starts))
    clustered[hidden] = np.maximum(clustered, ratios.robust)[hidden]
    return replace(ratios, clustered=clustered, clusters=count, groups=groups)


def _growth(earlier: VarianceRatios, later: Clusters, groups: Array, rows: int) -> float:
    """What clustering adds to a variance is in proportion to the other rows in a row's group
    (Moulton). This is how that number has grown, where later rows join earlier groups."""
    if earlier.groups is None or later.groups is None:
        return 1.0
    apart = 0.0
    for count, own in ((rows - later.rows, earlier.groups), (later.rows, later.groups)):
        apart += count / rows * max(count / _distinct(own) - 1, 0)
    together = rows / _distinct(groups) - 1
    return max(together / apart, 1.0) if apart else 1.0


def _distinct(least: Array) -> float:
    """How many hashes there are, judging by the least of them."""
    if len(least) < KEPT_GROUPS:
        return len(least)
    return float(KEPT_GROUPS * KEYS / least[KEPT_GROUPS - 1])


def _stretches(rows: int) -> int:
    """Few and long, so that neighbouring stretches share little."""
    return min(max(int(rows**0.5 / 1.5), 2), MAX_STRETCHES)


def _keys(sample: Sample) -> Array:
    if sample.group is not None:
        return group_keys(sample.group, seed=0)
    assert sample.time is not None
    return time_keys(sample.time)


def _cluster_of(sample: Sample, starts: Array) -> Index:
    return np.searchsorted(starts[1:], _keys(sample), side="right")
