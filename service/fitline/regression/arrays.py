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

    def take(self, index: Index) -> "Rows":
        # take() would first copy the whole of an array that is laid out the other way round.
        numbers = self.numbers
        numbers = numbers.T[index].T if numbers.flags.fnc else numbers.take(index, axis=1)
        weight = None if self.weight is None else self.weight[index]
        return Rows(numbers, self.codes[:, index], self.levels, self.target[index], weight)
