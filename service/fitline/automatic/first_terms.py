"""The terms of single features that the search starts from, within the limit on terms."""

import numpy as np

from ..arrays import Array
from ..terms.category import Category
from ..terms.gap import Gap
from ..terms.log import Log
from ..terms.protocol import Term
from ..terms.rows import Rows
from ..terms.smooth import Smooth
from .candidates import Candidates
from .problem import SPARE, Problem
from .screening import detail_evidence

MOST_KNOTS, FEWEST_KNOTS, ROWS_PER_KNOT = 16, 4, 6
CURVES_SHARE = 0.55  # of the affordable columns; the rest is for products and for more knots
MOST_LEVELS = 1200  # of all categories together
COLUMNS_PER_ROW = 10
IDLE_LEVELS = 30


def straight_terms(
    rows: Rows, weight: Array, candidates: Candidates, problem: Problem
) -> list[Term]:
    """A line or a factor for each feature. If they do not all fit, rare levels are pooled, and then
    the features that say least about the target on their own are left out."""
    logged = {term.feature for term in problem.named if isinstance(term, Log)}
    taken = {term.key for term in problem.named} | {Smooth(name).key for name in logged}
    terms = [term for term in candidates.features() if term.key not in taken]
    room = problem.most_columns - sum(map(candidates.width, problem.named))
    others = sum(term.size for term in terms if not isinstance(term, Category))
    widths = [candidates.width(term) for term in terms if isinstance(term, Category)]
    levels = _common_cap(widths, min(max(room - others, room // 2), MOST_LEVELS))
    terms = [candidates.pooled(term, levels) for term in terms]
    room = min(room, max(COLUMNS_PER_ROW * len(rows), MOST_LEVELS // 2))
    if sum(map(candidates.width, terms)) <= room:
        return terms

    deviations = rows.target - np.average(rows.target, weights=weight)

    def promise(term: Term) -> float:
        if isinstance(term, Smooth):
            term = candidates.curve(term.feature, 3)
        return detail_evidence(term, rows, deviations, weight) - term.size / 2

    room -= int(SPARE * room)  # for the curves and products of those that stand out
    kept = set()
    for term in sorted(terms, key=promise, reverse=True):
        if candidates.width(term) <= room:
            room -= candidates.width(term)
            kept.add(term.key)
    return [term for term in terms if term.key in kept]


def curved_terms(
    straight: list[Term], rows: int, candidates: Candidates, problem: Problem
) -> list[Term]:
    """With a curve in place of each line, if there is room."""
    room = problem.most_columns - sum(map(candidates.width, [*problem.named, *straight]))
    columns = int(min(CURVES_SHARE * problem.affordable_columns, room))
    knots = min(columns // max(len(straight), 1), MOST_KNOTS)
    if knots < FEWEST_KNOTS:
        return straight
    knots = min(knots, max(rows // ROWS_PER_KNOT, FEWEST_KNOTS))
    return [candidates.curve(t.feature, knots) if isinstance(t, Smooth) else t for t in straight]


def with_idle_terms(
    chosen: list[Term], rows: Rows, candidates: Candidates, problem: Problem
) -> tuple[Term, ...]:
    """Add the gaps and categories that the model has no use for, as far as there is room. Their
    coefficients are zero, but their summaries tell a later row's gap or level from a new one."""
    idle: list[Term] = [Gap(name) for name in problem.gaps]
    idle += [candidates.pooled(Category(name).learned(rows), IDLE_LEVELS) for name in rows.labels]
    terms = {term.key: term for term in (*problem.named, *chosen)}
    room = problem.most_columns - sum(map(candidates.width, terms.values()))
    for term in idle:
        if term.key not in terms and candidates.width(term) <= room:
            room -= candidates.width(term)
            terms[term.key] = term
    return tuple(terms.values())


def _common_cap(widths: list[int], total: int) -> int:
    """The greatest width to which they can all be cut so that together they fit in the total."""
    for place, width in enumerate(sorted(widths)):
        share = total // (len(widths) - place)
        if width > share:
            return share
        total -= width
    return max(widths, default=0)
