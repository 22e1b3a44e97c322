"""The arrays that the mathematics works on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.float64]
Index: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]


class Coded(Protocol):
    """A category's values: each code indexes `names`, and -1 is a gap."""

    @property
    def codes(self) -> NDArray[np.integer]: ...
    @property
    def names(self) -> Sequence[str]: ...


@dataclass(frozen=True)
class Rows:
    """n labelled rows. `numbers` is (features, n) with NaN for a gap; `codes` is (categories, n)
    and indexes that category's `levels`."""

    numbers: Array
    codes: Index
    levels: tuple[tuple[str, ...], ...]
    target: Array
    weight: Array | None = None

    def __len__(self) -> int:
        return len(self.target)

    def __getitem__(self, at: Index | slice) -> "Rows":
        # Indexing with an array would lay the numbers out row by row.
        numbers = self.numbers[:, at] if isinstance(at, slice) else self.numbers.take(at, axis=1)
        weight = None if self.weight is None else self.weight[at]
        return Rows(numbers, self.codes[:, at], self.levels, self.target[at], weight)
