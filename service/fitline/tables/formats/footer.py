"""The bottom of a table: blank lines, totals and footnotes."""

import re
from collections.abc import Sequence

from ...errors import Note
from ..values.notation import fold, is_gap, parse_number, quote
from .layout import Footer, Layout
from .lines import Row, filled, has_value, is_blank, is_padding, is_word, label_of, was_skipped

_TOTAL_WORD = (
    r"((grand |sub[- ]?|overall )?tota(ls?|al|le|ux)( general| général| geral| generaal)?"
    r"|sum|summe|(ins)?gesamt(ergebnis|summe)?|合计|合計|总计|総計|итого)"
)
_TOTAL = re.compile(
    rf"[*\s]*{_TOTAL_WORD}([.*\s]*| ?[:(\[/|].*| [-\u2013\u2014] .*| (for|of|all|and) .*)"
)
_STATISTIC = re.compile(
    r"(mean|average|avg|median|count|variance|m(in|ax)imum|st(d|andard)?\.? ?dev(iation)?|std"
    r"|mittelwert|moyenne)\.?( ?[:(].*)?"
)
# These are also people, places and firms.
_PERHAPS_TOTAL = re.compile(rf"{_TOTAL_WORD}[-_, ].*|.* totals?:?|all|overall:?")
_PERHAPS_STATISTIC = re.compile(r"(min|max|sd)\.?:?")
_ROWS_TO_SUM = 3  # among fewer, any row may well be as large as the others together
_ROUNDING = 1e-3  # a total is often shown to fewer digits than it was summed in
_MARKED_REMARK = re.compile(r"[©†]|[*#]+\s|\*+\S+\s|(source|note|quelle)s?\s*:", re.IGNORECASE)
_PROSE = re.compile(r"[#*©†]|(source|note|quelle)s?\b|.*:\s|(\S+\s+){4}", re.IGNORECASE)


def is_total(label: str) -> bool:
    return bool(_TOTAL.fullmatch(fold(label)))


def find_footer(tail: Sequence[Row], layout: Layout) -> Footer:
    """`tail` is the table's last lines. Training skips the whole footer. Prediction answers its
    totals, and drops no other row of the table's width that could be data."""
    predicting = layout.expected.predicting
    end, totals = len(tail), []
    kept = _end_of_empty_rows(tail, layout) if predicting else 0
    while end > kept:
        line, cells = tail[end - 1]
        if is_blank(cells):
            if layout.width == 1 and predicting and cells:
                break  # an empty cell in quotes is a row
        elif _is_summary_row(tail, end - 1, layout):
            if predicting and len(cells) >= layout.width:
                totals.append(line)
        elif not _is_footnote(tail, end - 1, layout):
            break
        end -= 1
    notes = [] if layout.expected.stored else _doubtful_notes(tail, end, layout)
    if predicting and any(is_padding(row.cells) for row in tail[end:]) and not totals:
        message = "The rows of empty cells that end the file get no answer."
        notes.append(Note(code="rows_skipped", message=message))
    start = tail[end].line if end < len(tail) else None
    return Footer(start, list(tail[end:]), totals, notes)


def _end_of_empty_rows(tail: Sequence[Row], layout: Layout) -> int:
    """The index after the last row of empty cells that ends the data, or 0 if there is none.

    Such lines are no rows under a footer, nor where they are a spreadsheet's padding: the training
    file had them too, or there are several and even the columns that the model lacks are empty.
    """
    last, empty = len(tail) - 1, []
    while last >= 0 and is_blank(tail[last].cells):
        cells = tail[last].cells
        if len(cells) == layout.width > 1 and all(map(is_gap, cells)):
            empty.append(last)
        last -= 1
    if not empty or was_skipped([], layout.expected):
        return 0
    if len(empty) > 1 and layout.width > len(layout.expected.names):
        return 0
    if last >= 0 and (_is_summary_row(tail, last, layout) or _is_footnote(tail, last, layout)):
        return 0
    return empty[0] + 1


