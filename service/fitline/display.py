"""Results for people to read, as text for a terminal or as HTML for a notebook."""

from collections.abc import Iterable, Iterator, Sequence
from html import escape
from typing import Any, NamedTuple

from . import replies
from .tables import free_name
from .tabular import points_of

BRIEF_TERMS = 30  # a model with more shows only these, where it is shown in passing
NOTED_ROWS = 8
_BY_TERM = ("estimate", "std_error", "t", "p", "lower", "upper", "vif")
_OVERALL = ("sigma", "r2", "adjusted_r2", "f", "f_p", "log_likelihood", "aic", "bic")


class Grid(NamedTuple):
    """A table of values. Its `header` may be empty."""

    header: Sequence[str]
    rows: Sequence[Sequence[Any]]


def as_text(reply: replies.Reply, brief: bool = False) -> str:
    """A `brief` text lists few terms, and ends with the notes."""
    paragraphs = []
    for block in _blocks(reply, brief):
        paragraphs.append(_aligned(block) if isinstance(block, Grid) else printable(block))
    return "\n\n".join(paragraphs)


def as_html(reply: replies.Reply) -> str:
    parts = []
    for block in _blocks(reply, brief=True):
        if isinstance(block, Grid):
            rows = [_html_row("th", block.header), *(_html_row("td", row) for row in block.rows)]
            parts.append(f"<table>{''.join(rows)}</table>")
        else:
            parts.append(f"<p>{escape(printable(block))}</p>")
    return "\n".join(parts)


def note_text(note: Any) -> str:
    text, rows = f"note: {note['message']}", note.get("rows")
    if rows:
        more = f" and {len(rows) - NOTED_ROWS} more" if len(rows) > NOTED_ROWS else ""
        text += f" Rows: {', '.join(map(str, rows[:NOTED_ROWS]))}{more}."
    return printable(f"{text} [{note['code']}]")


