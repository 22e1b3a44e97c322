"""A request's body, out of its wrappings."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from ..errors import FitlineError
from ..limits import Limits
from .columns import Batch
from .files import File, LocalFile, MemoryFile
from .formats import identify, open_file
from .forms import read_form
from .plain import Schema
from .reading import Reading
from .records import json_source, read_document
from .source import no_rows
from .table import Table


@dataclass(frozen=True)
class Upload:
    body: bytes | Path
    content_type: str = ""
    scratch: Path | None = None


@dataclass(slots=True)
class Payload:
    """The options that a body carries, and its table: JSON `data` and `y`, or a `file`."""

    options: dict[str, Any]
    limits: Limits
    scratch: Path | None
    data: Any = None
    y: Any = None
    file: File | None = None
    format: str = "json"

    @property
    def empty(self) -> bool:
        return self.data is None and self.file is None

    def plain(self, schema: Schema) -> Batch | None:
        """The batch at once if the table is plain JSON. It takes no reading options."""
        return schema.batch(self.data) if self.y is None else None

    def table(self, reading: Reading) -> Table:
        if file := self.file:
            how = (self.format, reading, self.limits, self.scratch)
            return Table(lambda expected: open_file(file, *how, expected), reading, self.scratch)
        if self.empty:
            raise no_rows()
        return Table(partial(json_source, self.data, self.y, self.limits), reading)


def unpack(upload: Upload, limits: Limits) -> Payload:
    body, scratch, content_type = upload.body, upload.scratch, upload.content_type
    file: File = MemoryFile(body) if isinstance(body, bytes) else _Body(body)
    options: dict[str, Any] = {}
    if content_type[:19].lower() == "multipart/form-data":
        file, options = read_form(file, content_type, scratch)
    if not file.size:
        return Payload(options, limits, scratch)
    file, format = identify(file, content_type, limits, scratch)
    if format != "json":
        return Payload(options, limits, scratch, file=file, format=format)
    data, y, document = read_document(file, limits)
    for key in options:
        if key in document and str(document[key]) != options[key]:
            raise FitlineError("invalid_table", f"{key[:40]!r} is in both the form and its file.")
    return Payload(options | document, limits, scratch, data, y)


class _Body(LocalFile):
    name = ""  # its name on the server would mean nothing in a message
