"""Rows that are copies of other rows, as against those that are equal by chance."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...arrays import Index
from ..footprint import KEPT_ROWS, Footprint, Hashes, as_floats, hash_rows
from ..sample import Sample

SHARE = 0.1  # of the rows; fewer copies change little
FEWEST = 10  # distinct rows, and copies
ABOVE_CHANCE = 5
STRAY_SHARE = 0.05


class Repeats(NamedTuple):
    """Either rows that were `sent_before`, or the `rows` that copy an earlier one of the table."""

    sent_before: bool
    rows: Index


def find_repeats(
    inputs: Hashes, sample: Sample, rows: int, own: Footprint, before: Footprint | None
) -> Repeats | None:
    """In a sample of so many `rows`, whose features hash to `inputs`."""
    target = sample.rows.target
    hashes = hash_rows(inputs, target)
    if before:
        by_chance = hash_rows(inputs, np.random.default_rng(0).permutation(target))
        if own.tables[0] in before.tables or _overlaps(hashes, by_chance, before):
            return Repeats(True, sample.positions[:0])
    copies = _count_copies(hashes)
    distinct = len(sample) - copies
    # A copy shows only if its original was sampled too.
    if copies < max(FEWEST, SHARE * len(sample) ** 2 / rows) or distinct < FEWEST:
        return None
    _, first, counts = np.unique(hashes, return_index=True, return_counts=True)
    # Where rows are equal by chance, many more agree in their features alone, and in their target.
    in_part = min(_count_copies(inputs), _count_copies(target))
    is_telling = in_part - copies <= STRAY_SHARE * min(copies, distinct)
    if not ((is_telling and distinct >= SHARE * len(sample)) or np.gcd.reduce(counts) > 1):
        return None
    return Repeats(False, np.delete(sample.positions, first))


def _count_copies(values: NDArray[Any]) -> int:
    ordered = np.sort(values)
    return int(np.count_nonzero(ordered[1:] == ordered[:-1]))


def _overlaps(hashes: Hashes, by_chance: Hashes, before: Footprint) -> bool:
    """The footprint has every earlier hash up to its last, so only those can be looked up.
    The hashes `by_chance` are of the rows with their targets shuffled."""
    last = before.rows[-1] if len(before.rows) == KEPT_ROWS else np.inf
    ours = as_floats(hashes)
    ours = np.unique(ours[ours <= last])
    known = np.count_nonzero(np.isin(ours, before.rows))
    chance = np.count_nonzero(np.isin(before.rows, as_floats(by_chance)))
    return int(known) >= max(3, SHARE * len(ours), ABOVE_CHANCE * int(chance))
