"""The summaries of the folds and the hold-out."""

from dataclasses import dataclass, replace
from functools import cached_property

from .split import HOLD_OUT
from .summary import Summary, merge

FEWEST_ROWS = 3  # that can be cross-validated
FEWEST_ROUNDS = 2  # whose errors have a standard error


@dataclass
class Round:
    """One step of cross-validation: fit to the `others`, and score the `fold`, which is `part`."""

    others: list[Summary]
    fold: Summary
    part: int

    def rest(self) -> Summary:
        """The others as one. Gram matrices are large and quick to add, so their sum is not kept."""
        merged = merge(self.others)
        if not merged.is_gram:
            self.others = [merged]
        return merged


@dataclass(frozen=True)
class Parts:
    """A summary for each part that has rows. Folds that are `ordered` follow each other in time.
    The `wild` parts have a value far from all the others."""

    summaries: dict[int, Summary]
    ordered: bool = False
    wild: tuple[int, ...] = ()

    @property
    def test(self) -> Summary | None:
        return self.summaries.get(HOLD_OUT)

    @cached_property
    def folds(self) -> list[Summary]:
        return [self.summaries[part] for part in self._fold_numbers]

    @property
    def _fold_numbers(self) -> list[int]:
        return sorted(self.summaries.keys() - {HOLD_OUT})

    @cached_property
    def train(self) -> Summary:
        return merge(self.folds)

    @cached_property
    def whole(self) -> Summary:
        return merge([self.train, self.test]) if self.test else self.train

    @cached_property
    def rounds(self) -> list[Round]:
        """Each fold is predicted from all the others or, in time, from the earlier ones alone."""
        folds = self.folds
        first = 1 if self.ordered else 0
        if self.train.rows < FEWEST_ROWS or len(folds) - first < FEWEST_ROUNDS:
            return []
        rounds = []
        for i in range(first, len(folds)):
            rest = folds[:i] if self.ordered else folds[:i] + folds[i + 1 :]
            rounds.append(Round(rest, folds[i], self._fold_numbers[i]))
        return rounds

    @property
    def judges(self) -> list[int]:
        """The rounds whose errors make a choice. A wild fold's error is that of its one far value,
        which is least for the model that ignores the features."""
        tame = [i for i, each in enumerate(self.rounds) if each.part not in self.wild]
        return tame if len(tame) >= FEWEST_ROUNDS else list(range(len(self.rounds)))

    def with_wild(self, parts: tuple[int, ...]) -> "Parts":
        if not parts:
            return self
        return replace(self, wild=tuple(sorted({*self.wild, *parts})))

    @property
    def degree(self) -> int:
        """The highest that the summaries hold."""
        return self.folds[0].terms.polynomial.degree

    def at_degree(self, degree: int) -> "Parts":
        if degree == self.degree:
            return self
        lower = {part: each.at_degree(degree) for part, each in self.summaries.items()}
        return replace(self, summaries=lower)

    def with_hold_out_in(self, fold: int) -> "Parts":
        """For when later rows take the hold-out's place."""
        summaries = dict(self.summaries)
        joined = [summaries.pop(part) for part in (fold, HOLD_OUT) if part in summaries]
        if joined:
            summaries[fold] = merge(joined)
        wild = tuple(fold if part == HOLD_OUT else part for part in self.wild)
        return replace(self, summaries=summaries, wild=wild)
