"""Several tables stacked in one file."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from ...errors import FitlineError, Note
from ..reading import Reading
from ..values.notation import fold, quote
from .header import LOOK, are_years
from .lines import Row, filled, has_value, is_blank, is_comment, is_value, is_word
from .source import Expected, Lists, Source, join_sources

_LISTED, _CHOICES = 10, 100  # sections in one message, and in its list of choices


@dataclass
class Section:
    start: int  # its first line, which is the one after the last row of the section above
    header: Row | None
    title: str = ""
    stop: int | None = None  # the next section's first line
    rows: int = 0  # counted only until it is plainly a table
    labels_values: bool = True  # each row is a word and a value, as in a list of facts
    starts_with_word: bool = False


def find_sections(
    rows: Iterable[Row], expected: Expected, header: Row | None = None
) -> list[Section]:
    """A new section starts where a title, or a blank line and other names, head more numbers.
    `header` is given if the rows come from the middle of a table."""
    sections = [Section(0, header, rows=2, labels_values=False)] if header else []
    between: deque[Row] = deque(maxlen=LOOK)  # the lines since the last row of data
    width = None  # of the last row of data, once its section is plainly a table
    for row in rows:
        if len(row.cells) == width and not between and row.cells[0] and row.cells[1]:
            continue  # neither blank nor a title, so it starts nothing
        current = sections[-1] if sections else None
        if not _is_data(row.cells, between, current):
            between.append(row)
            continue
        if current is None:
            current = Section(0, *_heading(between, row.cells, expected))
            current.starts_with_word = not is_value(row.cells[0])
            sections.append(current)
        elif between and (found := _next_section(list(between), row.cells, current, expected)):
            current.stop, current = found.start, found
            sections.append(current)
        between.clear()
        current.rows += 1
        if current.labels_values:
            current.labels_values = filled(row.cells) <= 2 and not is_value(row.cells[0])
        width = len(row.cells) if current.rows > 1 and not current.labels_values else None
    while len(sections) > 1 and _is_preamble(sections[0], expected):
        del sections[0]
        sections[0].start = 0
    return sections


def _is_data(cells: list[str], between: Sequence[Row], section: Section | None) -> bool:
    if len(cells) < 2 or is_comment(cells) or not has_value(cells):
        return False
    if section and section.header and cells == section.header.cells:
        return False
    follows_text = section is None or bool(between)
    return not (follows_text and are_years([cell.strip() for cell in cells], []))


def _heading(between: Iterable[Row], data: list[str], expected: Expected) -> tuple[Row | None, str]:
    """The line that names the columns of `data`, and the last title above it."""
    title = ""
    places = [place for place, cell in enumerate(data) if is_value(cell)]
    for row in between:
        cells = row.cells
        if is_blank(cells) or is_comment(cells):
            continue
        # The first column often has no name.
        names = [
            cells[place] if place < len(cells) else "" for place in places if place or cells[0]
        ]
        words = all(is_word(name, expected) or is_value(name) for name in names)
        if names and words and len(cells) >= filled(data) and (filled(cells) > 1 or not cells[0]):
            return row, title
        title = " ".join(cells).strip()
    return None, title


def _next_section(
    between: list[Row], data: list[str], current: Section, expected: Expected
) -> Section | None:
    header, title = _heading(between, data, expected)
    if header is None:
        return None
    names = list(map(fold, header.cells))
    known = list(map(fold, current.header.cells if current.header else []))
    above = [row.cells for row in between if row.line < header.line]
    # A row of gaps and then a row of stray words look much like a title and a header.
    like_rows = all(len(cells) == len(known) and filled(cells) for cells in above)
    all_new = len(names) == len(known) and set(filter(None, names)).isdisjoint(known)
    if all_new and (like_rows or len(set(names)) < len(names)):
        return None
    if not title:
        # One word over one number may be a stray in a row of data.
        plainly_names = sum(map(is_value, data)) > 1 or len(names) != len(known)
        if names == known or not any(map(is_blank, above)) or not plainly_names:
            return None
    return Section(between[0].line, header, title)


def _is_preamble(section: Section, expected: Expected) -> bool:
    """Whether the lines that open a file only give facts about it, such as a station's name."""
    if section.header and not expected.names.isdisjoint(map(fold, section.header.cells)):
        return section.rows < 2 and filled(section.header.cells) <= 2 and section.labels_values
    unheaded_facts = section.header is None and section.starts_with_word
    return section.rows < 2 or section.labels_values or unheaded_facts


def wants_section(reading: Reading, expected: Expected) -> bool:
    return bool(reading.section or expected.conventions.section)


def read_sections(
    sections: Sequence[Section],
    reading: Reading,
    expected: Expected,
    read: Callable[[Section], tuple[Source, int]],
) -> Source:
    """The section that was asked for, or all as one. `read` also gives its first line of data."""
    choice = reading.section or expected.conventions.section
    if choice is None:
        raise several_tables(sections)
    if choice == "all":
        sources = []
        for number, section in enumerate(sections, 1):
            source, first = read(section)
            if expected.aligned and number > 1:
                source.parts.insert(0, _blank_lines(source.names, range(section.start, first)))
            sources.append((f"section {number}", source))
        source = join_sources(sources, " Set section to the number of one table.")
    elif choice > len(sections):
        raise no_such_section(choice, len(sections))
    else:
        source, _ = read(sections[choice - 1])
    if reading.section is None:
        choices = sorted(_choices(sections), key=lambda each: each != str(choice))
        message = (
            f"Of {len(sections)} tables in the file, section={choice} is read, as in training."
        )
        source.notes.append(Note(code="section_chosen", message=message, choices=choices))
    return replace(source, report=source.report | {"section": choice})


def _blank_lines(names: list[str], lines: range) -> Lists:
    count = len(lines)
    return Lists(dict.fromkeys(names, [""] * count), count, lines, blank=range(count))


def no_such_section(number: int, count: int) -> FitlineError:
    tables = "one table" if count == 1 else f"{count} tables"
    detail = f"There is no section {number}: the file holds {tables}."
    return FitlineError("unknown_section", detail, option="section")


def several_tables(sections: Sequence[Section]) -> FitlineError:
    listed = []
    for number, section in enumerate(sections[:_LISTED], 1):
        line = section.header.line if section.header else 1
        name = section.title or ", ".join(section.header.cells if section.header else ())
        listed.append(f"{number}, {quote(name)} at line {line}")
    if len(sections) > _LISTED:
        listed.append("and more")
    detail = f"The file holds {len(sections)} tables: {'; '.join(listed)}. Set section to the "
    choices = _choices(sections)
    detail += "number of one, or to all." if "all" in choices else "number of one."
    line = sections[1].header.line if sections[1].header else 1
    return FitlineError("several_tables", detail, line=line, choices=choices)


def _choices(sections: Sequence[Section]) -> list[str]:
    """The values of `section` that will do."""
    numbers = [str(number) for number in range(1, min(len(sections), _CHOICES) + 1)]
    headers = {frozenset(map(str.strip, s.header.cells)) if s.header else None for s in sections}
    return [*numbers, "all"] if len(headers) == 1 else numbers