def _doubtful_notes(tail: Sequence[Row], end: int, layout: Layout) -> list[Note]:
    """A note on a row that is kept though it may be a summary, among the rows at hand."""
    place, label = label_of(tail[end - 1].cells) if end > 2 else (0, "")
    if not _may_be_summary(label) or _seen_above(tail, end - 1):
        footer = [row.cells for row in tail[end:]]
        top = [row for row in layout.first_rows if row.cells not in footer]
        firsts = (row.cells[0] for row in (*top, *tail[:end]) if row.cells)
        totals = (first for first in firsts if "total" in first.lower() and is_total(first))
        place, label = 0, next(totals, "")
    if not label or place >= layout.width:
        return []
    message = f"A row labelled {quote(label)} is read as data. If it is a summary, remove it."
    return [Note(code="totals_row", message=message, column=layout.names[place])]


def _is_summary(label: str) -> bool:
    return is_total(label) or bool(_STATISTIC.fullmatch(fold(label)))


def _may_be_total(label: str) -> bool:
    return bool(_PERHAPS_TOTAL.fullmatch(fold(label)))


def _may_be_summary(label: str) -> bool:
    if not label.strip("0123456789.,- "):
        return False
    statistic = _PERHAPS_STATISTIC.fullmatch(fold(label))
    return _is_summary(label) or _may_be_total(label) or bool(statistic)


def _seen_above(tail: Sequence[Row], index: int) -> bool:
    place, label = label_of(tail[index].cells)
    return any(row.cells[place : place + 1] == [label] for row in tail[:index])


def _has_odd_label(tail: Sequence[Row], index: int, layout: Layout) -> bool:
    """Whether a row starts with a word that is none of the model's levels for that column."""
    place, label = label_of(tail[index].cells)
    if not index or layout.width == 1 or not is_word(label, layout.expected):
        return False
    name = layout.names[place] if layout.header and place < layout.width else None
    return not layout.expected.is_level(label, name)


def _is_summary_row(tail: Sequence[Row], index: int, layout: Layout) -> bool:
    place, label = label_of(tail[index].cells)
    if (
        index < (1 if layout.expected.predicting else 2)
        or not _may_be_summary(label)
        or not _has_odd_label(tail, index, layout)
    ):
        return False
    if _seen_above(tail, index):
        return False
    above = tail[index - 1].cells
    set_apart = is_blank(above) or _may_be_summary(label_of(above)[1])
    if _is_summary(label) or set_apart or any(layout.numeric[place : place + 1]):
        return True
    if not _may_be_total(label):
        return False
    below = [label_of(row.cells)[1] for row in tail[index + 1 : index + 2]]
    return any(map(_may_be_total, below)) or outweighs(tail[index].cells, tail[:index])


def outweighs(cells: list[str], others: Sequence[Row]) -> bool:
    """Whether, in some column, a row has as much as all the others. They need not be the whole
    table, so their sum is only the least that a total could be."""
    for place, cell in enumerate(cells):
        if total := parse_number(cell):
            numbers = (parse_number(row[place]) for _, row in others if place < len(row))
            parts = [number.value for number in numbers if number and number.value]
            enough = len(parts) >= _ROWS_TO_SUM and min(parts) > 0
            if enough and total.value >= (1 - _ROUNDING) * sum(parts):
                return True
    return False


def _is_footnote(tail: Sequence[Row], index: int, layout: Layout) -> bool:
    cells, expected = tail[index].cells, layout.expected
    if not _has_odd_label(tail, index, layout):
        return False
    if was_skipped(cells, expected):
        return True
    place, label = label_of(cells)
    prose = bool(_PROSE.match(label))
    if len(cells) != layout.width:
        return prose or not has_value(cells)
    if filled(cells) > 1:
        return False
    # What is left is one cell in a line that a spreadsheet has padded to the table's width.
    if expected.predicting:
        return bool(_MARKED_REMARK.match(label)) or (prose and layout.numeric[place])
    first = tail[0].cells
    if not layout.numeric[place] and filled(first) == 1 and label_of(first)[0] == place:
        return False  # the table's first row fills only this cell too
    under_numbers = layout.numeric[place] and layout.width > 2
    return prose or under_numbers or is_blank(tail[index - 1].cells)
