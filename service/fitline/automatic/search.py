"""The steps by which `method=auto` chooses a model, on a sample of the training part."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ..arrays import Index
from ..regression.prior import Prior, is_curve
from ..regression.transform import Transform
from ..terms.category import Category
from ..terms.product import Product
from ..terms.protocol import Term
from ..terms.rows import Rows
from ..terms.smooth import Smooth
from .blocks import Block, BlockMatrix
from .bounds import Bounds, find_bounds
from .candidates import Candidates
from .evidence import PenalisedFit, maximise_evidence
from .first_terms import curved_terms, straight_terms, with_idle_terms
from .growth import SCREENED_FEATURES, Growth
from .problem import Choice, Problem
from .pruning import failing_validation, lacking_evidence
from .targets import TransformedFit, best_transform, transforms

FEWEST_ROWS, MOST_ROWS = 8, 20_000  # that are searched; fewer get straight lines
FOLDS = 5
ROUNDS = 4
STEPS, FIRST_STEPS = 5, 20  # of the fixed point: after a change of terms, and for the plain lines
OUTLYING = 3.0  # in the search, a residual counts as no more than so many standard deviations
CURVE_EVIDENCE = 1.0  # by which a curve must beat its line
SEARCH_EVIDENCE = 6.0  # by which the best of the many models tried must beat plain lines
UNUSED = 0.05  # degrees of freedom, under which a term does nothing
KNOTS_PER_FREEDOM = 3


def choose(rows: Rows, folds: Index, problem: Problem) -> Choice:
    """From a sample of the training part, with its gaps filled, and each row's fold."""
    bounds, places = _usual_rows(rows, problem)
    if len(places) > MOST_ROWS:
        places = places[np.arange(MOST_ROWS) * len(places) // MOST_ROWS]
    order, stretches = _by_fold(folds[places])
    rows = rows[places[order]]
    candidates = Candidates(rows, problem)
    chosen = _Search(rows, stretches, candidates, problem).run()
    terms = with_idle_terms(
        [block.term for block in chosen.fit.matrix.blocks], rows, candidates, problem
    )
    variances = {name: tuple(own.tolist()) for name, own in chosen.fit.variances.items()}
    return Choice(terms, Prior(variances), chosen.transform, bounds)


def _usual_rows(rows: Rows, problem: Problem) -> tuple[Bounds, Index]:
    columns = {name: rows.number(name) for name in rows.numeric} | {problem.target: rows.target}
    bounds = find_bounds(columns, problem.target, problem.rows / len(rows))
    usual = np.ones(len(rows), bool)
    for name, low, high in bounds:
        usual &= (low <= columns[name]) & (columns[name] <= high)
    if usual.mean() < 0.8:  # in a wide table with long tails, an odd cell is usual
        return (), np.arange(len(rows))
    return bounds, np.flatnonzero(usual)


def _by_fold(folds: Index) -> tuple[Index, list[slice]]:
    """An order of the rows in which each of at most FOLDS folds is a stretch, and the stretches."""
    names, folds = np.unique(folds, return_inverse=True)
    if len(names) > 1:
        folds = folds * FOLDS // len(names)
    else:
        folds = np.arange(len(folds)) % FOLDS
    edges = np.unique(np.cumsum([0, *np.bincount(folds)])).tolist()
    return np.argsort(folds, kind="stable"), [slice(*ends) for ends in pairwise(edges)]


class _Search:
    def __init__(
        self, rows: Rows, folds: Sequence[slice], candidates: Candidates, problem: Problem
    ) -> None:
        self._rows, self._problem = rows, problem
        self._weight = np.ones(len(rows))
        if rows.weight is not None:
            self._weight = rows.weight / rows.weight.mean()
        self._empty = BlockMatrix.empty(self._weight, folds)
        self._candidates = candidates
        self._transforms = transforms(rows.target, problem)
        self._straight = straight_terms(rows, self._weight, self._candidates, problem)
        self._named = list(filter(None, (term.learned(rows) for term in problem.named)))
        self._kept = {term.key for term in problem.named}

    def run(self) -> TransformedFit:
        lines = self._first_fit(self._straight, self._transforms[:1])
        best = replace(
            lines,
            fit=maximise_evidence(
                lines.fit.matrix, lines.fit.y, lines.fit.variances, FIRST_STEPS - 8
            ),
        )
        if len(self._rows) >= FEWEST_ROWS:
            flexible = self._flexible()
            if flexible.score > best.score + SEARCH_EVIDENCE:
                best = flexible
        return replace(best, fit=self._without_unused(best.fit))

    def _first_fit(self, terms: Sequence[Term], choices: Sequence[Transform]) -> TransformedFit:
        blocks = [Block.of(term, self._rows) for term in (*terms, *self._named)]
        matrix = self._empty.with_blocks(blocks)
        return best_transform(matrix, self._rows.target, self._weight, choices, {})

    def _flexible(self) -> TransformedFit:
        """Start from a curve for each feature, and then grow and prune a few times."""
        terms = curved_terms(self._straight, len(self._rows), self._candidates, self._problem)
        chosen = self._first_fit(terms, self._transforms)
        fit = self._robust(chosen.fit)
        if len(terms) > SCREENED_FEATURES:
            fit = self._without_unused(fit, SCREENED_FEATURES)
        features = [term for term in self._named if isinstance(term, Smooth)]
        growth = Growth(self._rows, self._candidates, [*terms, *features])
        for round_ in range(ROUNDS):
            blocks = growth.grown(fit, self._room(fit), self._problem.interactions)
            if blocks == list(fit.matrix.blocks):
                break
            fit = self._without_weak_products(_refitted(fit, blocks))
            if round_ == 0:
                # A logarithm can stand in for a product that was missing, so choose again.
                target, choices = self._rows.target, self._transforms
                chosen = best_transform(fit.matrix, target, self._weight, choices, fit.variances)
                fit = self._robust(chosen.fit)
        return replace(chosen, fit=self._simplified(fit))

    def _robust(self, fit: PenalisedFit) -> PenalisedFit:
        """With less weight on outlying rows, so that no term is chosen for the sake of a few."""
        squares = self._weight * fit.out_of_fold**2
        limit = OUTLYING**2 * squares.mean() + 1e-12
        matrix = fit.matrix.with_weight(self._weight * limit / np.maximum(squares, limit))
        return maximise_evidence(matrix, fit.y, fit.variances, 3)

    def _room(self, fit: PenalisedFit) -> int:
        """For more columns. A category's own cost little in the final pass, as most are zero."""
        terms = [block.term for block in fit.matrix.blocks]
        widths = [self._candidates.width(term) for term in terms]
        dense = [w for t, w in zip(terms, widths, strict=True) if not isinstance(t, Category)]
        affordable = self._problem.affordable_columns
        return min(self._problem.most_columns - sum(widths), max(affordable - sum(dense), 0))

    def _products(self, fit: PenalisedFit) -> dict[Block, slice]:
        """The columns of each product that the search may drop."""
        blocks = zip(fit.matrix.blocks, fit.matrix.slices, strict=True)
        return {b: at for b, at in blocks if isinstance(b.term, Product) and self._is_ours(b)}

    def _bends(self, fit: PenalisedFit) -> dict[Block, slice]:
        """The columns of each curve that the search may straighten, but for its slope."""
        bends = {}
        for block, columns in zip(fit.matrix.blocks, fit.matrix.slices, strict=True):
            if is_curve(block.term) and self._is_ours(block):
                bends[block] = slice(columns.start + 1, columns.stop)
        return bends

    def _is_ours(self, block: Block) -> bool:
        return block.term.key not in self._kept

    def _without_weak_products(self, fit: PenalisedFit) -> PenalisedFit:
        # The more features there are, the stronger the best of their pairs looks by chance.
        bar = 1.5 * np.log(max(len(self._straight), 4))
        weak = lacking_evidence(fit, self._products(fit), bar)
        return _refitted(fit, [block for block in fit.matrix.blocks if block not in weak], 1)

    def _simplified(self, fit: PenalisedFit) -> PenalisedFit:
        """With lines for the curves that hardly bend, and no more knots than the others use."""
        weak = lacking_evidence(fit, self._bends(fit), CURVE_EVIDENCE)
        if self._problem.dependent:
            weak |= failing_validation(fit, self._bends(fit) | self._products(fit))
        blocks = []
        for block in fit.matrix.blocks:
            if isinstance(block.term, Smooth) and self._is_ours(block):
                knots = 2 if block in weak else round(KNOTS_PER_FREEDOM * fit.freedom[block]) + 2
                curve = self._candidates.curve(block.term.feature, knots)
                blocks.append(
                    Block.of(curve, self._rows) if curve.size < block.term.size else block
                )
            elif block not in weak:
                blocks.append(block)
        return _refitted(fit, blocks)

    def _without_unused(self, fit: PenalisedFit, spared: int = 0) -> PenalisedFit:
        """The most important few may be `spared`, as they may yet be of use in a product."""
        ranked = sorted(fit.matrix.blocks, key=lambda block: -fit.importance[block])
        unused = {b for b in ranked[spared:] if fit.freedom[b] < UNUSED and self._is_ours(b)}
        return _refitted(fit, [block for block in fit.matrix.blocks if block not in unused], 0)


def _refitted(fit: PenalisedFit, blocks: Sequence[Block], steps: int = STEPS) -> PenalisedFit:
    if tuple(blocks) == fit.matrix.blocks:
        return fit
    return maximise_evidence(fit.matrix.with_blocks(blocks), fit.y, fit.variances, steps)
