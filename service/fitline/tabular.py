"""The table that a result holds, as columns."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from pydantic import BaseModel

from . import replies
from .tables import free_name

Columns = dict[str, Sequence[Any]]


def columns_of(reply: replies.Reply) -> Columns:
    match reply:
        case replies.Predictions():
            return _predictions(reply)
        case replies.Trained():
            return {
                "term": ["intercept", *reply.coefficients],
                "coefficient": [reply.intercept, *reply.coefficients.values()],
            }
        case replies.Evaluation():
            return _scores(reply)
        case replies.Statistics():
            return _records(replies.TermRow, reply.terms)
        case replies.Effects():
            return _effects(reply)
        case replies.Drift():
            return _records(replies.FeatureDrift, reply.features)
        case replies.History():
            return _records(replies.Entry, reply.versions)
        case replies.Listing():
            return _records(replies.Listed, reply.models)
        case replies.Preview():
            return dict(reply.first)
        case replies.CostSurface():
            return {
                "x": reply.x.values * len(reply.y.values),
                "y": [y for y in reply.y.values for _ in reply.x.values],
                "cost": [cost for row in reply.cost for cost in row],
            }
    # A curve is its lists side by side, and any other result is one row.
    fields = reply.model_dump(exclude={"notes"})
    lists: Columns = {name: value for name, value in fields.items() if isinstance(value, list)}
    return lists or {name: [value] for name, value in fields.items()}


def _predictions(reply: replies.Predictions) -> Columns:
    """The columns of a CSV reply."""
    columns: Columns = {"prediction": reply.predictions}
    if reply.lower is not None and reply.upper is not None:
        columns |= {"lower": reply.lower, "upper": reply.upper}
    for name, values in (reply.contributions or {}).items():
        columns[f"{name} contribution"] = values
    codes: list[list[str]] = [[] for _ in reply.predictions]
    for note in reply.notes:
        for row in note.rows or ():
            if note.code not in codes[row]:
                codes[row].append(note.code)
    columns["notes"] = [" ".join(each) for each in codes]
    kept = reply.kept or {}
    return {free_name(name, columns, kept): values for name, values in kept.items()} | columns


def _effects(reply: replies.Effects) -> Columns:
    """A row for each point of each effect."""
    names = ("name", "importance", "x", "y", "effect", "lower", "upper")
    columns: dict[str, list[Any]] = {name: [] for name in names}
    for effect in reply.effects:
        for point in points_of(effect):
            row = (" * ".join(effect.axes), effect.importance, *point)
            for name, value in zip(names, row, strict=True):
                columns[name].append(value)
    return dict(columns)


class Point(NamedTuple):
    x: float | str
    y: float | str | None
    effect: float
    lower: float | None = None
    upper: float | None = None


def points_of(effect: replies.Effect) -> Iterator[Point]:
    values: Any = effect.effect
    across: Sequence[float | str] = effect.x
    up: Sequence[float | str] | None = effect.y
    for j, x in enumerate(across):
        if up is not None:
            for i, y in enumerate(up):
                yield Point(x, y, values[i][j])
        elif effect.lower and effect.upper:
            yield Point(x, None, values[j], effect.lower[j], effect.upper[j])
        else:
            yield Point(x, None, values[j])


def _scores(scores: replies.Scores) -> Columns:
    parts = {name: getattr(scores, name) for name in ("train", "test", "cross_validation")}
    parts = {name: score for name, score in parts.items() if score}
    columns: Columns = {"part": list(parts)}
    for figure in replies.Score.model_fields:
        columns[figure] = [getattr(score, figure, None) for score in parts.values()]
    return columns


def _records(kind: type[BaseModel], records: Sequence[BaseModel]) -> Columns:
    return {name: [getattr(record, name) for record in records] for name in kind.model_fields}
