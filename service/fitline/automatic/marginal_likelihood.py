"""Setting every penalty at once, by raising the marginal likelihood, or evidence."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from ..arrays import Array
from ..regression.prior import is_curve
from ..terms.product import Product
from .blocks import Block, BlockMatrix, Sums
from .posterior import Ridge

FIRST_STEPS, STEPS = 8, 4  # of the fixed point: from nothing, and from a like fit's variances
FIRST_VARIANCE = 0.1
FIRST_PRODUCT_VARIANCE = 0.02
REVIVED = 0.01  # over the number of rows: the least that a variance starts from, as 0 would stay 0
MAX_VARIANCE = 1e6  # an exact fit has no noise, but its equations must stay well conditioned


@dataclass(frozen=True)
class PenalisedFit:
    """The fit of `y`. `variances` has those of each term's components, by its key."""

    matrix: BlockMatrix
    y: Array
    variances: dict[str, Array]
    fold_sums: list[Sums]
    ridge: Ridge

    @cached_property
    def residuals(self) -> Array:
        return self.y - self.ridge.intercept - self.matrix.times(self.ridge.coefficients)

    @cached_property
    def freedom(self) -> dict[Block, float]:
        """Each block's effective degrees of freedom."""
        pairs = zip(self.matrix.blocks, self.matrix.slices, strict=True)
        return {block: float(self.ridge.freedom[columns].sum()) for block, columns in pairs}

    @cached_property
    def importance(self) -> dict[Block, float]:
        """The sum of squares of each block's part of the prediction."""
        squares = {}
        for block, at in zip(self.matrix.blocks, self.matrix.slices, strict=True):
            own = self.ridge.coefficients[at]
            squares[block] = float(sum(own @ gram[at, at] @ own for gram in self.matrix.grams))
        return squares

    def with_blocks(self, blocks: Sequence[Block], steps: int = STEPS) -> "PenalisedFit":
        if tuple(blocks) == self.matrix.blocks:
            return self
        sizes = {block.term.key: block.term.size for block in self.matrix.blocks}
        start = dict(self.variances)
        for term in (block.term for block in blocks):
            if is_curve(term) and term.size > sizes.get(term.key, np.inf) > 2:
                # What looked rough on few knots may prove smooth on more.
                slope, jumps, bends, separate = start[term.key]
                rough = max(jumps, separate)
                start[term.key] = np.array([slope, rough, max(bends, rough), separate])
        return maximise_evidence(self.matrix.with_blocks(blocks), self.y, start, steps)

    def without(self, dropped: Collection[Block], steps: int) -> "PenalisedFit":
        return self.with_blocks([b for b in self.matrix.blocks if b not in dropped], steps)

    def fold_fits(self) -> list[Ridge]:
        """For each fold, the fit to the others under the same penalties."""
        total = Sums.total(self.fold_sums)
        by_column = self.ridge.on_all_columns(self.ridge.scale**2, len(total.x))
        return [Ridge(total.without(fold), by_column) for fold in self.fold_sums]

    @cached_property
    def out_of_fold(self) -> Array:
        """Each row's residual under the fit to the other folds."""
        residuals = self.y.copy()
        for fold, ridge in zip(self.matrix.folds, self.fold_fits(), strict=True):
            residuals[fold] -= ridge.intercept + self.matrix.times(ridge.coefficients, fold)
        return residuals


def maximise_evidence(
    matrix: BlockMatrix, y: Array, start: Mapping[str, Array], steps: int
) -> PenalisedFit:
    """MacKay's fixed point, as Fellner and Schall extend it to overlapping components: a variance
    becomes its component's sum of squares over its degrees of freedom."""
    fold_sums = matrix.sums(y)
    sums = Sums.total(fold_sums)
    firsts = [_first_variances(block, start, len(y)) for block in matrix.blocks]
    variances = np.concatenate([[], *firsts])
    spectra = scipy.linalg.block_diag(np.empty((0, 0)), *(b.spectra for b in matrix.blocks))
    faint = np.array([block.faint for block in matrix.blocks for _ in block.spectra], bool)
    ridge = Ridge(sums, variances @ spectra)
    for _ in range(steps):
        shares = variances[:, None] * spectra[:, ridge.active] / ridge.scale**2
        squares = variances * (shares @ ridge.mean**2) / ridge.noise
        freedom = shares @ ridge.freedom[ridge.active]
        squares[faint], freedom[faint] = squares[faint].sum(), freedom[faint].sum()
        variances = np.minimum(squares / np.maximum(freedom, 1e-12), MAX_VARIANCE)
        ridge = Ridge(sums, variances @ spectra)
    each = np.split(variances, np.cumsum([len(first) for first in firsts], dtype=int))
    named = {block.term.key: own for block, own in zip(matrix.blocks, each, strict=False)}
    return PenalisedFit(matrix, y, named, fold_sums, ridge)


def _first_variances(block: Block, start: Mapping[str, Array], rows: int) -> Array:
    first = FIRST_PRODUCT_VARIANCE if isinstance(block.term, Product) else FIRST_VARIANCE
    variances = np.full(len(block.spectra), first)
    # A line and a curve have the first in common, which is the slope's.
    known = start.get(block.term.key, variances)[: len(variances)]
    variances[: len(known)] = np.maximum(known, REVIVED / rows)
    return variances
