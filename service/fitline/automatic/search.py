"""The steps by which `method=auto` chooses a model, on a sample of the training part."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..arrays import Index
from ..regression.prior import Prior, is_curve
from ..regression.transform import Transform
from ..terms.category import Category
from ..terms.product import Product
from ..terms.rows import Rows
from ..terms.smooth import Smooth
from .blocks import Block, BlockMatrix
from .candidates import Candidates
from .first_terms import curved_terms, straight_terms, with_idle_terms
from .growth import SCREENED_FEATURES, Growth
from .marginal_likelihood import STEPS, PenalisedFit, maximise_evidence
from .problem import Choice, Problem
from .pruning import failing_validation, lacking_evidence
from .search_sample import search_sample
from .targets import TransformedFit, best_transform, transforms
from .wide import faint_features, without_faint_noise

FEWEST_ROWS = 8  # fewer get straight lines
ROUNDS = 5
LINE_STEPS = 12  # more steps of the fixed point, as an exact fit needs, for lines are cheap
OUTLYING = 3.0  # in the search, a residual counts as no more than so many standard deviations
CURVE_EVIDENCE = 0.5  # by which a curve must beat its line
SEARCH_EVIDENCE = 6.0  # by which the best of the many models tried must beat plain lines
UNUSED = 0.05  # degrees of freedom, under which a term does nothing
KNOTS_PER_FREEDOM, COLUMNS_PER_FREEDOM = 3, 7  # that a curve and a product keep


def choose(rows: Rows, folds: Index, problem: Problem) -> Choice:
    """From a sample of the training part, with its gaps filled, and each row's fold."""
    sample = search_sample(rows, folds, problem)
    rows, candidates = sample.rows, Candidates(sample.rows, problem, sample.suspect)
    chosen = _Search(rows, sample.folds, candidates, problem).run()
    terms = with_idle_terms(
        [block.term for block in chosen.fit.matrix.blocks], rows, candidates, problem
    )
    variances = {}
    for key, own in chosen.fit.variances.items():
        variances[key] = tuple((own / sample.copies).tolist())
    return Choice(terms, Prior(variances), chosen.transform, sample.bounds)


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
        lines = [Block.of(term, self._rows) for term in self._straight]
        faint = faint_features(lines, self._rows.target, self._weight)
        lines = [replace(block, faint=block.term.key in faint) for block in lines]
        lines.sort(key=lambda block: block.faint)
        best = self._first_fit(lines, self._transforms[:1])
        fit = maximise_evidence(best.fit.matrix, best.fit.y, best.fit.variances, LINE_STEPS)
        best = replace(best, fit=without_faint_noise(fit))
        if len(self._rows) >= FEWEST_ROWS:
            flexible = self._flexible(lines)
            if flexible.score > best.score + SEARCH_EVIDENCE:
                best = flexible
        return replace(best, fit=self._without_unused(best.fit))

    def _first_fit(self, blocks: Sequence[Block], choices: Sequence[Transform]) -> TransformedFit:
        named = [Block.of(term, self._rows) for term in self._named]
        matrix = self._empty.with_blocks([*blocks, *named])
        return best_transform(matrix, self._rows.target, self._weight, choices, {})

    def _flexible(self, lines: Sequence[Block]) -> TransformedFit:
        """Start from a curve for each feature, and then grow and prune a few times."""
        straight = [line.term for line in lines]
        terms = curved_terms(straight, len(self._rows), self._candidates, self._problem)
        blocks = []
        for line, term in zip(lines, terms, strict=True):
            blocks.append(line if line.faint or term is line.term else Block.of(term, self._rows))
        chosen = self._first_fit(blocks, self._transforms)
        fit = self._robust(chosen.fit)
        if len(terms) > SCREENED_FEATURES:
            fit = self._without_unused(fit, SCREENED_FEATURES)
        varied = {term.key for term in self._candidates.features()}
        features = [t for t in self._named if isinstance(t, Smooth) and t.key in varied]
        growth = Growth(self._rows, self._candidates, [*self._straight, *features])
        if any(block.faint for block in blocks):  # a faint line may yet be a strong curve
            grown = growth.grown(fit, self._room(fit), products=False)
            fit = without_faint_noise(fit.with_blocks(grown))
        # Many faint features leave too few rows over to judge a product by.
        products = self._problem.interactions and not any(b.faint for b in fit.matrix.blocks)
        for round_ in range(ROUNDS):
            blocks = growth.grown(fit, self._room(fit), products)
            if blocks == list(fit.matrix.blocks):
                break
            fit = self._without_weak_products(fit.with_blocks(blocks))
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
        return maximise_evidence(matrix, fit.y, fit.variances, STEPS)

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
        return fit.without(weak, steps=1)

    def _simplified(self, fit: PenalisedFit) -> PenalisedFit:
        """With lines for the curves that hardly bend, and no more knots than the others use."""
        weak = lacking_evidence(fit, self._bends(fit), CURVE_EVIDENCE)
        if self._problem.dependent:
            weak |= failing_validation(fit, self._bends(fit) | self._products(fit))
        blocks = []
        for block, freedom in fit.freedom.items():
            term = block.term
            if isinstance(term, Smooth) and self._is_ours(block):
                knots = 2 if block in weak else round(KNOTS_PER_FREEDOM * freedom) + 2
                term = self._candidates.curve(term.feature, knots)
            elif block in weak:
                continue
            elif isinstance(term, Product) and self._is_ours(block):
                term = self._candidates.coarser(term, COLUMNS_PER_FREEDOM * freedom)
            blocks.append(Block.of(term, self._rows) if term.size < block.term.size else block)
        return fit.with_blocks(blocks)

    def _without_unused(self, fit: PenalisedFit, spared: int = 0) -> PenalisedFit:
        """The most important few may be `spared`, as they may yet be of use in a product."""
        ranked = sorted(fit.matrix.blocks, key=lambda block: -fit.importance[block])
        unused = {b for b in ranked[spared:] if fit.freedom[b] < UNUSED and self._is_ours(b)}
        return fit.without({block for block in unused if not block.faint}, steps=0)
