"""What calamine does not tell of an xlsx or ods workbook: its size once unpacked, its hidden
rows, and formulas that were never calculated."""

import io
import re
import zipfile
from array import array
from collections import Counter
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from xml.etree import ElementTree
from xml.parsers import expat

from ...limits import MIB, Limits
from ..files.handles import check_size, parsing
from ..files.packing import open_zip

_GRID_CELL_BYTES = 32  # calamine holds a sheet as a full grid, however few cells are filled
_OVERLAP = 1024  # bytes of one block that are searched again with the next
_PLACE = rb"""\sr=["']([A-Za-z]+)([0-9]{1,10})["']"""
_CELL = re.compile(_PLACE + rb"[^<>]*+(?<!/)>")
_SHARED = re.compile(rb"<(?:\w+:)?si[\s>/]|</(?:\w+:)?sst")  # where each starts, and the last ends
_SHARED_USE = re.compile(rb"""t=["']s["'][^<>]*+>\s*+<(?:\w+:)?v>\s*+([0-9]++)""")
_HIDDEN_ROW = re.compile(rb"""<row r=["']([0-9]{1,10})["'][^<>]*?\shidden=["'](?:1|true)["']""")
# A formula that gives text may well give none, so those are passed over.
_FORMULA = re.compile(
    _PLACE + rb"""(?![^<>]*\st=["']str)[^<>]*+><f\b[^<>]*+>(?:[^<]*+</f>)?"""
    rb"(?:<v>(0?)</v>|<v ?/>)?</c>"
)


@dataclass
class SheetFacts:
    """Rows and columns count from 1."""

    hidden_rows: set[int] = field(default_factory=set)
    uncalculated: set[tuple[int, int]] = field(default_factory=set)  # row and column


def inspect_xlsx(content: bytes, limits: Limits) -> dict[str, SheetFacts]:
    """The facts of each sheet, by its name. Sizes are measured by unpacking."""
    total, facts = 0, dict[str, SheetFacts]()
    starts, uses = array("q"), Counter[bytes]()
    with open_zip(io.BytesIO(content), "xlsx workbook") as archive:
        for member in archive.infolist():
            check_size(
                total + member.file_size, limits, "max_workbook_bytes", "The workbook's content"
            )
            total += member.file_size
        sheets, zero_is_unset = _workbook_part(archive)
        for member in archive.infolist():
            name = PurePosixPath(member.filename).name
            sheet = facts.setdefault(sheets[name], SheetFacts()) if name in sheets else SheetFacts()
            width, height, size, before = 0, 0, 0, b""
            with archive.open(member) as stream:
                while block := stream.read(MIB):
                    text, size = before + block, size + len(block)
                    if cells := _CELL.findall(text):
                        letters, numbers = map(set, zip(*cells, strict=True))
                        width = max(width, *map(_column_number, letters))
                        height = max(height, *map(int, numbers))
                    check_grid(width * height, limits)
                    _gather(sheet, text, zero_is_unset)
                    uses.update(_SHARED_USE.findall(text))
                    if name.lower() == "sharedstrings.xml":
                        ends = (match.end() for match in _SHARED.finditer(text))
                        starts.extend(size - len(text) + end for end in ends if end > len(before))
                    before = block[-_OVERLAP:]
        # A shared string is stored once, but copied into each cell that uses it.
        for digits, times in uses.items():
            if (index := int(digits)) + 1 < len(starts):
                total += times * (starts[index + 1] - starts[index])
    _check_content(total, limits)
    return facts


