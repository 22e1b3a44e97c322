"""A model is a folder of numbered files and an index that says which count and which is live.

A version's file is written first and the index swapped second, so a crash in between changes
nothing, and every change is one atomic step on any back end. Deletion goes the other way: the
index first marks the files, so that whoever comes after a crash can remove them.
"""

import re
import secrets
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ..errors import FitlineError
from . import model_file
from .backend import Backend
from .index import Index, folder_of, index_key, name_of

RETRY_SECONDS = 2  # in an outage of S3, a quick refusal serves most callers best


class Superseded(Exception):
    """The version that a new one was built on is no longer the live one."""


class _FileDeleted(Exception):
    """A new version's file was deleted with its model, before the index could list it."""


class Store:
    def __init__(self, location: str, retry_seconds: float = RETRY_SECONDS) -> None:
        self.backend: Backend = _open(location, retry_seconds)

    def names(self) -> list[str]:
        keys = self.backend.find("*/index.json")
        return sorted(name_of(key.partition("/")[0]) for key in keys)

    def index(self, name: str) -> Index:
        """Empty if there is no such model."""
        return Index.decode(name, self.backend.read(index_key(name)))

    def load(self, name: str, version: int) -> dict[str, Any]:
        label = f"Version {version} of the model '{name}'"
        data = self.backend.read(_file_key(name, version))
        if data is None:
            self.index(name).resolve(version)  # it may have been deleted just now
            raise model_file.damaged(label)
        return model_file.decode(data, label)

    def publish(
        self,
        name: str,
        document: dict[str, Any],
        entry: dict[str, Any],
        activate: bool,
        successor_of: str | None = None,
    ) -> int:
        """Add a version. With `successor_of`, only while the version with that id is live."""
        data = model_file.encode(document)
        entry = entry | {"id": secrets.token_hex(8)}
        while True:
            with suppress(_FileDeleted):
                return self._add(name, data, entry, activate, successor_of)

    def promote(self, name: str, version: int) -> None:
        self.load(name, version)  # a damaged version must not become the live one
        self._change(name, lambda index: replace(index, live=index.resolve(version)))

    def delete(self, name: str, version: int | None) -> None:
        """Delete one version, whose number is then never used again, or the whole model."""
        if version is None:
            self._retire_model(name)
        else:
            self._change(name, lambda index: _without(index, version))
        self.finish_deletion(name)

    def finish_deletion(self, name: str) -> None:
        """Remove the files that the index marks. Any process may do so at any time. They go only
        while it still marks them, since a new model of the same name uses the same numbers."""
        key = index_key(name)
        while True:
            old = self.backend.read(key)
            index = Index.decode(name, old)
            if not index.deleting:
                return
            files = [_file_key(name, number) for number in index.deleting]
            finished = replace(index, deleting=[]).encode()
            if self.backend.remove_while(key, old, files) and self.backend.swap(key, old, finished):
                return

    def _add(
        self,
        name: str,
        data: bytes,
        entry: dict[str, Any],
        activate: bool,
        successor_of: str | None,
    ) -> int:
        start = self.index(name)
        version = start.last + 1
        while not self.backend.swap(_file_key(name, version), None, data):
            version += 1
        key = _file_key(name, version)

        def add(index: Index) -> Index:
            if successor_of and index.live_id != successor_of:
                raise Superseded
            # Deleting a model takes every file in its folder, even one that is not listed yet.
            if version in index.deleting or version in index.versions:
                raise _FileDeleted
            undisturbed = index.versions and index == start
            if not undisturbed and self.backend.read(key) != data:
                raise _FileDeleted
            live = index.live
            # Of two trainings that overlap, the higher number stays live.
            if activate and (successor_of or version > (live or 0)):
                live = version
            versions = dict(sorted((index.versions | {version: entry}).items()))
            return replace(index, live=live, last=max(version, index.last), versions=versions)

        try:
            self._change(name, add)
        except Superseded:
            self._discard(name, version, data)
            raise
        except FitlineError as error:
            if error.code != "store_unavailable":  # a swap that got no answer may yet land
                self._discard(name, version, data)
            raise
        return version

    def _discard(self, name: str, version: int, data: bytes) -> None:
        """Remove the file of a version that failed, unless its index was swapped after all."""
        key = _file_key(name, version)
        with suppress(FitlineError):
            if version not in self.index(name).versions and self.backend.read(key) == data:
                self.backend.remove(key)

    def _retire_model(self, name: str) -> None:
        """Swap the index, whatever it holds, for one that marks every file for removal."""
        key = index_key(name)
        while True:
            old = self.backend.read(key)
            numbers = self._file_numbers(name)
            if old is None and not numbers:
                Index(name).require_versions()
            retired = Index(name, last=max(numbers, default=0), deleting=numbers)
            try:
                if self.backend.swap(key, old, retired.encode()):
                    return
            except FitlineError as error:
                if error.code != "store_full":
                    raise
                # There is no room even for that, so the files go first.
                self.backend.remove_while(key, old, [_file_key(name, n) for n in numbers])

    def _file_numbers(self, name: str) -> list[int]:
        numbers = []
        for key in self.backend.find(f"{folder_of(name)}/*.joblib"):
            match = re.search(r"/([1-9][0-9]{0,14})\.joblib$", key)
            if match:
                numbers.append(int(match[1]))
        return sorted(numbers)

    def _change(self, name: str, change: Callable[[Index], Index]) -> None:
        """Swap the index for its changed self, and start again if another writer came first."""
        while True:
            old = self.backend.read(index_key(name))
            new = change(Index.decode(name, old)).encode()
            if self.backend.swap(index_key(name), old, new):
                return


def _without(index: Index, version: int) -> Index:
    if version in index.deleting:  # an earlier attempt was cut short
        return index
    if index.resolve(version) == index.live:
        detail = f"Version {version} is live. Make another live first, or delete the model."
        raise FitlineError("version_is_live", detail)
    kept = dict(index.versions)
    del kept[version]
    return replace(index, versions=kept, deleting=[*index.deleting, version])


def _open(location: str, retry_seconds: float) -> Backend:
    """Each back end is imported on demand: a bucket needs an extra, and a folder needs POSIX."""
    if location.startswith("s3://"):
        from .bucket import Bucket

        return Bucket(location, retry_seconds)
    if "://" in location:
        raise FitlineError("invalid_setting", "The store must be a folder or s3://bucket/prefix.")
    from .folder import Folder

    return Folder(location)


def _file_key(name: str, version: int) -> str:
    return f"{folder_of(name)}/{version}.joblib"
