"""What training keeps of its rows for standard errors that are robust, or clustered."""

from dataclasses import replace

import numpy as np

from ..regression.least_squares import RANK_TOLERANCE, Solution
from ..regression.sandwich import RowInfluences, Sandwich, VarianceRatios, columns_worked
from .clustering import Clusters, with_clustered
from .loading import SplitTable
from .sample import spread_over
from .validation import Validation

MAX_WORK = 4 * 10**8  # multiplications
CELL_WORK = 100  # that the other passes over a row's cell are worth
FEWEST_ROWS = 1000  # are looked at, whatever the work
ENOUGH_ROWS = 2**14  # where the figures are estimates in any case
# Updates may each be too small to test for unequal spread. This ratio, once there are so many
# rows, is no accident.
PLAIN_RATIO = 1.5
PLAIN_ROWS = 500


def variance_ratios(
    solution: Solution, validation: Validation, table: SplitTable, earlier: VarianceRatios | None
) -> VarianceRatios | None:
    """Exact if the table is small and is all that the fit has seen. None if most of the fit's rows
    were learned by a model that kept no ratios."""
    design, summary = solution.design, solution.design.summary
    served = np.flatnonzero(validation.served_rows)
    rows = min(len(served) * table.rows / len(validation.sample), summary.rows)
    if earlier is None and rows < summary.rows / 2:
        return None
    names = tuple(summary.terms.column_names[column] for column in design.columns)
    earlier = (earlier or VarianceRatios((), np.ones(1))).for_terms(names)
    is_exact_fit = solution.rss <= RANK_TOLERANCE**2 * (design.target @ design.target)
    if is_exact_fit or not len(served) or not 0 < len(solution.kept) < summary.rows:
        return earlier

    size = summary.terms.size
    most = max(MAX_WORK // (size * (columns_worked(summary.terms) + CELL_WORK)), FEWEST_ROWS)
    if len(validation.sample) < table.rows:
        most = min(most, ENOUGH_ROWS)
    sample = validation.sample
    if len(served) < len(sample) or most < len(sample):
        sample = sample.take(served[spread_over(len(served), most, table.seed)])
    sandwich = Sandwich(solution)
    influences = RowInfluences(sandwich, validation.preparation.apply(sample.rows), rows)
    robust = influences.hc3(earlier.robust)
    if len(sample) == summary.rows and len(sample) * size**2 <= MAX_WORK:
        robust[-1] = sandwich.wald_ratio(influences.scores(), robust[-1])
    unequal = earlier.unequal or influences.has_unequal_spread()
    if table.is_update and summary.rows >= PLAIN_ROWS:
        unequal |= bool(robust.max() > PLAIN_RATIO)
    ratios = replace(earlier, robust=robust, unequal=unequal)

    clusters = Clusters.of(validation, table, rows, summary.rows, most)
    if clusters is None:
        return ratios
    return with_clustered(ratios, clusters, sandwich, influences, sample)
