"""Bytes to typed column batches: `unpack` a request, then `survey` or `conform` its table.

Polars, calamine and chardet are imported only when a file needs them, so that a process
which answers JSON stays light.
"""

from .columns import Batch, Column, Labels
from .dataset import Dataset, Piece
from .files import File, LocalFile
from .formats import from_columns, open_files
from .plain import Schema
from .reading import Reading, Report
from .table import Table
from .upload import Payload, Upload, unpack
from .writing import write_arrow, write_csv

__all__ = [
    "Batch",
    "Column",
    "Dataset",
    "File",
    "Labels",
    "LocalFile",
    "Payload",
    "Piece",
    "Reading",
    "Report",
    "Schema",
    "Table",
    "Upload",
    "from_columns",
    "open_files",
    "unpack",
    "write_arrow",
    "write_csv",
]
