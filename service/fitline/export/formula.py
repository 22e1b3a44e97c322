"""A model as plain arithmetic, which each format then spells in its own way."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..regression.arrays import Array
from ..regression.basis import GAP_LEVEL, POOLED_LEVEL
from ..regression.polynomials import Monomials
from ..regression.predictor import Predictor
from ..tables import Column, Levels, parse_number, sentinels

_BITS = {"true": "1", "false": "0"}
_PLACES = 3  # what DuckDB writes for a plain DECIMAL


@dataclass(frozen=True)
class Number:
    """It enters as t = (x - center) / scale. If it had gaps in training, a gap becomes `fill` and
    sets the slot `gap`; otherwise a gap is inferred."""

    column: Column
    center: float
    scale: float
    fill: float
    slot: int
    gap: int | None

    @property
    def sentinels(self) -> list[float]:
        return [] if self.column.kind == "date" else sentinels(self.column)


@dataclass(frozen=True)
class Category:
    """The slot that each level sets."""

    column: Column
    levels: dict[str, int]
    gap: int
    unseen: int

    @cached_property
    def spellings(self) -> dict[str, int]:
        """The slots of the usual ways to write each level, and a gap, as text."""
        # SQLite keeps a truth value as 1 or 0.
        slots = {bit: self.levels[word] for word, bit in _BITS.items() if word in self.levels}
        for known in self.levels, dict.fromkeys(["", *self.column.missing_values], self.gap):
            reader = Levels(known)
            for level, slot in known.items():
                slots |= dict.fromkeys([level, *_variants(level, reader)], slot)
        return slots


def _variants(level: str, reader: Levels) -> list[str]:
    cases = [level, level.lower(), level.upper(), level.title(), level.capitalize()]
    texts = [*cases, *(unicodedata.normalize("NFD", text) for text in cases), f"{level}.0"]
    texts = [text for text in texts if reader.name(text) == level]
    value = number.point if (number := parse_number(level)) else None
    if value is not None and reader.name(value) == level:
        numerals = [str(value), *(f"{value:.{places}f}" for places in range(_PLACES + 1))]
        texts += [text for text in numerals if float(text) == value]
    return texts


@dataclass(frozen=True)
class Formula:
    """A row fills *slots*: 1, each number's t, then 0 or 1 for each gap and level. It predicts
    slots @ `linear`, plus `weights` times its `monomials` in Chebyshev polynomials of t.
    An inferred gap takes the t that makes |slots @ `distance`| least."""

    numbers: list[Number]
    categories: list[Category]
    monomials: Monomials
    weights: Array  # 0 up to the first degree, which `linear` holds
    linear: Array
    distance: Array

    @classmethod
    def of(cls, features: Sequence[Column], predictor: Predictor) -> "Formula":
        basis, first = predictor.basis, 1 + len(predictor.fills)
        shift, family = first - basis.powers, basis.family
        gaps = {j: slot for slot, j in enumerate(basis.gaps, first)}
        scales = zip(basis.numeric, family.center, family.scale, predictor.fills, strict=True)
        numbers = [
            Number(features[f], float(center), float(scale), float(fill), 1 + j, gaps.get(j))
            for j, (f, center, scale, fill) in enumerate(scales)
        ]
        categories = []
        for c, f in enumerate(basis.categories):
            slots = {s: i + shift for i, s in enumerate(basis.levels[c], basis.groups[c].start)}
            if pool := slots.pop(POOLED_LEVEL, None):
                slots |= dict.fromkeys(predictor.pooled[c], pool)
            unseen = basis.size + shift + c
            gap = slots.pop(GAP_LEVEL, unseen)
            categories.append(Category(features[f], slots, gap, unseen))

        def with_unseen(matrix: Array) -> Array:
            means = [predictor.means[g] @ matrix[shift + np.r_[g]] for g in basis.groups]
            return np.array([*matrix, *means])

        weights, indicators = np.split(predictor.beta.copy(), [basis.powers])
        linear = with_unseen(np.r_[np.r_[weights, np.zeros(first)][:first], indicators])
        weights[:first] = 0
        # Only the directions in which an inferred gap can move the row matter.
        inferred = [n.slot for n in numbers if n.gap is None and basis.shape.degree]
        distance = np.empty((len(linear), 0))
        if inferred:
            directions = np.linalg.qr(predictor.precision[inferred].T).Q
            distance = with_unseen(predictor.precision @ directions)
        return cls(numbers, categories, basis.monomials, weights, linear, distance)

    @cached_property
    def inferred(self) -> list[Number]:
        """The numbers whose gaps are inferred. At degree 0 no value matters, so none is."""
        return [n for n in self.numbers if n.gap is None and self.monomials.degree]

    def estimates(self, absent: Sequence[int]) -> Array:
        """(slots, absent): each of the `absent` slots as a combination of the others."""
        mixes: Array = -self.distance @ np.linalg.pinv(self.distance[list(absent)])
        mixes[list(absent)] = 0
        return mixes
