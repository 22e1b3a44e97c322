"""A table as it arrives, in a request's body or from a Python caller, and any options with it."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import FitlineError
from ..limits import MIB, Limits
from .files.handles import File, LocalFile, MemoryFile, read, spool
from .files.multipart import read_form
from .files.packing import decompress
from .files.paths import as_stream, is_file
from .formats.frames import Frame, Names, frame_source, standardise
from .formats.json_syntax import has_long_integers
from .formats.opening import identify, open_file, open_several
from .formats.records import column_source, json_source, read_document
from .formats.signatures import Format
from .formats.source import no_rows
from .reading import Reading
from .schema.plain import Schema
from .table import Table
from .values.columns import Batch


@dataclass(frozen=True)
class Upload:
    body: bytes | Path
    content_type: str = ""
    scratch: Path | None = None
    encoding: str = ""  # gzip or deflate, if the body as a whole is compressed

    def content(self, limits: Limits, limit: str = "max_unpacked_bytes") -> File:
        """The body, decompressed within this limit."""
        file: File = MemoryFile(self.body) if isinstance(self.body, bytes) else _Body(self.body)
        if self.encoding:
            return spool(decompress(file, self.encoding, limits, limit), self.scratch)
        return file


@dataclass(slots=True)
class Payload:
    """The options that a body carries, and its table: `data` and `y` in memory, or a `file`."""

    options: dict[str, Any]
    limits: Limits
    scratch: Path | None
    data: Any = None
    y: Any = None
    file: File | None = None
    format: Format = "json"
    may_be_infinite: bool = False  # JSON has no way to write an infinity
    rounded: File | None = None  # the JSON that `data` came from, if long integers may be rounded

    @property
    def empty(self) -> bool:
        return self.data is None and self.file is None

    def plain(self, schema: Schema) -> Batch | None:
        """The batch at once if the table is plain and in memory. It takes no reading options."""
        batch = schema.batch(self.data) if self.y is None else None
        if batch and self.may_be_infinite and np.isinf(batch.numbers).any():
            return None
        return batch

    def table(self, reading: Reading) -> Table:
        if file := self.file:
            how = (self.format, reading, self.limits, self.scratch)
            return Table(lambda expected: open_file(file, *how, expected), reading, self.scratch)
        if self.empty:
            raise no_rows()
        if isinstance(self.data, Frame):
            return Table(lambda _: frame_source(self.data, self.limits), reading)
        data, y = self.data, self.y
        if self.rounded and has_long_integers(read(self.rounded)):
            data, y, _ = read_document(self.rounded, self.limits)
        return Table(partial(json_source, data, y, self.limits), reading)


def unpack(upload: Upload, limits: Limits) -> Payload:
    file, scratch, content_type = upload.content(limits), upload.scratch, upload.content_type
    options: dict[str, Any] = {}
    if content_type[:19].lower() == "multipart/form-data":
        file, options = read_form(file, content_type, scratch)
    return _from_file(file, content_type, options, limits, scratch)


def unpack_json(body: bytes, limits: Limits) -> Payload:
    """As `unpack`, for a body that is already known to be a JSON document."""
    return _from_document(MemoryFile(body), limits, None)


def open_table(data: Any, y: Any, names: Names, limits: Limits, scratch: Path | None) -> Payload:
    """Any table that `Client` takes, read as it would be if it were posted."""
    if not is_file(data):
        data, y = standardise(data, y, names)
        return Payload({}, limits, scratch, data, y, may_be_infinite=True)
    with as_stream(data, y) as stream:
        assert stream is not None
        file: File
        if isinstance(data, bytes):
            file = MemoryFile(data)
        elif isinstance(data, str | os.PathLike) and Path(data).is_file():
            file = _Body(Path(data))
        else:
            file = spool(iter(partial(stream.read, MIB), b""), scratch)
    return _from_file(file, "", {}, limits, scratch)


def open_files(
    files: Sequence[File], reading: Reading, limits: Limits, scratch: Path | None = None
) -> Table:
    """Several files with the same columns, in any order, as one table."""
    return Table(partial(open_several, files, reading, limits, scratch), reading, scratch)


def from_columns(columns: Mapping[str, Any], limits: Limits, named: bool = True) -> Table:
    """A table of lists or flat arrays. Unless `named`, they count by position, like a matrix's."""
    return Table(lambda _: column_source(columns, None, limits, named), Reading())


def _from_file(
    file: File, content_type: str, options: dict[str, Any], limits: Limits, scratch: Path | None
) -> Payload:
    if not file.size:
        return Payload(options, limits, scratch)
    file, format = identify(file, content_type, limits, scratch)
    if format != "json":
        return Payload(options, limits, scratch, file=file, format=format)
    payload = _from_document(file, limits, scratch)
    for key in options:
        if key in payload.options and str(payload.options[key]) != options[key]:
            raise FitlineError("invalid_table", f"{key[:40]!r} is in both the form and its file.")
    payload.options = options | payload.options
    return payload


def _from_document(file: File, limits: Limits, scratch: Path | None) -> Payload:
    # Most small documents go the short way, where a long code would be noticed.
    small = file.size <= MIB
    data, y, options = read_document(file, limits, exact=not small)
    return Payload(options, limits, scratch, data, y, rounded=file if small else None)


class _Body(LocalFile):
    name = ""  # its name on the server would mean nothing in a message
