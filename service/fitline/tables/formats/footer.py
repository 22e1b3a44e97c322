"""The bottom of a table: blank lines, totals and footnotes."""

import re
from collections.abc import Sequence

from ...errors import Note
from ..values.notation import fold, quote
from .layout import Footer, Layout
from .lines import Row, filled, has_value, is_blank, is_word, label_of, was_skipped

_TOTAL_WORD = (
    r"((grand |sub-?|overall )?totals?( general| général)?"
    r"|sum|summe|gesamt|totaal|totale|合计|合計|итого)"
)
_TOTAL = re.compile(rf"{_TOTAL_WORD}( ?[:(\[].*| [-\u2013\u2014] .*| (for|of|all) .*)?")
_STATISTIC = re.compile(
    r"(mean|average|avg|median|count|variance|m(in|ax)imum|st(d|andard)?\.? ?dev(iation)?|std"
    r"|mittelwert|moyenne)\.?( ?[:(].*)?"
)
# These are also people, places and firms.
_PERHAPS_SUMMARY = re.compile(rf"(min|max|sd|overall)\.?:?|{_TOTAL_WORD} .*|.* totals?:?")
_MARKED_REMARK = re.compile(r"[*©†]|#\s|(source|note|quelle)s?\s*:", re.IGNORECASE)
_PROSE = re.compile(r"[#*©†]|(source|note|quelle)s?\b|.*:\s|(\S+\s+){4}", re.IGNORECASE)


def is_total(label: str) -> bool:
    return bool(_TOTAL.fullmatch(fold(label)))


def find_footer(tail: Sequence[Row], layout: Layout) -> Footer:
    """`tail` is the table's last lines. Training skips the whole footer. Prediction answers its
    totals, and drops no other row of the table's width that could be data."""
    predicting = layout.expected.predicting
    end, totals = len(tail), []
    while end:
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
    notes = []
    label = label_of(tail[end - 1].cells)[1] if end > 2 else ""
    if _may_be_summary(label) and not layout.expected.stored and not _seen_above(tail, end - 1):
        message = f"The last row, {quote(label)}, is read as data. If it is a summary, remove it."
        notes.append(Note(code="totals_row", message=message))
    unanswered = [row.cells for row in tail[end:] if row.line > max(totals, default=0)]
    if predicting and any(len(cells) > 1 and not filled(cells) for cells in unanswered):
        message = "The rows of empty cells that end the file get no answer."
        notes.append(Note(code="rows_skipped", message=message))
    start = tail[end].line if end < len(tail) else None
    return Footer(start, list(tail[end:]), totals, notes)


def _is_summary(label: str) -> bool:
    return is_total(label) or bool(_STATISTIC.fullmatch(fold(label)))


def _may_be_summary(label: str) -> bool:
    return _is_summary(label) or bool(_PERHAPS_SUMMARY.fullmatch(fold(label)))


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
    return _is_summary(label) or set_apart or any(layout.numeric[place : place + 1])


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
