"""The terms that the search may try, each at a coarser or a finer resolution."""

from collections.abc import Collection, Sequence
from functools import reduce

import numpy as np

from ..arrays import Array
from ..terms.calendar import LEVELS, Calendar, Part
from ..terms.category import Category
from ..terms.gap import Gap
from ..terms.product import Product
from ..terms.protocol import Term
from ..terms.rows import Rows
from ..terms.smooth import Smooth
from .knots import place_knots
from .problem import Problem

MARGIN = 0.2  # a feature's own line goes on beyond its values for this share of their range
PRODUCT_TAIL = 0.01  # a product is flat over this share of each end, where few rows support it
SUSPECT_TAIL = 0.0025
MAX_CURVE_KNOTS = 200
FEWEST_PRODUCT_KNOTS, MAX_PRODUCT_KNOTS = 3, 24
PAIRS_AFFORDED, TRIPLES_AFFORDED = 14, 6  # at their first resolution
# A cycle is told from a trend only once it has come round again.
CYCLE_DAYS: dict[Part, float] = {"hour": 1, "weekday": 7, "month": 365}


class Candidates:
    """Makes terms that have learned these rows. A feature is `suspect` if it had a wild value, and
    its curve is then flat in the tails, where its next wild value will fall."""

    def __init__(self, rows: Rows, problem: Problem, suspect: Collection[str]) -> None:
        self._rows, self._problem = rows, problem
        self._ordered = {name: np.sort(rows.number(name)) for name in rows.numeric}
        # The rows that were not sampled reach further.
        self._margins = dict.fromkeys(rows.numeric, MARGIN * (problem.rows / len(rows)) ** 0.25)
        for name in suspect:
            self._ordered[name] = _trimmed(self._ordered[name], SUSPECT_TAIL)
            self._margins[name] = 0

    def features(self) -> list[Term]:
        """A line for each number, and the gaps, calendar parts and categories, if they vary."""
        lines, factors = list[Term](), list[Term]()
        for name, values in self._ordered.items():
            span = values[-1] - values[0]
            if span > 0:
                lines.append(self.curve(name, 2))
            if np.ptp(self._rows.is_gap(name)) > 0:
                lines.append(Gap(name))
            for part, days in CYCLE_DAYS.items():
                if name in self._problem.dates and span > days:
                    factors.append(Calendar(name, part).learned(self._rows))
        factors += [Category(name).learned(self._rows) for name in self._rows.labels]
        return lines + [factor for factor in factors if factor.size > 1]

    def curve(self, feature: str, count: int) -> Smooth:
        """With up to `count` knots among the values, and one beyond each end."""
        knots = place_knots(self._ordered[feature], count)
        margin = self._margins[feature] * (knots[-1] - knots[0])
        ends = [knots[0] - margin, knots[-1] + margin]
        if len(knots) == 2:
            return _settled(feature, np.array(ends))
        return _settled(feature, np.union1d(knots, ends))

    def width(self, term: Term) -> int:
        """The most columns that it can have once it has learned the whole table."""
        width = 1
        for axis in term.parts:
            if isinstance(axis, Calendar):
                width *= len(LEVELS[axis.part])
            elif isinstance(axis, Category) and axis.kept is None:
                width *= self._problem.levels[axis.feature]
            elif isinstance(axis, Category) and axis.kept is not None:
                width *= len(axis.kept) + 2  # the pool and the gap
            else:
                width *= axis.size
        return width

    def pooled(self, term: Term, count: int) -> Term:
        """A category with its commonest levels, in at most `count` columns."""
        if not isinstance(term, Category):
            return term
        if (
            self._problem.max_levels
            and self._problem.levels[term.feature] > self._problem.max_levels
        ):
            count = min(count, self._problem.max_levels + 2)
        elif self.width(term) <= count:
            return term
        kept = tuple(term.commonest_levels()[: max(count - 2, 1)])
        return Category(term.feature, kept=kept).learned(self._rows)

    def axis(self, term: Term, knots: int, levels: int) -> Term:
        """A feature as a part of a product. A number with few values keeps them all."""
        if not isinstance(term, Smooth):
            return self.pooled(term, levels)
        values = _trimmed(self._ordered[term.feature], PRODUCT_TAIL)
        if np.count_nonzero(np.diff(values)) < levels:
            knots = levels
        return _settled(term.feature, place_knots(values, knots))

    def product(self, parts: Sequence[Term]) -> Term:
        """Of two or three features, as fine as the rows can support at a first try."""
        if len(parts) == 2:
            affordable = (self._problem.affordable_columns / PAIRS_AFFORDED) ** 0.5
            knots = max(round(min(len(self._rows) ** 0.25, affordable)), 4)
            return reduce(Product, [self.axis(part, knots, 2 * knots + 4) for part in parts])
        for count in (12, 8, 6, 4):
            triple = reduce(Product, [self.axis(part, count, count) for part in parts])
            if triple.size <= self._problem.affordable_columns / TRIPLES_AFFORDED:
                break
        return triple

    def coarser(self, product: Term, columns: float) -> Term:
        """With knots taken from its longest axes until it has about so many columns."""
        counts = [part.size for part in product.parts]
        curves = [i for i, part in enumerate(product.parts) if isinstance(part, Smooth)]
        while curves and np.prod(counts) > columns:
            longest = max(curves, key=counts.__getitem__)
            if counts[longest] <= FEWEST_PRODUCT_KNOTS:
                break
            counts[longest] -= 1
        parts = list(product.parts)
        for i in curves:
            if counts[i] < parts[i].size:
                parts[i] = self.axis(parts[i], counts[i], 0)
        return reduce(Product, parts)

    def finer(self, term: Term) -> Term:
        """With more knots, if it has any and the values allow."""
        if any(np.ptp(self._ordered[p.feature]) == 0 for p in term.parts if isinstance(p, Smooth)):
            return term  # a user may name a curve of a constant
        if isinstance(term, Smooth):
            most = min(len(self._rows) // 2, max(len(self._rows) // 16, 64), MAX_CURVE_KNOTS)
            return self.curve(term.feature, min(max(2 * term.size - 4, 6), most))
        if not isinstance(term, Product):
            return term
        parts = []
        for part in term.parts:
            if isinstance(part, Smooth):
                count = min(part.size * 3 // 2, MAX_PRODUCT_KNOTS)
                parts.append(max(part, self.axis(part, count, 0), key=lambda each: each.size))
            else:
                parts.append(part)
        return reduce(Product, parts)


def _trimmed(ordered: Array, share: float) -> Array:
    """Without that share at each end, unless a single value would be left."""
    tail = int(share * len(ordered))
    if ordered[tail] == ordered[-1 - tail]:
        return ordered
    return ordered[tail : len(ordered) - tail]


def _settled(feature: str, knots: Array) -> Smooth:
    return Smooth(feature, knots, settled=(float(knots[0]), float(knots[-1])))
