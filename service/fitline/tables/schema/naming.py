"""Which of a table's columns a name, or a model's feature, means."""

from collections import defaultdict
from collections.abc import Sequence
from difflib import get_close_matches

from ...errors import FitlineError, Note
from ..formats.source import Source, positional_names
from ..reading import Conventions
from ..values.columns import Column
from ..values.notation import fold, quote

_LISTED = 30  # column names in one message


class Finder:
    """Finds a column by its exact name, or else whatever its case and spaces."""

    def __init__(self, names: Sequence[str], guessed: bool = False) -> None:
        """`guessed` says that the names come from a row which was taken to be a header."""
        self.names, self.guessed = names, guessed
        self.folded = defaultdict(list)
        for name in self.names:
            self.folded[fold(name)].append(name)

    def matches(self, name: str) -> list[str]:
        similar = self.folded.get(fold(name), [])
        return [name.strip()] if name.strip() in similar else similar

    def __call__(self, name: str, code: str = "unknown_column") -> str:
        if len(matches := self.matches(name)) == 1:
            return matches[0]
        near = matches or get_close_matches(name[:100], [each[:100] for each in self.names], 1)
        hint = f" Did you mean {' or '.join(map(quote, near[:3]))}?" if near else ""
        detail = (
            f"The table has no column {quote(name)}.{hint} Its columns are {_listed(self.names)}."
        )
        if code == "unknown_column" and "," in name:
            detail += " To name several, repeat the option."
        elif code == "unknown_column" and name == "y":
            detail += " Set target to the column to predict; by default it is 'y'."
        if self.guessed and not near:
            detail += " If its first row is data, set header=false."
        raise FitlineError(code, detail, column=name)


def finder_of(source: Source) -> Finder:
    return Finder(source.names, guessed=source.report.get("header_line") is not None)


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _LISTED} more" if len(names) > _LISTED else ""
    return ", ".join(map(quote, names[:_LISTED])) + more


def has_training_positions(source: Source, conventions: Conventions, needed: int) -> bool:
    """Whether a table with no names is laid out as the training table was, rather than as the
    model's features in order. A matrix that could be either is the latter."""
    names = source.names[: len(source.names) - source.y_apart]
    trained = list(conventions.names)
    if not conventions.positional:
        return False
    if source.naming == "headerless":
        return names == trained and len(names) > 2
    return names == [name for name in trained if name != "y"] and len(source.names) > needed


def by_position(source: Source, features: Sequence[Column], target: Column | None) -> list[str]:
    """The names of the columns that hold the features, in order, and then any target."""
    names, needed = source.names, [column.name for column in features]
    if source.y_apart:
        names = names[:-1]
    elif target:
        needed.append(target.name)
    elif source.naming == "headerless" and _as_in_training(features, len(names)):
        message = "The file has no header and one column too many; the last is taken as the target."
        source.notes.append(Note(code="column_ignored", message=message, column=names[-1]))
        names = names[:-1]
    if len(names) != len(needed) and needed:
        detail = (
            f"Each row needs {len(needed)} values ({_listed(needed)}) but has {len(names)}. "
            "Give them in that order, as a list of rows, or name the columns."
        )
        if len(names) < len(needed):
            raise FitlineError("missing_column", detail, column=needed[len(names)])
        raise FitlineError("invalid_table", detail)
    return names[: len(needed)] + (["y"] if target and source.y_apart else [])


def _as_in_training(features: Sequence[Column], width: int) -> bool:
    """Only a model trained with no header tells which column is the extra one; and under a
    decimal comma, 1,5 is no pair."""
    positional = [column.name for column in features] == positional_names(width - 1)
    return positional and [column.decimal for column in features] != [","]


def check_distinct(names: Sequence[str]) -> None:
    if len(set(names)) < len(names):
        name = next(name for name in names if names.count(name) > 1)
        detail = f"Column {quote(name)} can be only one of target, weight and feature or category."
        raise FitlineError("invalid_table", detail, column=name)
