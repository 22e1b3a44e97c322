"""Columns that follow from other columns."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..terms.term_list import TermList
from .least_squares import Solution

INVOLVED = 1e-7  # a smaller share of a dependency is rounding


@dataclass(frozen=True)
class Alias:
    """`column` is a combination of the columns `on`: each row, times `dependency`, gave zero.
    The dummy variable `trap` holds for every possible row, and not just for those."""

    column: int
    on: list[int]
    dependency: Array
    trap: bool


def find_aliases(solution: Solution, penalised: bool) -> list[Alias]:
    """From plain least squares, whatever the model's own method."""
    if not len(solution.aliased):
        return []
    design, terms = solution.design, solution.design.summary.terms
    dependencies = design.express(solution.dependencies, terms.polynomial.family)
    dependencies /= np.maximum(abs(dependencies).sum(axis=0), np.finfo(float).tiny)
    # Past as many columns as rows, all are aliased; dealing with that is what a penalty is for.
    saturated = penalised and len(solution.kept) == design.summary.rows
    aliases = []
    for i, place in enumerate(solution.aliased):
        if saturated and place > solution.kept[-1]:
            break
        column, weights = int(design.columns[place]), abs(solution.dependencies[:, i])
        involved = design.columns[weights > INVOLVED * weights.max()]
        if design.family.chebyshev:  # each of which holds lower powers too
            involved = np.union1d(involved, terms.polynomial.monomials.divisors(involved))
        others, dependency = involved[involved != column].tolist(), dependencies[:, i]
        aliases.append(Alias(column, others, dependency, _is_trap(terms, dependency)))
    return aliases


def _is_trap(terms: TermList, dependency: Array) -> bool:
    """Whether it says only that some terms' columns add up to 1."""
    if not any(term.sums_to_one for term in terms.others):
        return False
    beyond = abs(dependency[1 : terms.polynomial.size]).max(initial=0)
    for term, columns in terms:
        own = dependency[columns]
        beyond = max(beyond, np.ptp(own) if term.sums_to_one else abs(own).max())
    return bool(beyond < INVOLVED * abs(dependency).max())
