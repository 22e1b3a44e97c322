"""The terms that a training's options ask for, within the limit on terms."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import prod

from ..errors import FitlineError
from ..limits import Limits
from ..options import Fitting
from ..tables import Column, Dataset, fold, quote
from ..terms.calendar import LEVELS, Calendar
from ..terms.category import Category
from ..terms.factor import level_order
from ..terms.gap import Gap
from ..terms.linear import Linear
from ..terms.monomials import count_monomials
from ..terms.polynomial import Polynomial
from ..terms.product import Product
from ..terms.protocol import Term
from ..terms.syntax import FUNCTIONS, Part, bad_term, parse_term
from ..terms.term_list import TermList
from .estimator import spec_of
from .loading import MAX_FOLDS
from .variables import Variables

# Each fold keeps terms^2 numbers; this many folds fit in memory at the limit on terms.
FOLDS_AT_TERM_LIMIT = 10


def named_terms(options: Fitting, dataset: Dataset, variables: Variables) -> list[Term]:
    """Those of the option `terms`. A product brings each of its parts as a term of its own too."""
    columns = {column.name: column for column in variables.features}
    terms: dict[str, Term] = {}
    for text in options.terms:
        parts = []
        for part in parse_term(text):
            name = dataset.column_name(part.column)
            if name not in columns:
                raise bad_term(text, f"needs {quote(name)}, which is empty or is not a feature")
            parts.append(_term_of(text, part, columns[name]))
        parts.sort(key=lambda term: (variables.names.index(term.features[0]), term.name))
        if len({term.key for term in parts}) < len(parts):
            raise bad_term(text, "multiplies a part by itself, which is what degree=2 is for")
        brought = [term for term in parts if type(term) not in (Linear, Category)]
        if len(parts) == 2:
            brought.append(Product(*parts))
        terms |= {term.key: term for term in brought}
    return list(terms.values())


def _term_of(text: str, part: Part, column: Column) -> Term:
    if part.function is None:
        return Category(column.name) if column.kind == "category" else Linear(column.name)
    function = FUNCTIONS[part.function]
    if column.kind not in function.kinds:
        needs = " or a ".join(function.kinds)
        raise bad_term(text, f"needs a {needs}, and {quote(column.name)} is a {column.kind}")
    return function.make(column.name)


def all_terms(variables: Variables, options: Fitting, named: Sequence[Term]) -> TermList:
    """Each feature as it is, and the `named` terms. A date that is read only for its calendar has
    no trend."""
    replaced = {term.features[0] for term in named if term.replaces_feature}
    trends = {fold(name) for name in options.features}
    for term in named:
        trends |= {fold(part.features[0]) for part in term.parts if type(part) is Linear}
    for term in named:
        if isinstance(term, Calendar) and fold(term.feature) not in trends:
            replaced.add(term.feature)
    polynomial = Polynomial(
        tuple(variables.numeric), 1, options.interactions, tuple(sorted(replaced))
    )
    return TermList(variables.names, polynomial, (*map(Category, variables.categories), *named))


def features_with_gaps(variables: Variables, dataset: Dataset) -> list[str]:
    """The numeric features that have gaps to fill."""
    if variables.missing != "impute":
        return []
    return [name for name in variables.numeric if dataset.gaps[name]]


def with_gaps(terms: TermList, features: Sequence[str]) -> TermList:
    """With a was-missing term for each of these features."""
    known = {term.feature for term in terms.others if isinstance(term, Gap)}
    gaps = [Gap(name) for name in features if name not in known]
    return replace(terms, others=(*gaps, *terms.others))


def with_pools(
    terms: TermList, counts: Mapping[str, Counter[str]], limit: int, seen: Sequence[Term] = ()
) -> TermList:
    """Keep each category's commonest levels, up to `limit`. A category that has a pool stays as it
    is, and levels that the terms `seen` have learned keep their columns."""
    learned = {term.feature: term.real_levels for term in seen if isinstance(term, Category)}

    def pooled(term: Term) -> Term:
        if isinstance(term, Product):
            return Product(pooled(term.first), pooled(term.second))
        if not isinstance(term, Category) or term.kept is not None:
            return term
        rows, earlier = counts[term.feature], learned.get(term.feature, ())
        new = sorted(rows.keys() - earlier, key=lambda name: (-rows[name], level_order(name)))
        if len(earlier) + len(new) <= limit:
            return term
        return replace(term, kept=(*earlier, *new[: max(limit - len(earlier), 0)]))

    return terms.mapped(pooled)


def most_terms(options: Fitting, rows: int, limits: Limits) -> int:
    """The limit on terms, or less if there are many folds to keep."""
    folds = max(min(options.folds, rows, MAX_FOLDS), FOLDS_AT_TERM_LIMIT)
    return int(limits.max_terms * (FOLDS_AT_TERM_LIMIT / folds) ** 0.5)


class Budget:
    """Counts a model's coefficients before any row is summarised."""

    def __init__(self, terms: TermList, dataset: Dataset, options: Fitting, limits: Limits) -> None:
        self._polynomial, self._options, self._limits = terms.polynomial, options, limits
        self._dataset = dataset
        self._levels = {column.name: len(column.levels) for column in dataset.columns}
        self._drops_first = not spec_of(options, 1).one_hot
        self._columns = {term.name: prod(map(self._width, term.parts)) for term in terms.others}

    def _width(self, term: Term) -> int:
        width = term.size
        if isinstance(term, Calendar):
            width = len(LEVELS[term.part])
        elif isinstance(term, Category):
            width = self._levels[term.feature]
            if term.kept is not None:
                width = len(term.kept) + 1
            elif self._options.max_levels:
                width = min(width, self._options.max_levels + 1)
            width += self._options.missing == "impute" and self._dataset.gaps[term.feature] > 0
        return max(width - (self._drops_first and term.sums_to_one), 0)

    def count(self, degree: int) -> int:
        raised = len(self._polynomial.features) - len(self._polynomial.replaced)
        monomials = count_monomials(raised, degree, self._polynomial.interactions)
        return monomials - 1 + sum(self._columns.values())

    def highest_degree(self, top: int) -> int:
        """Up to `top`, as far as the limit allows."""
        degree, limit = 1, self._limits.max_terms
        while degree < top and self.count(degree) < self.count(degree + 1) <= limit:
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
        if min(self._options.folds, self._dataset.rows) > most_folds:
            detail = f"A model of this size can have at most {most_folds} folds. Ask for fewer."
            raise FitlineError("invalid_option", detail, option="folds")
