"""The one place that decides whether 1,234 is a thousand or about one.

A cell such as 1,5 or 1,234.5 proves a decimal mark, while 1,234 and 1.234 are ambiguous. A
column's mark follows the weight of the proofs: its own first, and then the whole table's.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from .columns import Column, Floats
from .notation import Number, parse_number

OTHER = {".": ",", ",": "."}
UNSETTLED = "?"  # in place of a mark: only numbers written with neither are safe to parse
_FEW = 2  # ambiguous cells; a single proof decides no more than these
_MAJORITY = 4  # how many times as many proofs one mark needs as the other, to hold for a table
_OWN_SHARE = 0.1  # proofs for each ambiguous cell that let a column differ from its table
_ENOUGH = 5  # proofs among a column's first cells; more would tell nothing new
_BY_CHANCE = 0.01  # of numbers with three decimals, a tenth of this share are whole


@dataclass
class MarkEvidence:
    """What a column's numbers show. Each counter counts cells by mark."""

    proofs: Counter[str] = field(default_factory=Counter)
    written: Counter[str] = field(default_factory=Counter)  # the mark occurs, in either role
    ambiguous: Counter[str] = field(default_factory=Counter)
    padded: Counter[str] = field(default_factory=Counter)  # ambiguous, and ending in 0
    hundreds: int = 0  # whole numbers of three digits
    euros: int = 0

    def see(self, number: Number, cells: int) -> None:
        marks = [mark for mark in OTHER if mark in number.digits]
        for mark in marks:
            self.written[mark] += cells
        if number.ambiguous:
            self.ambiguous[marks[0]] += cells
            if number.digits.endswith("0"):
                self.padded[marks[0]] += cells
        elif number.mark:
            # 1.234,5 shows both marks in their roles, so it is no slip of a finger.
            self.proofs[number.mark] += cells * max(len(marks), 1)
        elif len(number.digits) == 3:
            self.hundreds += cells
        if number.unit in ("€", "EUR"):
            self.euros += cells

    def add(self, other: "MarkEvidence") -> None:
        self.proofs += other.proofs
        self.written += other.written
        self.ambiguous += other.ambiguous
        self.padded += other.padded
        self.hundreds += other.hundreds
        self.euros += other.euros

    def groups_under(self, mark: str) -> bool:
        """Whether some number has thousands, if this is the decimal mark."""
        other = OTHER.get(mark, "")
        return self.ambiguous[other] > 0 or self.written[other] > self.proofs[other]

    @property
    def weights(self) -> Counter[str]:
        """The proofs, and one more kind: were 1,200 a decimal padded with zeros, 900 beside it
        would be padded too."""
        if self.hundreds:
            return self.proofs + Counter({".": self.padded[","]})
        return self.proofs


class DecimalRule(NamedTuple):
    """How to read a column's numbers."""

    mark: str = "."
    doubted: str = ""  # an ambiguous number is refused if it is written with one of these marks
    flexible: bool = False  # a number that only the other mark makes sense of is read under that
    wary: bool = False  # and if there is such a number, every ambiguous one is refused


@dataclass(frozen=True)
class FileMarks:
    """What a file's first rows show, across its columns."""

    weights: Counter[str] = field(default_factory=Counter)
    ambiguous: int = 0
    delimiter: str = ""
    # The mark under which the parser may turn text into floats at once. Empty if it parses none.
    provisional: str = ""

    @property
    def usual(self) -> str:
        """The mark that goes with the delimiter."""
        return "," if self.delimiter == ";" else "."

    @cached_property
    def verdict(self) -> str:
        """The mark that the rows prove; else ";" for a file of semicolons; else nothing."""
        proven = _winner(self.weights, self.ambiguous, self.usual)
        return proven or (";" if self.delimiter == ";" else "")

    @property
    def is_proven(self) -> bool:
        return self.weights[self.provisional] > 1


def first_rows_marks(
    columns: Iterable[Sequence[Any]], delimiter: str = "", given: str | None = None
) -> FileMarks:
    """`columns` has each column's first cells. A `delimiter` says that they are still text."""
    texts = [[cell for cell in cells if type(cell) is str] for cells in columns]
    everything = "".join(map("".join, texts))
    one_mark = not all(mark in everything for mark in OTHER)
    weights, ambiguous, commas = Counter[str](), 0, 0
    for cells in filter(None, texts):
        seen = _first_cells(cells)
        weights.update(seen.weights)
        ambiguous += seen.ambiguous.total()
        commas += seen.written[","]
        if one_mark and weights.total() >= _ENOUGH:
            break
    if not delimiter:
        provisional = ""
    elif given:
        provisional = given
    elif len(weights) == 1 and weights.total() > 1:
        (provisional,) = weights
    elif commas or delimiter == ";":
        provisional = UNSETTLED
    else:
        provisional = "."
    return FileMarks(weights, ambiguous, delimiter, provisional)


