"""The top of a table: titles, comments, the header, and rows of units under it."""

import re
from collections.abc import Sequence
from itertools import pairwise

from ..values.dates import parse_date
from ..values.notation import fold, is_gap
from .footer import is_total, outweighs
from .layout import Layout
from .lines import (
    Row,
    filled,
    has_value,
    is_blank,
    is_comment,
    is_value,
    is_word,
    label_of,
    usual_width,
    was_skipped,
)
from .source import Expected, no_rows, positional_names, unique_names

LOOK = 200  # lines that the header is sought in
_LOOK_AHEAD = 5  # rows that show what a column holds
_UNIT_ROWS = 3  # a survey has the question and an import code under each name
_BY_HAND = 15  # characters; nobody types a longer number
_YEAR = re.compile(r"(19|20)[0-9]{2}")
_DATA_GAPS = ("na", "n/a", "nan", "null")  # among units, a column with none has a dash or nothing
_UNIT = re.compile(
    r"[(\[{].*|.*[$€£¥%°²³].*|\w{1,4}/\w{1,4}|[kcm]?(m[23]?|g|l|w|wh|pa|hz)|s|h|min"
    r"|sq ?ft|ft|in|lbs?|mph|usd|eur|gbp"
    r"|(year|yr|month|day|hour|minute|second|unit|count|text|percent)s?",
    re.IGNORECASE,
)


def find_layout(
    head: Sequence[Row],
    header: bool | None,
    expected: Expected,
    delimiter: str = "",
    quoted: bool = False,
) -> Layout:
    """`header` is the option, and `quoted` says that the data rows start with a quote."""
    rows = [row for row in head if not is_blank(row.cells)]
    if not rows:
        raise no_rows()
    rows = _uncommented(rows, expected)
    index, has_header = _find_start(rows, header, expected)
    above = rows[:index]
    if not has_header:
        below = rows[index:]
        names = [*positional_names(_bare_width(below, expected) - 1), "y"]
        first = below[0].line if above else head[0].line
        numeric = _numeric_columns(below, len(names))
        return Layout(None, names, numeric, first, above, [], [], below[:_LOOK_AHEAD], expected)
    (line, cells), below = rows[index], rows[index + 1 :]
    if _have_row_names([row.cells for row in below], len(cells), delimiter, quoted, expected):
        cells = ["", *cells]
    count = _count_units(below, expected)
    units, below = below[:count], below[count:]
    count = int(_starts_with_totals(below, expected))
    totals, below = below[:count], below[count:]
    first = max([line, *(row.line for row in units + totals)]) + 1
    names, numeric = unique_names(cells)[0], _numeric_columns(below, len(cells))
    return Layout(
        Row(line, cells), names, numeric, first, above, units, totals, below[:_LOOK_AHEAD], expected
    )


def best_match(rows: Sequence[Row], expected: Expected) -> tuple[int, int]:
    """The most expected names in one row, and the index of the fullest such row: a title may
    name one too."""
    best, best_index = (0, 0), 0
    for index, (_, cells) in enumerate(rows):
        found = len(expected.names.intersection(map(fold, cells)))
        if found and (found, filled(cells)) > best:
            best, best_index = (found, filled(cells)), index
        if 0 < found == len(expected.names) and filled(cells) >= len(rows[-1].cells) > 1:
            break
    return best[0], best_index


def _uncommented(rows: list[Row], expected: Expected) -> list[Row]:
    """The rows, with the # taken off the last comment above them if it names the columns."""
    index = next((i for i, row in enumerate(rows) if not is_comment(row.cells)), 0) - 1
    if index < 0 or not has_value(rows[index + 1].cells):
        return rows
    line, (first, *others) = rows[index]
    width, name = len(rows[index + 1].cells), first.lstrip("# ")
    if not name and len(others) == width:
        cells = others
    elif fold(name) in expected.names:
        cells = [name, *others]
    else:
        return rows
    if len(cells) != width or (expected.names and expected.names.isdisjoint(map(fold, cells))):
        return rows
    return [*rows[:index], Row(line, cells), *rows[index + 1 :]]


