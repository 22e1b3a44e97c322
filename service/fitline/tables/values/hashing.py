"""A number for each group of rows, the same in every process, release and file format."""

import re
from hashlib import blake2b
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .cells import Cells, Coded
from .columns import Column, Hashes
from .convert import sentinels
from .levels import level_key, spell
from .notation import is_gap

_INTEGER = re.compile(r"[-+]?0*[0-9]{1,15}")
EXACT_BELOW = 1e15  # a float holds every integer of 15 digits


def holds_integers(cells: NDArray[Any]) -> bool:
    """Whether an array has only gaps and integers that no rounding can have merged."""
    if cells.dtype.kind != "f":
        return False
    return not ((abs(cells) >= EXACT_BELOW) | (cells > np.floor(cells))).any()


def group_key(value: object) -> int | str:
    """What identifies a cell's group: 7, 7.0, "7" and "007" agree. A gap is the empty text."""
    text = spell(value)
    if _INTEGER.fullmatch(text):
        return int(text)
    if is_gap(text):
        return ""
    return level_key(text)


def to_groups(cells: Cells, column: Column) -> Hashes:
    """Each row's hash, or 0 for a gap. An array must be one that `holds_integers`."""
    if not isinstance(cells, Coded):
        gaps = np.isnan(cells) | np.isin(cells, sentinels(column))
        hashes = _mix(np.where(gaps, 0, cells).astype(np.int64))
        hashes[gaps] = 0
        return hashes
    missing = {"", *map(group_key, column.missing_values)}
    hashes = np.zeros(len(cells.values) + 1, np.uint64)
    integers = {}
    for code, value in enumerate(cells.values):
        key = "" if value is ... else group_key(value)
        if key in missing:
            continue
        if isinstance(key, int):
            integers[code] = key
        else:
            digest = blake2b(key.encode(errors="replace"), digest_size=8).digest()
            hashes[code] = int.from_bytes(digest, "little") or 1
    hashes[list(integers)] = _mix(np.array(list(integers.values()), np.int64))
    return hashes[cells.codes]


def _mix(integers: NDArray[np.int64]) -> Hashes:
    """SplitMix64. It maps no two integers to one hash, and none of 15 digits to 0."""
    bits = integers.view(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> 27)) * np.uint64(0x94D049BB133111EB)
    return np.asarray(bits ^ (bits >> 31), np.uint64)