def _first_cells(cells: Sequence[str]) -> MarkEvidence:
    seen = MarkEvidence()
    for cell in cells:
        if "." in cell or "," in cell:
            if number := parse_number(cell):
                seen.see(number, 1)
            if seen.proofs.total() >= _ENOUGH:
                break
        elif len(cell) == 3 and cell.isdigit():
            seen.hundreds += 1
    return seen


def joint_marks(files: Sequence[FileMarks]) -> FileMarks:
    """The marks of several files that are read as one table."""
    provisional = {each.provisional for each in files} - {""}
    return FileMarks(
        sum((each.weights for each in files), Counter[str]()),
        sum(each.ambiguous for each in files),
        files[0].delimiter,
        UNSETTLED if len(provisional) > 1 else "".join(provisional),
    )


def settle(columns: dict[str, MarkEvidence], file: FileMarks, given: str | None) -> dict[str, str]:
    """Each column's decimal mark in training, or the empty text if nothing settles it."""
    # The first rows speak for the columns that were parsed as floats, which show no spelling.
    weights = (seen.weights for seen in columns.values() if seen.proofs or seen.padded)
    table = file.weights | sum(weights, Counter[str]())
    return {name: _settle(seen, table, file, given) for name, seen in columns.items()}


def _settle(seen: MarkEvidence, table: Counter[str], file: FileMarks, given: str | None) -> str:
    if not (seen.written or seen.proofs) and file.provisional in OTHER:
        return file.provisional
    own, ambiguous = seen.weights, seen.ambiguous.total()
    favoured = "." if own["."] >= own[","] else ","
    if given:
        # The option is there for the ambiguous columns, and must not break one that is not.
        return favoured if own and not own[given] and not ambiguous else given
    if own and not ambiguous:
        return favoured
    common = _winner(table, ambiguous, file.usual)
    if own[favoured] > 1 and (common != OTHER[favoured] or own[favoured] > _OWN_SHARE * ambiguous):
        return favoured
    if common:
        return common
    if table[","] or seen.ambiguous[","] or file.usual == "," or _points_may_group(seen, file):
        return ""
    return "."


def _winner(weights: Counter[str], ambiguous: int, usual: str) -> str:
    """The mark that has a clear majority. One cell alone cannot overturn the usual mark."""
    for mark, other in OTHER.items():
        enough = weights[mark] > 1 or ambiguous <= _FEW or mark == usual
        if enough and weights[mark] > _MAJORITY * weights[other]:
            return mark
    return ""


def _points_may_group(seen: MarkEvidence, file: FileMarks) -> bool:
    """Whether 1.200 may be a thousand and more: in euros, or beside 900. Between commas that is
    so rare that most such numbers must also be round."""
    if not seen.ambiguous["."]:
        return False
    mostly_round = 2 * seen.padded["."] > seen.ambiguous["."]
    return bool(seen.euros or (seen.hundreds and (file.delimiter != "," or mostly_round)))


def floats_may_be_grouped(data: bytes, columns: Iterable[Floats]) -> bool:
    """Whether floats parsed from `data` may have been written as 900 and 1.200, so that their
    spelling has to be looked at."""
    if b"." not in data:
        return False
    small = [sizes for sizes in map(np.abs, columns) if not (sizes >= 1000).any()]
    fractional = [sizes for sizes in small if (sizes > np.floor(sizes)).any()]
    if not fractional and b".000" not in data:
        return False
    for sizes in fractional or small:
        hundreds = sizes[sizes >= 100]
        if (hundreds == np.floor(hundreds)).sum() > _BY_CHANCE * len(hundreds):
            return not any(((each > 0) & (each < 1)).any() for each in fractional)
    return False


def training_rule(mark: str) -> DecimalRule:
    return DecimalRule(mark) if mark else DecimalRule(UNSETTLED, ".,", flexible=True)


def later_rule(
    column: Column, file: FileMarks, trained_on: str | None, given: str | None
) -> DecimalRule:
    """How a model's column is read in a later file. `trained_on` is the training file's verdict.

    An ambiguous number is read as in training, unless training gave no ground for that or this
    file contradicts it. The file can settle a number that would be refused alone, but never
    changes how one is read.
    """
    if given:
        return DecimalRule(given, flexible=column.strays == "error")
    mark, verdict = column.decimal, file.verdict
    if verdict == trained_on and verdict != mark:
        verdict = ""  # what the file shows was known when the column's mark was settled
    contrary = verdict in OTHER and verdict != mark
    if contrary and column.grouped:
        doubted = ".,"
    elif contrary:
        mark, doubted = verdict, OTHER[verdict]
    elif column.grouped or (mark and verdict == mark):
        doubted = ""
    elif not mark and file.provisional == ".":
        mark, doubted = ".", ","
    elif not mark or (mark == "." and verdict == ";"):
        mark, doubted = UNSETTLED, ".,"
    else:
        doubted = OTHER[mark]
    # Where strays are allowed, a number in the other convention is one, as it was in training.
    flexible = contrary or mark == UNSETTLED or column.strays == "error"
    return DecimalRule(mark, doubted, flexible, wary=flexible)
