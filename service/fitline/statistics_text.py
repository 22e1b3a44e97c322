"""The summary as a table to read in a terminal."""

from .replies import Statistics

_COLUMNS = ("estimate", "std_error", "t", "p", "lower", "upper", "vif")
_OVERALL = ("sigma", "r2", "adjusted_r2", "f", "f_p", "log_likelihood", "aic", "bic")


def render(summary: Statistics) -> str:
    table = [["term", *_COLUMNS]]
    for row in summary.terms:
        name = printable(row.term) + (" (aliased)" if row.aliased else "")
        table.append([name, *(_number(getattr(row, column)) for column in _COLUMNS)])
    first, *widths = (max(map(len, column)) for column in zip(*table, strict=True))
    title = f"{summary.model} version {summary.version}: {summary.target} from {summary.rows} rows"
    remarks = [summary.reason or "", *(note["message"] for note in summary.notes)]
    paragraphs = [
        [printable(title)],
        ["  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in table],
        [f"{name:<15} {_number(getattr(summary, name))}" for name in _OVERALL],
        [printable(remark) for remark in remarks if remark],
    ]
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines) + "\n"


def printable(text: str) -> str:
    """With control characters spelled out, so that a column's name cannot drive the terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def _number(value: float | None) -> str:
    return "-" if value is None or value != value else f"{value:.6g}"
