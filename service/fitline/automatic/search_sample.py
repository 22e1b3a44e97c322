"""The rows that the search works on: a bounded number, with no wild ones, in order of fold."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..arrays import Index, Mask
from ..terms.rows import Rows
from .problem import Problem
from .wild_values import Bounds, find_bounds

MOST_ROWS = 20_000
FOLDS = 5
MOST_WILD = 0.2  # of the rows; past that, as in a wide table with long tails, odd cells are usual
MANY_COPIES = 1.4  # rows for each distinct one
FEWEST_DISTINCT = 20


class SearchSample(NamedTuple):
    """Each of the `rows` stands for so many `copies`. The `suspect` features had a wild value."""

    rows: Rows
    folds: list[slice]
    copies: float
    bounds: Bounds
    suspect: list[str]


def search_sample(rows: Rows, folds: Index, problem: Problem) -> SearchSample:
    bounds, wild = _wild_cells(rows, problem)
    suspect = [name for name in rows.numeric if name in wild and wild[name].any()]
    places = np.flatnonzero(~np.any([np.zeros(len(rows), bool), *wild.values()], axis=0))
    if len(places) > MOST_ROWS:
        places = places[np.arange(MOST_ROWS) * len(places) // MOST_ROWS]
    originals = places[_originals(rows[places])]
    order, stretches = _by_fold(folds[originals])
    copies = len(places) / len(originals)
    return SearchSample(rows[originals[order]], stretches, copies, bounds, suspect)


def _originals(rows: Rows) -> Index:
    """The first of each set of equal rows if the table is largely copies, or else all rows. Copies
    would pass noise off as an exact fit. Rows that are equal by chance are told from copies by
    others that have the same features and a different target."""
    rng = np.random.default_rng(0)
    features = np.zeros(len(rows))
    for values in (*rows.numbers, *(labels.codes for labels in rows.labels.values())):
        features += rng.normal() * (values - values[0]) / (np.ptp(values) or 1)
    scaled_target = (rows.target - rows.target[0]) / (np.ptp(rows.target) or 1)
    _, firsts = np.unique(features + scaled_target, return_index=True)
    are_copies = len(firsts) <= 1.1 * len(np.unique(features))
    if are_copies and FEWEST_DISTINCT <= len(firsts) <= len(rows) / MANY_COPIES:
        return np.sort(firsts)
    return np.arange(len(rows))


def _wild_cells(rows: Rows, problem: Problem) -> tuple[Bounds, dict[str, Mask]]:
    """The bounds, and where each column is outside its own."""
    columns = {name: rows.number(name) for name in rows.numeric} | {problem.target: rows.target}
    bounds = find_bounds(columns, problem.target, problem.rows / len(rows))
    wild = {name: (columns[name] < low) | (columns[name] > high) for name, low, high in bounds}
    if np.mean(np.any(list(wild.values()), axis=0)) > MOST_WILD:
        return (), {}
    return bounds, wild


def _by_fold(folds: Index) -> tuple[Index, list[slice]]:
    """An order of the rows in which each of at most FOLDS folds is a stretch, and the stretches."""
    names, folds = np.unique(folds, return_inverse=True)
    if len(names) > 1:
        folds = folds * FOLDS // len(names)
    else:
        folds = np.arange(len(folds)) % FOLDS
    edges = np.unique(np.cumsum([0, *np.bincount(folds)])).tolist()
    return np.argsort(folds, kind="stable"), [slice(*ends) for ends in pairwise(edges)]