def _workbook_part(archive: zipfile.ZipFile) -> tuple[dict[str, str], bool]:
    """Each sheet's name by its file's; and whether the workbook asks to be calculated when it is
    opened, as those do whose writer stored 0 for every formula."""
    elements = []
    for name in archive.namelist():
        if name.endswith(("workbook.xml", "workbook.xml.rels")):
            with parsing("xlsx workbook", ElementTree.ParseError):
                elements += [
                    each.attrib for each in ElementTree.fromstring(archive.read(name)).iter()
                ]
    files = {
        each["Id"]: PurePosixPath(each.get("Target", "")).name for each in elements if "Id" in each
    }
    sheets = {}
    for attributes in elements:
        for key, value in attributes.items():
            if key.endswith("}id") and value in files and "name" in attributes:
                sheets[files[value]] = attributes["name"]
    return sheets, any(each.get("fullCalcOnLoad") in ("1", "true") for each in elements)


def _gather(sheet: SheetFacts, text: bytes, zero_is_unset: bool) -> None:
    if b"hidden=" in text:
        sheet.hidden_rows.update(map(int, _HIDDEN_ROW.findall(text)))
    if b"<f" in text:
        for letters, row, zero in _FORMULA.findall(text):
            if zero_is_unset or not zero:
                sheet.uncalculated.add((int(row), _column_number(letters)))


def _column_number(letters: bytes) -> int:
    return sum((letter & 31) * 26**place for place, letter in enumerate(letters[:-9:-1]))


def check_grid(cells: int, limits: Limits) -> None:
    _check_content(_GRID_CELL_BYTES * cells, limits)


def _check_content(size: int, limits: Limits) -> None:
    check_size(size, limits, "max_workbook_bytes", "The workbook's content")


def inspect_ods(content: bytes, limits: Limits) -> dict[str, SheetFacts]:
    walker, parser = _OdsWalker(limits), expat.ParserCreate()
    parser.StartElementHandler, parser.CharacterDataHandler = walker.element, walker.text
    with open_zip(io.BytesIO(content), "ods workbook") as archive:
        _check_content(sum(member.file_size for member in archive.infolist()), limits)
        with archive.open("content.xml") as stream, parsing("ods workbook", expat.ExpatError):
            parser.ParseFile(stream)
    return walker.sheets


class _OdsWalker:
    """Follows the rows and cells of an ods file, where one element may stand for a million."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.sheets: dict[str, SheetFacts] = {}
        self.sheet, self.hidden = SheetFacts(), False
        self.row = self.column = 0  # the last that the current element stands for
        self.row_repeats = self.copies = 1
        self.width = 0
        self.earlier_grids = self.grid = self.characters = 0  # bytes

    def element(self, name: str, attributes: dict[str, str]) -> None:
        if name == "table:table":
            self.sheet = self.sheets.setdefault(attributes.get("table:name", ""), SheetFacts())
            self.earlier_grids += self.grid
            self.row = self.width = self.grid = 0
        elif name == "table:table-row":
            self.row_repeats = abs(int(attributes.get("table:number-rows-repeated", 1)))
            self.row, self.column = self.row + self.row_repeats, 0
            self.hidden = attributes.get("table:visibility", "visible") != "visible"
        elif name in ("table:table-cell", "table:covered-table-cell"):
            self._cell(attributes)
        elif name == "text:s":  # a run of spaces
            self._grow(abs(int(attributes.get("text:c", 1))))

    def text(self, data: str) -> None:
        self._grow(len(data))

    def _cell(self, attributes: dict[str, str]) -> None:
        repeats = abs(int(attributes.get("table:number-columns-repeated", 1)))
        self.column, self.copies = self.column + repeats, 0
        if any(key.startswith("office:") for key in attributes):
            self.copies, self.width = repeats * self.row_repeats, max(self.width, self.column)
            self.grid = _GRID_CELL_BYTES * self.width * self.row
            self._grow(len(attributes.get("office:string-value", "")))
            if self.hidden:
                self.sheet.hidden_rows.update(range(self.row - self.row_repeats + 1, self.row + 1))
        elif "table:formula" in attributes and "calcext:value-type" not in attributes:
            self.sheet.uncalculated.add((self.row, self.column))

    def _grow(self, characters: int) -> None:
        self.characters += characters * self.copies
        _check_content(self.earlier_grids + self.grid + self.characters, self.limits)
