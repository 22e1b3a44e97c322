"""Replies as text for people. Notes go to standard error."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from .. import replies
from ..errors import Note
from ..statistics_text import printable, render

NOTED_ROWS = 8


def show(reply: replies.Reply) -> None:
    if isinstance(reply, replies.Statistics):
        print(render(reply), end="")
        return
    print(*_paragraphs(reply), sep="\n\n", flush=True)
    for note in getattr(reply, "notes", ()):
        print(_note(note), file=sys.stderr)


def show_code(code: str) -> None:
    """A CSV reply carries only the codes of its notes on reading."""
    print(
        _note(Note(code=code, message="On reading the table; --json says more.")), file=sys.stderr
    )


def _paragraphs(reply: replies.Reply) -> Iterator[str]:
    match reply:
        case replies.Trained(rows=rows, options=options):
            yield printable(
                f"{reply.model} version {reply.version}: {reply.target} from {rows.used} rows "
                f"({rows.dropped} dropped), {options.method}, degree {options.degree}"
            )
            yield _scores(reply)
            terms = [("intercept", reply.intercept), *reply.coefficients.items()]
            yield _table(["term", "coefficient"], terms)
        case replies.Evaluation():
            yield f"{reply.model} version {reply.version}"
            yield _scores(reply)
        case replies.TableScore():
            yield _records([reply], "model version rows dropped mse rmse mae r2")
        case replies.Predictions():
            columns = {"prediction": reply.predictions, "lower": reply.lower, "upper": reply.upper}
            columns |= {f"{k} contribution": v for k, v in (reply.contributions or {}).items()}
            given = {name: values for name, values in columns.items() if values}
            rows_of = zip(range(len(reply.predictions)), *given.values(), strict=True)
            yield _table(["row", *given], rows_of)
        case replies.Listing():
            yield _table(
                ["model", "live", "versions"],
                [(each.model, each.version, each.versions) for each in reply.models],
            )
        case replies.History():
            fields = "version live created target method degree rows train_mse test_mse"
            yield _records(reply.versions, fields)
        case replies.Identity():
            yield f"{reply.model} version {reply.version} is live"


def _scores(scores: replies.Scores) -> str:
    parts = {"train": scores.train, "test": scores.test}
    rows: list[Any] = [(name, s.rows, s.mse, s.rmse, s.r2) for name, s in parts.items() if s]
    if (cv := scores.cross_validation) and cv.mse is not None:
        rows.append((f"{cv.folds} folds", scores.train.rows, cv.mse, cv.mse**0.5, None))
    return _table(["part", "rows", "mse", "rmse", "r2"], rows)


def _records(records: Iterable[replies.Reply], fields: str) -> str:
    names = fields.split()
    return _table(names, [[getattr(record, name) for name in names] for record in records])


def _table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    table = [[_cell(value) for value in row] for row in (header, *rows)]
    first, *widths = (max(map(len, column)) for column in zip(*table, strict=True))
    lines = ([name.ljust(first), *map(str.rjust, cells, widths)] for name, *cells in table)
    return "\n".join(map("  ".join, lines))


def _cell(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.0f}" if 1e6 <= abs(value) < 1e15 else f"{value:.6g}"
    return "-" if value is None else printable(str(value))


def _note(note: Note) -> str:
    rows = note.get("rows", [])
    more = f" and {len(rows) - NOTED_ROWS} more" if len(rows) > NOTED_ROWS else ""
    where = f" Rows: {', '.join(map(str, rows[:NOTED_ROWS]))}{more}." if rows else ""
    return printable(f"note: {note['message']}{where} [{note['code']}]")
