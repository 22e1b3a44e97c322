"""Which column orders a training table's rows, and which one says what rows belong together."""

import re
from collections.abc import Mapping

from .evidence import ENOUGH_VALUES, Evidence, Sort
from .identifiers import names_entity

AUTO, NONE = "auto", "none"
_ALL_ROWS: list[Sort] = ["gap", "number", "date", "word", "nested"]
_FEW_GAPS = 0.05  # of the rows
_NEARLY_DISTINCT = 0.9  # distinct values for each row; above this, groups would be single rows
_BIRTH = re.compile(r"birth|geburt|naissance|nacimiento|(?<![a-z])(d\W?o\W?b|born|bday)(?![a-z])")


def time_candidates(seen: Mapping[str, Evidence]) -> list[str]:
    """The date columns that could say when each row happened."""
    names = []
    for name, evidence in seen.items():
        if evidence.type() != "date" or len(evidence.values) < ENOUGH_VALUES:
            continue
        rows = sum(evidence.rows[sort] for sort in _ALL_ROWS)
        words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()
        if evidence.rows["date"] >= (1 - _FEW_GAPS) * rows and not _BIRTH.search(words):
            names.append(name)
    return names


def is_entity(name: str, seen: Evidence) -> bool:
    """Whether a column identifies things such as customers, by text or by whole numbers."""
    if not names_entity(name) or seen.rows["fraction"]:
        return False
    return seen.type() in ("number", "category", "text")


def best_group(entities: Mapping[str, Evidence]) -> str | None:
    """Of the identifiers that repeat and have enough groups, the one with the largest groups:
    a customer's orders stay together if the customer does."""
    shares = {
        name: seen.distinct_share
        for name, seen in entities.items()
        if len(seen.values) >= ENOUGH_VALUES and seen.distinct_share <= _NEARLY_DISTINCT
    }
    return min(shares, key=shares.__getitem__, default=None)
