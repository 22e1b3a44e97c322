"""Bytes to typed column batches: `unpack` a request, then `survey` or `conform` its table.

Polars, calamine and chardet are imported only when a file needs them, so that a process
which answers JSON stays light.
"""

from .files.handles import File, LocalFile
from .files.packing import WINDOW_BITS
from .files.paths import as_stream, is_file
from .files.text import count
from .formats.frames import Frame, Names, standardise
from .formats.json_syntax import parse
from .formats.signatures import format_of
from .formats.source import Expected, Source, no_rows, positional_names
from .payload import Payload, Upload, from_columns, open_files, open_table, unpack, unpack_json
from .reading import Conventions, Reading, Remembered, Report
from .schema.dataset import Dataset, Piece
from .schema.plain import Schema
from .table import Table
from .values.columns import Batch, Column, Labels
from .values.convert import sentinels
from .values.dates import FIRST_DAY, LAST_DAY
from .values.levels import Levels, level_key
from .values.notation import TRUTHS, fold, parse_number, quote
from .writing import free_name, kept_first, kept_values, write_arrow, write_csv

__all__ = [
    "FIRST_DAY",
    "LAST_DAY",
    "TRUTHS",
    "WINDOW_BITS",
    "Batch",
    "Column",
    "Conventions",
    "Dataset",
    "Expected",
    "File",
    "Frame",
    "Labels",
    "Levels",
    "LocalFile",
    "Names",
    "Payload",
    "Piece",
    "Reading",
    "Remembered",
    "Report",
    "Schema",
    "Source",
    "Table",
    "Upload",
    "as_stream",
    "count",
    "fold",
    "format_of",
    "free_name",
    "from_columns",
    "is_file",
    "kept_first",
    "kept_values",
    "level_key",
    "no_rows",
    "open_files",
    "open_table",
    "parse",
    "parse_number",
    "positional_names",
    "quote",
    "sentinels",
    "standardise",
    "unpack",
    "unpack_json",
    "write_arrow",
    "write_csv",
]