def _find_start(rows: list[Row], header: bool | None, expected: Expected) -> tuple[int, bool]:
    """The index of the table's first row, and whether that is a header."""
    conventions = expected.conventions
    if header is not False:
        for index, (_, cells) in enumerate(rows if not conventions.positional else ()):
            if len(cells) == len(conventions.names) and _has_names(cells, conventions.names):
                return index, True
        found, index = best_match(rows, expected)
        if found and _is_header(rows, index, expected):
            return index, True
    index = _first_of_table(rows, expected)
    if header is None:
        as_trained = conventions.header is False and len(rows[index].cells) == len(
            conventions.names
        )
        header = not as_trained and _is_header(rows, index, expected)
    if expected.predicting and not header:  # a row that is mostly gaps is no title
        while index and _could_be_data(rows[index - 1].cells, rows[index].cells, expected):
            index -= 1
    return index, header


def _has_names(cells: list[str], names: Sequence[str]) -> bool:
    last = cells[-1].strip()
    return (not last or names[-1].startswith(last)) and unique_names(cells)[0] == list(names)


def _could_be_data(cells: list[str], below: list[str], expected: Expected) -> bool:
    return len(cells) == len(below) and not is_comment(cells) and not was_skipped(cells, expected)


def _first_of_table(rows: Sequence[Row], expected: Expected) -> int:
    """Titles fill few of the table's columns, and do not start with a number."""
    plain = [row for row in rows if not is_comment(row.cells)] or rows
    width, fullest = usual_width(plain)[0], max(filled(row.cells) for row in plain)
    for index, (_, cells) in enumerate(rows):
        if is_comment(cells) and not _is_commented_header(rows, index, width):
            continue
        wide = len(cells) >= width - (width > 2) and 2 * filled(cells) > fullest
        if wide or not is_word(cells[0], expected):
            return index
    return 0


def _is_commented_header(rows: Sequence[Row], index: int, width: int) -> bool:
    """Whether a line that starts with # belongs to the table, as a header or as row number #1."""
    cells = rows[index].cells
    if len(cells) != width or index + 1 == len(rows):
        return len(cells) == width
    below = rows[index + 1].cells
    return has_value(below) and (has_value(cells[1:]) or not is_comment(below))


def _bare_width(rows: Sequence[Row], expected: Expected) -> int:
    """The width of a table with no header. In training, y is the last column to hold anything."""
    rows = [row for row in rows if not is_comment(row.cells)] or rows
    width = usual_width(rows)[0]
    least = len(expected.conventions.names) if expected.conventions.positional else width
    if not expected.stored:
        least = 1
    while width > least and not any("".join(row.cells[width - 1 : width]) for row in rows):
        width -= 1
    return width


def _numeric_columns(rows: Sequence[Row], width: int) -> list[bool]:
    """Whether each column has a number or a date near its top."""
    sample = [row.cells for row in rows[:_LOOK_AHEAD]]
    return [any(i < len(cells) and is_value(cells[i]) for cells in sample) for i in range(width)]


def _is_header(rows: Sequence[Row], index: int, expected: Expected) -> bool:
    cells = [cell.strip() for cell in rows[index].cells]
    known = expected.names.intersection(map(fold, cells))
    if not has_value(cells):
        if known:
            return True
        words = [cell for cell in cells if is_word(cell, expected)]
        missing = any(fold(cell) in expected.missing_values for cell in cells)
        return bool(words) and not missing and not any(map(expected.is_level, words))
    numeric = _numeric_columns(rows[index + 1 :], len(cells))
    if any(number and is_word(cell, expected) for number, cell in zip(numeric, cells, strict=True)):
        return True
    below = [cell for row in rows[index + 1 : index + _LOOK_AHEAD] for cell in row.cells]
    if are_years(cells, below) or _are_positions(cells, below) or _are_periods(cells, below):
        return True
    return 2 * len(known) > len(expected.names) and (len(known) > 1 or has_value(list(known)))


