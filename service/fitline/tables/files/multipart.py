"""A multipart form: its one file, and its other fields."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from python_multipart.multipart import MultipartParser, parse_options_header

from ...errors import FitlineError
from ...limits import MIB
from .handles import File, blocks, parsing, spool

_FIELD_COST = 50  # bytes that even an empty field counts for


def read_form(body: File, content_type: str, scratch: Path | None) -> tuple[File, dict[str, Any]]:
    """A field that is repeated gives a list; one left empty, as browsers send them, is omitted."""
    fields: list[tuple[str, bytearray]] = []
    values: dict[str, list[str]] = {}
    with parsing("multipart form"):
        file = spool(_content(body, content_type, fields), scratch)
        for name, value in fields:
            if value:
                values.setdefault(name, []).append(value.decode())
    return file, {name: texts if len(texts) > 1 else texts[0] for name, texts in values.items()}


def _content(body: File, content_type: str, fields: list[tuple[str, bytearray]]) -> Iterator[bytes]:
    """The file's bytes as they are parsed; the other fields are left in `fields`."""
    header, content, ended = bytearray(), bytearray(), list[bool]()

    def begin() -> None:
        disposition = header[header.lower().index(b"content-disposition") :].partition(b"\n")[0]
        given = parse_options_header(bytes(disposition))[1]
        name = "file" if b"filename" in given else given[b"name"].decode()
        if name == "file" and any(value is content for _, value in fields):
            raise FitlineError("invalid_table", "The form has several files. Send one, as `file`.")
        fields.append((name, content if name == "file" else bytearray()))
        header.clear()

    callbacks: Any = {
        "on_header_field": lambda data, start, end: header.extend(data[start:end]),
        "on_header_value": lambda data, start, end: header.extend(data[start:end]),
        "on_header_end": lambda: header.extend(b"\n"),
        "on_headers_finished": begin,
        "on_part_data": lambda data, start, end: fields[-1][1].extend(data[start:end]),
        "on_end": lambda: ended.append(True),
    }
    parser = MultipartParser(parse_options_header(content_type)[1][b"boundary"], callbacks)
    for block in blocks(body):
        parser.write(block)
        yield bytes(content)
        content.clear()
        if sum(len(value) + _FIELD_COST for _, value in fields) > MIB:
            detail = "The form's options are over 1 MiB. Send the table as the field `file`."
            raise FitlineError("too_large", detail)
    if not ended:
        raise ValueError("no closing boundary")
