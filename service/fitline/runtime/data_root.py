"""Where a training's table comes from, and who maps over its pieces."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO

from ..errors import FitlineError
from ..model.runner import Runner
from ..options import Sourcing
from ..tables import File, LocalFile, Payload, Table, open_files
from .context import Context

MAX_PATTERN = 1024  # the longest key that S3 allows


def open_table(context: Context, asked: Sourcing, payload: Payload) -> tuple[Runner, Table]:
    if asked.source is None:
        return context.runner, payload.table(asked)
    settings = context.settings
    if not settings.data_root:
        raise _refusal("source is off. Post the table, or have FITLINE_DATA_ROOT set.")
    if not payload.empty or payload.y is not None:
        raise _refusal("The request has both a table and a source. Send one of them.")
    files = _find(settings.data_root, _checked(asked.source))
    if settings.dask_scheduler:
        from .cluster import Cluster

        cluster = Cluster(settings.dask_scheduler)
        table = cluster.adopt(open_files(files, asked, settings), files)
        return Runner(context.progress, cluster.map), table
    scratch = None
    if _worth_keeping(files, settings.max_upload_bytes):
        scratch = payload.scratch
    return context.runner, open_files(files, asked, settings, scratch)


def _worth_keeping(files: list[File], most: int) -> bool:
    """Whether parsed pieces should wait on disk between passes. Local Parquet is quicker to read
    again, and no source may need more room than an upload."""
    quick = all(isinstance(file, LocalFile) and file.name.endswith(".parquet") for file in files)
    return not quick and sum(file.size for file in files) <= most


def _checked(source: str) -> str:
    path = PurePosixPath(source)
    is_plain = source.isprintable() and len(source) <= MAX_PATTERN and "://" not in source
    is_inside = bool(path.parts) and not path.is_absolute() and not _hidden(str(path))
    recursive_parts = [part for part in path.parts if "**" in part]
    is_pattern = recursive_parts in ([], ["**"]) and path.name != "**"
    if not (is_plain and is_inside and is_pattern):
        raise _refusal(
            "source must be a path under the data root, like sales/*.parquet or sales/**/*.csv: "
            "no URL, no leading /, no part that starts with a dot, and ** for one folder at most."
        )
    return str(path)


def _hidden(name: str) -> bool:
    return any(part.startswith(".") for part in name.split("/"))


def _find(root: str, pattern: str) -> list[File]:
    """The matching files in the order of their names, which is the order of the rows."""
    found: Sequence[File]
    if root.startswith("s3://"):
        from .objects import find_objects

        found = find_objects(root, pattern)
    else:
        found = _find_files(Path(root).resolve(), pattern)
    files = [file for file in found if not _hidden(file.name)]
    if not files:
        raise _no_match()
    return sorted(files, key=lambda file: file.name)


@dataclass(frozen=True)
class _DataFile(LocalFile):
    """A file whose name, in messages, is its path under the data root."""

    place: str
    length: int

    @property
    def name(self) -> str:
        return self.place

    @property
    def size(self) -> int:
        return self.length

    def open(self) -> IO[bytes]:
        with _readable(self.place):
            return super().open()


def _find_files(root: Path, pattern: str) -> list[_DataFile]:
    files = []
    with _readable("The source"):
        for path in filter(Path.is_file, root.glob(pattern)):
            real = path.resolve()
            if not real.is_relative_to(root):
                raise _no_match()  # in the same words, so as not to tell what lies outside
            size = real.stat().st_size
            if size:
                place = os.fsencode(path.relative_to(root)).decode(errors="replace")
                files.append(_DataFile(real, place, size))
    return files


@contextmanager
def _readable(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        detail = f"{name} cannot be read: {error.strerror}. Each process needs it at the same path."
        raise _refusal(detail) from None


def _no_match() -> FitlineError:
    detail = "source matches no file with content, or a link that leaves the data root."
    return FitlineError("source_not_found", detail, option="source")


def _refusal(detail: str) -> FitlineError:
    return FitlineError("invalid_source", detail, option="source")
