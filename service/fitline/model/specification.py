"""The terms that a training's options ask for, within the limit on terms."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ..errors import FitlineError
from ..limits import Limits
from ..options import Fitting
from ..tables import Dataset
from ..terms.category import Category
from ..terms.factor import level_order
from ..terms.gap import Gap
from ..terms.monomials import count_monomials
from ..terms.polynomial import Polynomial
from ..terms.protocol import Term
from ..terms.term_list import TermList
from .estimator import spec_of
from .variables import Variables

MAX_FOLDS = 100
# Each fold keeps terms^2 numbers; this many folds fit in memory at the limit on terms.
FOLDS_AT_TERM_LIMIT = 10


def plain_terms(variables: Variables, options: Fitting) -> TermList:
    """Each feature as it is."""
    polynomial = Polynomial(tuple(variables.numeric), 1, options.interactions)
    return TermList(variables.names, polynomial, tuple(map(Category, variables.categories)))


def with_gaps(terms: TermList, dataset: Dataset, options: Fitting) -> TermList:
    """Add a was-missing term for each numeric feature that has gaps to fill."""
    if options.missing != "impute":
        return terms
    known = {term.feature for term in terms.others if isinstance(term, Gap)}
    features = [name for name in terms.polynomial.features if dataset.gaps[name]]
    gaps = [Gap(name) for name in features if name not in known]
    return replace(terms, others=(*gaps, *terms.others))


def with_pools(
    terms: TermList, counts: Mapping[str, Counter[str]], limit: int, seen: Sequence[Term] = ()
) -> TermList:
    """Keep each category's commonest levels, up to `limit`. A category that has a pool stays as it
    is, and levels that the terms `seen` have learned keep their columns."""
    learned = {term.feature: term.real_levels for term in seen if isinstance(term, Category)}
    others = []
    for term in terms.others:
        if isinstance(term, Category) and term.kept is None:
            own, earlier = counts[term.feature], learned.get(term.feature, ())
            ranked = sorted(own.keys() - earlier, key=lambda n: (-own[n], level_order(n)))
            if len(earlier) + len(ranked) > limit:
                term = replace(term, kept=(*earlier, *ranked[: max(limit - len(earlier), 0)]))
        others.append(term)
    return replace(terms, others=tuple(others))


class Budget:
    """Counts a model's coefficients before any row is summarised."""

    def __init__(self, terms: TermList, dataset: Dataset, options: Fitting, limits: Limits) -> None:
        self._polynomial, self._options, self._limits = terms.polynomial, options, limits
        self._rows = dataset.rows
        levels = {column.name: len(column.levels) for column in dataset.columns}
        dropped = not spec_of(options, 1).one_hot
        self._columns = dict[str, int]()
        for term in terms.others:
            count = term.size
            if isinstance(term, Category):
                count = levels[term.feature]
                if options.max_levels:
                    count = min(count, options.max_levels + 1)
                count += options.missing == "impute" and dataset.gaps[term.feature] > 0
            self._columns[term.name] = count - (dropped and term.sums_to_one)

    def count(self, degree: int) -> int:
        raised = len(self._polynomial.features) - len(self._polynomial.replaced)
        monomials = count_monomials(raised, degree, self._polynomial.interactions)
        return monomials - 1 + sum(self._columns.values())

    def highest_degree(self, top: int) -> int:
        """Up to `top`, as far as the limit allows."""
        degree = 1
        while (
            degree < top and self.count(degree) < self.count(degree + 1) <= self._limits.max_terms
        ):
            degree += 1
        return degree

    def check(self, degree: int) -> None:
        count, limit = self.count(degree), self._limits.max_terms
        if count > limit:
            way_out = "Lower the degree, set interactions=false, or use fewer features."
            widest = max(self._columns, key=self._columns.__getitem__, default=None)
            if widest is not None and self._columns[widest] > count / 4:
                way_out = (
                    f"'{widest}' alone makes {self._columns[widest]}: set max_levels, or ignore it."
                )
            detail = (
                f"The model would have {count} terms ({count + 1} with the intercept), and "
                f"max_terms is {limit}. {way_out}"
            )
            raise FitlineError("too_many_terms", detail)
        most_folds = min(MAX_FOLDS, FOLDS_AT_TERM_LIMIT * limit**2 // max(count, 1) ** 2)
        if min(self._options.folds, self._rows) > most_folds:
            detail = f"A model of this size can have at most {most_folds} folds. Ask for fewer."
            raise FitlineError("invalid_option", detail, option="folds")
