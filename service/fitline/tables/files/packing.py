"""A table out of its gzip or zip wrapping, within the limit on unpacked size."""

import gzip
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import IO

from ...errors import FitlineError
from ...limits import MIB, Limits
from ..values.notation import quote
from .handles import File, check_size, parsing

WINDOW_BITS = {"gzip": 16 + zlib.MAX_WBITS, "deflate": zlib.MAX_WBITS}  # how zlib names them
_BOMB_BYTES, _BOMB_RATIO = 64 * MIB, 100  # no real table packs this well for this long
_BESIDE_A_TABLE = re.compile(
    r"(readme|licen[cs]e|datapackage|metadata)(?![a-z]).*|.*\.(md|pdf|html|docx?|png|jpe?g|names)",
    re.IGNORECASE,
)
_LISTED = 10  # members in one message


def decompress(
    file: File, encoding: str, limits: Limits, limit: str = "max_unpacked_bytes"
) -> Iterator[bytes]:
    """The content of a gzip or deflate file."""
    size = 0
    with parsing(f"{encoding} file", zlib.error), file.open() as packed:
        for block in _gunzip(packed) if encoding == "gzip" else _inflate(packed):
            size += len(block)
            expected = size
            if size > _BOMB_BYTES and size > _BOMB_RATIO * packed.tell():
                expected = size * file.size // packed.tell()  # judge the whole by its start
            check_size(expected, limits, limit, f"The {encoding} file's content")
            yield block


def _gunzip(packed: IO[bytes]) -> Iterator[bytes]:
    with gzip.GzipFile(fileobj=packed, mode="rb") as stream:
        while block := stream.read(MIB):
            yield block


def _inflate(packed: IO[bytes]) -> Iterator[bytes]:
    decompressor = zlib.decompressobj(WINDOW_BITS["deflate"])
    while not decompressor.eof:
        data = decompressor.unconsumed_tail or packed.read(2**16)
        block = decompressor.decompress(data, MIB)
        if not data and not block:
            raise EOFError
        yield block


@contextmanager
def open_zip(stream: IO[bytes], what: str = "zip archive") -> Iterator[zipfile.ZipFile]:
    errors = (zipfile.BadZipFile, zlib.error, NotImplementedError)
    with parsing(what, *errors), zipfile.ZipFile(stream) as archive:
        for member in archive.infolist():
            if member.flag_bits & 1:
                raise FitlineError("invalid_table", f"The {what} has a password. Remove it.")
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                detail = f"The {what} is packed by another method than deflate. Unpack it first."
                raise FitlineError("invalid_table", detail)
        yield archive


def unzip(file: File, limits: Limits) -> Iterator[bytes]:
    """The one table in a zip archive."""
    with file.open() as packed, open_zip(packed) as archive:
        member = _only_table(archive)
        # A member gives no more bytes than it declares.
        check_size(member.file_size, limits, "max_unpacked_bytes", "The zip archive's content")
        with archive.open(member) as stream:
            while block := stream.read(MIB):
                yield block


def _only_table(archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    members = [
        member
        for member in archive.infolist()
        if member.file_size and not PurePosixPath(member.filename).name.startswith(".")
    ]
    tables = [m for m in members if not _BESIDE_A_TABLE.fullmatch(PurePosixPath(m.filename).name)]
    # A text file is the table only where nothing else can be.
    typed = [m for m in tables if PurePosixPath(m.filename).suffix.lower() not in ("", ".txt")]
    tables = typed or tables or members
    if len(tables) == 1:
        return tables[0]
    names = ", ".join(quote(member.filename) for member in tables[:_LISTED]) or "nothing"
    detail = f"The zip archive holds {names}. Send one table, alone or as the only one in a zip."
    raise FitlineError("invalid_table", detail)
