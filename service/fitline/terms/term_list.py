"""A model's terms, and where each one's columns lie."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import prod

import numpy as np

from ..arrays import Array, Index
from .category import Category
from .formula import with_averages
from .gap import Gap
from .polynomial import Polynomial
from .protocol import Term
from .rows import Rows


@dataclass(frozen=True)
class TermList:
    """The polynomial's columns come first, and then those of each of the `others`. `features`
    lists the numbers and categories together, in the table's order."""

    features: tuple[str, ...]
    polynomial: Polynomial
    others: tuple[Term, ...] = ()

    def __iter__(self) -> Iterator[tuple[Term, slice]]:
        """Each term but the polynomial, with its columns."""
        return zip(self.others, self._slices, strict=True)

    @cached_property
    def _slices(self) -> list[slice]:
        slices, start = [], self.polynomial.size
        for term in self.others:
            slices.append(slice(start, start + term.size))
            start += term.size
        return slices

    @cached_property
    def size(self) -> int:
        return self.polynomial.size + sum(term.size for term in self.others)

    def mapped(self, change: Callable[[Term], Term]) -> "TermList":
        return replace(self, others=tuple(map(change, self.others)))

    def learned(self, rows: Rows) -> "TermList":
        others = [term.learned(rows) for term in self.others]
        return TermList(self.features, self.polynomial.learned(rows), tuple(filter(None, others)))

    def merged(self, others: Sequence["TermList"]) -> "TermList":
        by_key = defaultdict(list)
        for terms in (self, *others):
            for term in terms.others:
                by_key[term.key].append(term)
        return TermList(
            self.features,
            self.polynomial.merged([terms.polynomial for terms in others]),
            tuple(first.merged(rest) for first, *rest in by_key.values()),
        )

    def written_in(self, other: "TermList") -> Iterator[tuple[slice, slice, Array | None]]:
        """For each term: our columns, the other's, and ours as combinations of those (None if they
        are the same). A term that the other lacks is zero on its rows, and is not listed."""
        powers = slice(self.polynomial.size)
        yield powers, powers, self.polynomial.written_in(other.polynomial)
        theirs = {term.key: (term, columns) for term, columns in other}
        for term, columns in self:
            if term.key in theirs:
                their_term, their_columns = theirs[term.key]
                yield columns, their_columns, term.written_in(their_term)

    def at_degree(self, degree: int) -> "TermList":
        if degree == self.polynomial.degree:
            return self
        return replace(self, polynomial=replace(self.polynomial, degree=degree))

    def linear(self) -> "TermList":
        """The features as they are: numbers at the first degree, their gaps, and categories."""
        plain = tuple(term for term in self.others if isinstance(term, Gap | Category))
        return TermList(self.features, self.at_degree(1).polynomial, plain)

    def with_averages(self, matrix: Array) -> Array:
        """`matrix`, which has a row for each column, with rows added for unseen levels."""
        blocks = [matrix[: self.polynomial.size]]
        for term, columns in self:
            grid = with_averages(term.formula(), matrix[columns])
            blocks.append(grid.reshape(prod(grid.shape[: len(term.parts)]), *matrix.shape[1:]))
        return np.concatenate(blocks)

    @cached_property
    def column_features(self) -> list[tuple[str, ...]]:
        """The features that each column is made of."""
        features = self.polynomial.column_features()
        for term in self.others:
            features += [term.features] * term.size
        return features

    @cached_property
    def column_names(self) -> list[str]:
        """A distinct name for each column. A feature keeps its own, whatever that looks like."""
        names = self.polynomial.column_names()
        for term in self.others:
            names += term.column_names()
        linear = self.polynomial.linear_columns
        taken = set(names[linear])
        for column in (0, *range(linear.stop, self.size)):
            while names[column] in taken:
                names[column] += "'"
            taken.add(names[column])
        return names

    @cached_property
    def raw_sizes(self) -> Array:
        """The largest that each column can be, in the data's units."""
        sizes = np.empty(self.size)
        sizes[: self.polynomial.size] = self.polynomial.raw_sizes
        for term, columns in self:
            sizes[columns] = max(map(abs, term.bounds))
        return sizes

    def fitted_columns(self, intercept: bool, one_hot: bool) -> Index:
        """The columns that a model has coefficients for, in the order in which they are listed."""
        left_out = self.polynomial.unfitted_columns
        if not intercept:
            left_out.append(0)
        if not one_hot:
            for term, columns in self:
                left_out += [columns.start + column for column in term.reference_columns]
        if not left_out:
            return self._order
        return self._order[~np.isin(self._order, left_out)]

    @cached_property
    def _order(self) -> Index:
        """The intercept, each feature's own columns, the higher powers, and then the products."""
        if not self.others:
            return np.arange(self.size)
        linear = self.polynomial.linear_columns
        own = {feature: list[int]() for feature in self.features}
        for column in range(linear.start, linear.stop):
            own[self.polynomial.features[column - 1]].append(column)
        products = list[int]()
        for term, columns in self:
            listing = own[term.features[0]] if len(term.parts) == 1 else products
            listing.extend(range(columns.start, columns.stop))
        order = [0]
        for listing in own.values():
            order += listing
        return np.array([*order, *range(linear.stop, self.polynomial.size), *products])
