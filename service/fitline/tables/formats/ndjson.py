"""JSON Lines: one record to a line."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ...errors import FitlineError
from ...limits import Limits
from ..files.handles import File
from ..files.text import Span, Text
from ..values.decimal_mark import joint_marks
from ..values.notation import fold
from . import json_syntax
from .records import from_records
from .source import Block, Lists, ReadAs, Source, check_width, no_rows, unique_names


@dataclass(frozen=True)
class _Lines:
    file: File
    span: Span
    limits: Limits

    def parse(self) -> tuple[list[int], dict[str, Any]]:
        lines = enumerate(self.span.read(self.file).splitlines(), self.span.line)
        filled = {number: line for number, line in lines if line.strip()}
        try:
            records = json_syntax.parse(b"[%b]" % b",".join(filled.values()), self.limits)
        except FitlineError:
            records = []
        if len(records) != len(filled) or set(map(type, records)) - {dict}:
            records = [self._record(number, line) for number, line in filled.items()]
        columns = from_records(records, self.limits)
        return list(filled), dict(
            zip(unique_names(list(columns))[0], columns.values(), strict=True)
        )

    def _record(self, number: int, line: bytes) -> Any:
        try:
            if type(record := json_syntax.parse(line, self.limits)) is dict:
                return record
        except FitlineError as error:
            if error.code != "invalid_json":
                raise
        detail = f"Line {number} is not one valid JSON object, as JSON Lines requires."
        raise FitlineError("invalid_json", detail, line=number)

    def _columns(self, names: Sequence[str]) -> Lists:
        """These columns, with gaps for any that none of this part's records has."""
        lines, columns = self.parse()
        similar = {fold(name): values for name, values in columns.items() if name not in names}
        gaps = [None] * len(lines)
        found = {name: columns.get(name) or similar.get(fold(name), gaps) for name in names}
        return Lists(found, len(lines))

    def read(self, wanted: Mapping[str, ReadAs]) -> Block:
        return self._columns(list(wanted)).read(wanted)

    def verbatim(self, names: Sequence[str]) -> dict[str, Any]:
        return self._columns(names).verbatim(names)

    def line(self, row: int) -> int:
        return self.parse()[0][row]


def lines_source(text: Text, limits: Limits) -> Source:
    parts = [_Lines(text.file, span, limits) for span in text.spans]
    if not parts:
        raise no_rows()
    names, report = dict[str, None](), {"format": "jsonl", "charset": text.charset}
    marks = []
    for part in parts:  # a column may first appear on the last line
        lines, columns = part.parse()
        held = Lists(columns, len(lines), lines)
        marks.append(held.marks())
        if len(parts) == 1:
            return Source(
                list(columns), [held], report, marks=marks[0], may_hold_dates=held.may_hold_dates
            )
        known = set(map(fold, names))
        names |= dict.fromkeys(name for name in columns if fold(name) not in known)
        check_width(len(names), limits)
    return Source(list(names), list(parts), report, marks=joint_marks(marks))
