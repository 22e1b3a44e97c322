"""The one place that tells a format from a file's first bytes."""

import json
import re
from typing import Literal

from ...errors import FitlineError

Format = Literal[
    "json", "jsonl", "csv", "parquet", "arrow", "xlsx", "xls", "ods", "gzip", "zip", "other"
]
HEAD = 4096  # bytes that show a format
_MAGIC: dict[Format, re.Pattern[bytes]] = {
    "gzip": re.compile(rb"\x1f\x8b"),
    "zip": re.compile(rb"PK(\x03\x04|\x05\x06)"),  # which may be a workbook
    "xls": re.compile(rb"\xd0\xcf\x11\xe0"),
    "parquet": re.compile(rb"PAR1[\0-\x1f]"),
    "arrow": re.compile(rb"ARROW1\0|\xff{4}"),
}
_NOT_READ = {
    "a Stata file": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01",
    "an SPSS file": rb"\$FL[23]",
    "a SAS file": rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}",
    "an R data file": rb"RD[XA][23]\n|X\n\0\0",
    "an SQLite database": rb"SQLite format 3\0",
    "an HDF5 file": rb"\x89HDF",
    "a numpy file": rb"\x93NUMPY",
    "an Avro file": rb"Obj\x01",
    "a Feather file of version 1": rb"FEA1\0",
    "a Python pickle": rb"\x80[\x02-\x05]",
    "a PDF document": rb"%PDF",
    "an image": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a",
    "an HTML or XML document": rb"\s*<([!?h]|table)",
    "a zstd archive": rb"\x28\xb5\x2f\xfd",
    "an xz archive": rb"\xfd7zXZ",
    "a bzip2 archive": rb"BZh\d1AY",
    "a 7-Zip or RAR archive": rb"7z\xbc\xaf|Rar!\x1a",
    "a tar archive": rb"(?s:.{257})ustar[\0 ]",
}
_ANY_NOT_READ = re.compile(b"|".join(_NOT_READ.values()))
_JSON = re.compile(rb'\s*(\{|\[\s*([\[\]{"]|[-\d.]+\s*[,\]]|null|true|false|NaN|$))')
_WRAPPED = re.compile(rb"\s*+(```|//)[^\r\n]*+\s*+(\{|\[\s*+[\[{])")
_NEXT_RECORD = re.compile(rb"\s*\{")


def format_of(start: bytes, content_type: str = "") -> Format:
    """The format of a file that begins with `start`. Its bytes are believed before its content
    type. A first record of JSON Lines must lie within `start`."""
    if start[:1] != b"{":
        head = start[:HEAD]
        for format, magic in _MAGIC.items():
            if magic.match(head):
                return format
        if _ANY_NOT_READ.match(head):
            return "other"
        encoding = json.detect_encoding(head)
        if encoding != "utf-8":
            start = start.decode(encoding, "ignore").encode()
        if _WRAPPED.match(start):
            return "other"
        if not _JSON.match(start):
            return "csv"
        if start.lstrip()[:1] == b"[":
            return "json"
    if "ndjson" in content_type or "jsonl" in content_type:
        return "jsonl"
    first, _, rest = start.lstrip().partition(b"\n" if b"\n" in start else b"\r")
    return "jsonl" if _NEXT_RECORD.match(rest) and first.rstrip().endswith(b"}") else "json"


def not_read(start: bytes) -> FitlineError:
    """The refusal of a file whose format is "other"."""
    for kind, magic in _NOT_READ.items():
        if re.match(magic, start):
            return unread_kind(kind)
    detail = "The JSON starts with a code fence or a comment. Send the JSON alone."
    return FitlineError("invalid_json", detail)


def unread_kind(kind: str) -> FitlineError:
    detail = f"This is {kind}, which is not read. Send CSV, xlsx, Parquet, Arrow or JSON."
    return FitlineError("invalid_table", detail)
