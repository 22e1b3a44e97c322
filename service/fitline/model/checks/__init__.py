"""A look at a table's values themselves, which its sums cannot give."""

from dataclasses import dataclass, replace

import numpy as np

from ...options import Fitting
from ...regression.parts import Parts
from ...regression.split import HOLD_OUT
from ..estimator import penalties_of
from ..fitted import FittedModel
from ..footprint import Footprint, hash_inputs, hash_rows
from ..loading import SplitTable
from ..preparation import Preparation
from ..sample import Sample
from .far_values import FarCells, far_cells, ranges, with_far_rows
from .gap_codes import GapCode, find_gap_codes, refusal
from .repeats import Repeats, find_repeats


@dataclass(frozen=True)
class Findings:
    """`rows` are the sample and any far rows that it missed. The `codes` may stand for gaps, but
    not so plainly that the table is refused. `wild_parts` are the folds or the hold-out that have
    a far cell."""

    rows: Sample
    far: list[FarCells]
    codes: list[GapCode]
    repeats: Repeats | None
    wild_parts: tuple[int, ...]
    footprint: Footprint


def examine(
    table: SplitTable,
    options: Fitting,
    preparation: Preparation,
    parts: Parts,
    sample: Sample,
    earlier: FittedModel | None = None,
) -> Findings:
    """Refuse a table that has a plain gap code. In an update, the `parts` include the `earlier`
    model's rows."""
    before = _footprint_of(earlier) if earlier else None
    low, high = ranges(sample)
    rows = sample
    if len(sample) < table.rows:
        learned = parts.whole.rows - (earlier.training.parts.whole.rows if earlier else 0)
        rows = with_far_rows(table, sample, preparation, parts.whole, learned < table.rows, before)
        if rows is not sample:
            low, high = ranges(rows)
        low[-1] = sample.target_ends.min(initial=low[-1])
        high[-1] = sample.target_ends.max(initial=high[-1])

    codes = find_gap_codes(rows, table.variables, low, high, before)
    if options.gap_codes == "keep":
        codes = []
    for code in codes:
        if code.is_plain:
            raise refusal(code, codes, table.dataset)

    far = far_cells(rows.rows, preparation, before)
    wild = {int(part) for cells in far for part in rows.parts[cells.at]}
    if options.degree == "auto" or None in penalties_of(options):
        # The test rows must not decide even which cells of the others count as far.
        training = rows.training_part()
        wild &= {HOLD_OUT}
        for cells in far_cells(training.rows, preparation, before):
            wild.update(training.parts[cells.at].tolist())

    inputs = hash_inputs(sample)
    footprint = Footprint.of(low, high, hash_rows(inputs, sample.rows.target))
    repeats = find_repeats(inputs, sample, table.rows, footprint, before)
    if before:
        footprint = before.followed_by(footprint)
    return Findings(rows, far, codes, repeats, tuple(sorted(wild)), footprint)


def _footprint_of(model: FittedModel) -> Footprint:
    """A model may have none, but its sums still bound its target."""
    whole, kept = model.training.parts.whole, model.training.footprint
    polynomial = whole.terms.polynomial
    if kept:  # of a large table it has only the sample's range, unless a value was far
        low = np.fmin(kept.low, np.append(polynomial.low, np.nan))
        return replace(kept, low=low, high=np.fmax(kept.high, np.append(polynomial.high, np.nan)))
    mean, reach = whole.origin + whole.means[-1], (whole.target_variance * whole.rows) ** 0.5
    low, high = np.append(polynomial.low, mean - reach), np.append(polynomial.high, mean + reach)
    return Footprint(low, high, np.empty(0), np.empty(0))