def printable(text: str) -> str:
    """With control characters spelled out, so that a column's name cannot drive the terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def _blocks(reply: replies.Reply, brief: bool) -> Iterator[str | Grid]:
    match reply:
        case replies.Trained():
            yield from _trained(reply, brief)
        case replies.Statistics():
            yield from _statistics(reply)
        case replies.Evaluation():
            if reply.version:
                yield f"{reply.model} version {reply.version}"
            yield _scores(reply)
        case replies.TableScore():
            yield _records([reply], "model version rows dropped mse rmse mae r2")
        case replies.Predictions():
            yield _predictions(reply)
        case replies.Effects():
            yield from _effects(reply)
        case replies.Drift():
            yield from _drift(reply)
        case replies.Listing():
            rows = [(each.model, each.version, each.versions) for each in reply.models]
            yield Grid(["model", "live", "versions"], rows)
        case replies.History():
            fields = "version live created target method degree rows train_mse test_mse"
            yield _records(reply.versions, fields)
        case replies.Identity():
            yield f"{reply.model} version {reply.version} is live"


def _title(identity: replies.Identity, text: str) -> str:
    """A model that is in no store has no name worth showing."""
    return f"{identity.model} version {identity.version}: {text}" if identity.version else text


def _trained(model: replies.Trained, brief: bool) -> Iterator[str | Grid]:
    rows, options = model.rows, model.options
    method = options.method if model.chosen else f"{options.method}, degree {options.degree}"
    yield _title(model, f"{model.target} from {rows.used} rows ({rows.dropped} dropped), {method}")
    if model.comparison:
        outcome = "It is live." if model.live else "It is not live."
        yield f"{outcome} {model.comparison.message}"
    yield _scores(model)
    terms = [("intercept", model.intercept), *model.coefficients.items()]
    if model.chosen:
        yield from model.chosen
    else:
        yield from _scale(model.scale)
        yield Grid(["term", "coefficient"], terms[:BRIEF_TERMS] if brief else terms)
        if brief and len(terms) > BRIEF_TERMS:
            yield f"and {len(terms) - BRIEF_TERMS} more, in `coefficients`"
    if brief:
        yield from map(note_text, model.notes)


def _effects(reply: replies.Effects) -> Iterator[str | Grid]:
    yield _title(
        reply,
        f"{len(reply.effects)} of {reply.total} effects on a baseline of {reply.baseline:.6g}",
    )
    rows = []
    for effect in reply.effects:
        points = sorted(points_of(effect), key=lambda point: point.effect)
        row: list[Any] = [" * ".join(effect.axes), effect.importance]
        for end in (points[0], points[-1]):
            row += [end.effect, ", ".join(_cell(at) for at in (end.x, end.y) if at is not None)]
        rows.append(row)
    yield Grid(["effect", "importance", "lowest", "at", "highest", "at"], rows)


def _drift(drift: replies.Drift) -> Iterator[str | Grid]:
    moved = [feature for feature in drift.features if feature.drifted]
    yield _title(drift, f"{len(moved)} of {len(drift.features)} features have drifted")
    yield _records(drift.features, "name drifted shift effect")
    for feature in moved:
        yield f"{feature.name}: {feature.change}"


def _statistics(summary: replies.Statistics) -> Iterator[str | Grid]:
    yield _title(summary, f"{summary.target} from {summary.rows} rows")
    yield from _scale(summary.scale)
    rows = []
    for term in summary.terms:
        name = f"{term.term} (aliased)" if term.aliased else term.term
        rows.append([name, *(_figure(getattr(term, column)) for column in _BY_TERM)])
    yield Grid(["term", *_BY_TERM], rows)
    yield Grid([], [(name, _figure(getattr(summary, name))) for name in _OVERALL])
    if summary.errors:
        clusters = f", in {summary.clusters} clusters" if summary.clusters else ""
        yield f"The standard errors are {summary.errors}{clusters}."
    if summary.reason:
        yield summary.reason
    for note in summary.notes:
        yield note.message


def _scale(scale: str | None) -> Iterator[str]:
    if scale:
        yield f"The coefficients are those of {scale}."


def _scores(scores: replies.Scores) -> Grid:
    rows: list[Sequence[Any]] = []
    for name, score in (("train", scores.train), ("test", scores.test)):
        if score:
            rows.append((name, score.rows, score.mse, score.rmse, score.r2))
    folds = scores.cross_validation
    if folds and folds.mse is not None:
        rows.append((f"{folds.folds} folds", scores.train.rows, folds.mse, folds.rmse, None))
    return Grid(["part", "rows", "mse", "rmse", "r2"], rows)


def _predictions(reply: replies.Predictions) -> Grid:
    columns: dict[str, Any] = {"row": range(len(reply.predictions))}
    kept = reply.kept or {}
    taken = ["row", "prediction", "lower", "upper"]
    columns |= {free_name(name, taken, kept): values for name, values in kept.items()}
    columns["prediction"] = reply.predictions
    if reply.lower and reply.upper:
        columns |= {"lower": reply.lower, "upper": reply.upper}
    for name, values in (reply.contributions or {}).items():
        columns[f"{name} contribution"] = values
    return Grid(list(columns), list(zip(*columns.values(), strict=True)))


def _records(records: Iterable[replies.Reply], fields: str) -> Grid:
    names = fields.split()
    return Grid(names, [[getattr(record, name) for name in names] for record in records])


def _aligned(grid: Grid) -> str:
    """The first column to the left, and the others to the right."""
    table = [list(map(_cell, row)) for row in (grid.header, *grid.rows) if row]
    first, *widths = (max(map(len, column)) for column in zip(*table, strict=True))
    lines = ([name.ljust(first), *map(str.rjust, cells, widths)] for name, *cells in table)
    return "\n".join(map("  ".join, lines))


def _html_row(tag: str, values: Sequence[Any]) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(_cell(value))}</{tag}>" for value in values) + "</tr>"


def _cell(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float) and 1e6 <= abs(value) < 1e15:
        return f"{value:.0f}"
    if value is None or isinstance(value, float):
        return _figure(value)
    return printable(str(value))


def _figure(value: float | None) -> str:
    return "-" if value is None or value != value else f"{value:.6g}"
