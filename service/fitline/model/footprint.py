"""What a model remembers of the rows that it has read, to compare later rows with."""

from dataclasses import dataclass
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from ..arrays import Array
from ..regression.split import scramble
from .sample import Sample

Hashes = NDArray[np.uint64]

KEPT_ROWS = 128  # enough to see that a tenth of a table was sent before
KEPT_TABLES = 128


@dataclass(frozen=True)
class Footprint:
    """The `low` and `high` of each numeric feature and then the target; a hash of each of the
    latest `tables`; and the least hashes of all the `rows`, which are a random sample of them.
    Hashes are kept as floats of 53 bits."""

    low: Array
    high: Array
    tables: Array
    rows: Array

    @classmethod
    def of(cls, low: Array, high: Array, hashes: Hashes) -> "Footprint":
        if len(hashes) > 8 * KEPT_ROWS:  # with room for repeats
            least = np.partition(hashes, 8 * KEPT_ROWS)[: 8 * KEPT_ROWS]
        else:
            least = hashes
        table = as_floats(hashes.sum(keepdims=True))
        return cls(low, high, table, np.unique(as_floats(least))[:KEPT_ROWS])

    def followed_by(self, later: "Footprint") -> "Footprint":
        return Footprint(
            np.fmin(self.low, later.low),
            np.fmax(self.high, later.high),
            np.append(self.tables, later.tables)[-KEPT_TABLES:],
            np.union1d(self.rows, later.rows)[:KEPT_ROWS],
        )


def as_floats(hashes: Hashes) -> Array:
    return (hashes >> np.uint64(11)).astype(float)


def hash_inputs(sample: Sample) -> Hashes:
    """Of each row's features, time and group; the same in any process, and for any row order."""
    rows = sample.rows
    factors = scramble(np.arange(1, len(rows.numbers) + 1, dtype=np.uint64)) | np.uint64(1)
    hashes: Hashes = np.einsum("i,ij->j", factors, _bits(rows.numbers))
    for labels in rows.labels.values():
        levels = [crc32(name.encode(errors="surrogatepass")) for name in labels.names]
        hashes = hashes * factors.dtype.type(2**32 + 15)
        hashes += np.array([*levels, 1], np.uint64)[labels.codes]
    if sample.time is not None:
        hashes = scramble(hashes) + _bits(sample.time)
    if sample.group is not None:
        hashes = scramble(hashes) + sample.group
    return scramble(hashes)


def hash_rows(inputs: Hashes, target: Array) -> Hashes:
    return scramble(inputs + _bits(target))


def _bits(values: Array) -> Hashes:
    """With the bytes reversed: a round number's low bits are all 0, and a product would lose the
    high ones."""
    return values.view(np.uint64).byteswap()
