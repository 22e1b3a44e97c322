"""One round of the search: more knots where they are needed, and new products."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..terms.product import Product
from ..terms.protocol import Term
from ..terms.rows import Rows
from .blocks import Block
from .candidates import Candidates
from .marginal_likelihood import PenalisedFit
from .screening import Shapes, detail_evidence, product_evidence
from .wide import chance_evidence

SCREENED_FEATURES, SCREENED_PAIRS = 30, 6  # the most important are tried in products
NEW_PAIRS, NEW_TRIPLES = 8, 3  # in a round
PAIR_PROMISE, TRIPLE_PROMISE = 0.5, 2.0  # low, as the score test understates and pruning follows
CHANCE = 0.25  # the evidence that noise gives each new column
# A term that uses more degrees of freedom a column than this may want more knots.
CROWDED_CURVE, CROWDED_PRODUCT = 0.35, 0.25


class Proposal(NamedTuple):
    """A term to add, perhaps `replacing` a coarser one, and the evidence that it promises."""

    term: Term
    promise: float
    replacing: Block | None = None


class Growth:
    """It remembers the products that it has tried, so that each round tries others."""

    def __init__(self, rows: Rows, candidates: Candidates, features: Sequence[Term]) -> None:
        self._rows, self._candidates = rows, candidates
        self._features = {term.key: term for term in features}
        self._shapes: dict[str, Shapes] = {}
        self._tried: set[frozenset[str]] = set()

    def grown(self, fit: PenalisedFit, room: int, products: bool) -> list[Block]:
        """The fit's blocks with up to `room` more columns, spent where each promises most."""
        blocks = list(fit.matrix.blocks)
        self._tried.update(_keys(block.term.parts) for block in blocks)
        proposals = list(self._finer(fit))
        if products:
            proposals += self._products(fit)
        for proposal in sorted(proposals, key=lambda each: -each.promise / self._cost(each)):
            if self._cost(proposal) <= room:
                room -= self._cost(proposal)
                self._tried.add(_keys(proposal.term.parts))
                blocks.append(Block.of(proposal.term, self._rows))
                if proposal.replacing:
                    blocks.remove(proposal.replacing)
        return blocks

    def _cost(self, proposal: Proposal) -> int:
        columns = self._candidates.width(proposal.term)
        if proposal.replacing:
            columns -= self._candidates.width(proposal.replacing.term)
        return columns

    def _finer(self, fit: PenalisedFit) -> Iterator[Proposal]:
        for block, freedom in fit.freedom.items():
            share = CROWDED_PRODUCT if isinstance(block.term, Product) else CROWDED_CURVE
            crowded = freedom >= share * block.term.size
            if block.term.size > 2 and not crowded:
                continue
            least = chance_evidence(len(fit.freedom)) if block.faint else 0
            term = self._candidates.finer(block.term)
            if term.size > block.term.size:
                evidence = detail_evidence(term, self._rows, fit.residuals, fit.matrix.weight)
                promise = evidence - CHANCE * (term.size - freedom)
                if promise > least:
                    yield Proposal(term, promise, block)

    def _products(self, fit: PenalisedFit) -> Iterator[Proposal]:
        ranked = [b.term for b in sorted(fit.importance, key=lambda b: -fit.importance[b])]
        singles = [[term] for term in ranked if term.key in self._features][:SCREENED_FEATURES]
        pairs = [list(term.parts) for term in ranked if isinstance(term, Product)]
        pairs = [pair for pair in pairs if len(pair) == 2 and _keys(pair) <= self._features.keys()]
        yield from self._best(fit, singles, singles, NEW_PAIRS, PAIR_PROMISE)
        yield from self._best(fit, pairs[:SCREENED_PAIRS], singles, NEW_TRIPLES, TRIPLE_PROMISE)

    def _best(
        self,
        fit: PenalisedFit,
        first: Sequence[list[Term]],
        second: Sequence[list[Term]],
        count: int,
        least: float,
    ) -> list[Proposal]:
        """The most promising untried products of one of the first with one of the second."""
        if not first or not second:
            return []
        left, right = (list(map(self._shapes_of, side)) for side in (first, second))
        evidence = product_evidence(left, right, fit.residuals, fit.matrix.weight)
        best: dict[frozenset[str], Proposal] = {}
        for place in np.argsort(-evidence, axis=None, kind="stable").tolist():
            i, j = divmod(place, len(second))
            if evidence[i, j] < least or len(best) == count:
                break
            parts = first[i] + second[j]
            keys = _keys(parts)
            if len(keys) == len(parts) and keys not in self._tried and keys not in best:
                ordered = [term for key, term in self._features.items() if key in keys]
                best[keys] = Proposal(self._candidates.product(ordered), float(evidence[i, j]))
        return list(best.values())

    def _shapes_of(self, parts: Sequence[Term]) -> Shapes:
        for part in parts:
            if part.key not in self._shapes:
                axis = self._candidates.axis(self._features[part.key], knots=8, levels=12)
                self._shapes[part.key] = Shapes.of(Block.of(axis, self._rows))
        first, *others = (self._shapes[part.key] for part in parts)
        return first.times(others[0]) if others else first


def _keys(parts: Sequence[Term]) -> frozenset[str]:
    return frozenset(part.key for part in parts)