def _are_periods(cells: list[str], below: list[str]) -> bool:
    """Quarters, months or days, above values that are none."""
    values = list(filter(is_value, cells))
    return (
        all(map(parse_date, values))
        and len(values) > 1
        and has_value(below)
        and not any(map(parse_date, below))
    )


def are_years(cells: list[str], below: list[str]) -> bool:
    """Rising years: a run of them, or any above values that are nothing like years."""
    years = [int(cell) for cell in cells if _YEAR.fullmatch(cell)]
    steps = {b - a for a, b in pairwise(years)}
    if len(years) < sum(map(is_value, cells)) or min(steps, default=0) < 1:
        return False
    unlike = bool(below) and not any(re.fullmatch(r"\s*[0-9]{4}\s*", cell) for cell in below)
    return unlike or (len(years) > 2 and steps == {1})


def _are_positions(cells: list[str], below: list[str]) -> bool:
    """The names 0, 1, ... that pandas gives by default, above the floats that it writes."""
    names = cells[not cells[0] :]
    if len(names) < 2 or names != list(map(str, range(len(names)))):
        return False
    if names != cells:  # an index comes first
        return below[:1] == ["0"]
    floats = [cell for cell in below if "." in cell]
    by_machine = any(cell.endswith(".0") or len(cell) > _BY_HAND for cell in floats)
    return by_machine or (len(names) > 2 and len(floats) == len(below) > 0)


def _have_row_names(
    rows: list[list[str]], named: int, delimiter: str, quoted: bool, expected: Expected
) -> bool:
    """Whether each row starts with a name that the header leaves out, as R and pandas write."""
    if any(len(row) != named + 1 for row in rows) or not any(row[-1].strip() for row in rows):
        return False
    names = [row[0] for row in rows]
    if quoted or (delimiter == "\t" and all(is_word(name, expected) for name in names)):
        return len(set(names)) == len(names)
    # Unquoted, the extra cell may be half of 1,5.
    halves = delimiter == "," and all(row[1].isdigit() for row in rows)
    return not halves and all(name == str(i) for i, name in enumerate(names, int(names[0] != "0")))


def _starts_with_totals(rows: Sequence[Row], expected: Expected) -> bool:
    """Some reports put their totals first. At prediction that is a row like any other."""
    if expected.predicting or not rows or not is_total(label_of(rows[0].cells)[1]):
        return False
    return outweighs(rows[0].cells, rows[1:])


def _count_units(rows: Sequence[Row], expected: Expected) -> int:
    """How many of the rows under a header hold units or further headings."""
    count = 0
    while count < _UNIT_ROWS and len(rows) - count > 1 and _is_units(rows[count:], expected):
        count += 1
    return count


def _is_units(rows: Sequence[Row], expected: Expected) -> bool:
    cells = rows[0].cells
    if was_skipped(cells, expected):
        return True
    if len(rows) < 3 or has_value(cells):
        return False
    for cell in filter(None, map(fold, cells)):
        if cell in _DATA_GAPS or cell in expected.missing_values:
            return False
    if any(map(expected.is_level, cells)):
        return False
    numeric = _numeric_columns(rows[1:], len(cells))
    words = [
        c.strip() for c, number in zip(cells, numeric, strict=True) if number and not is_gap(c)
    ]
    # One word above one column of numbers may be a stray, unless a survey's import code follows.
    coded = any(cell.startswith('{"') for cell in rows[1].cells)
    if not words or not (sum(numeric) > 1 or words[0][0] in "([{" or coded):
        return False
    # To drop a row of stray words would put every later answer beside the wrong row.
    return not expected.predicting or 2 * sum(bool(_UNIT.fullmatch(word)) for word in words) > len(
        words
    )
