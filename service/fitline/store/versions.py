"""A model is a folder of numbered files and an index that says which count and which is live.

A version's file is written first and the index swapped second, so a crash in between changes
nothing, and every change is one atomic step on any back end.
"""

import re
import secrets
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import orjson

from ..errors import FitlineError
from . import model_file
from .backend import Backend
from .folder import Folder


@dataclass(frozen=True)
class Index:
    """Each version's entry has an `id` that no other training shares, whatever its number."""

    name: str
    live: int | None = None
    last: int = 0
    versions: dict[int, dict[str, Any]] = field(default_factory=dict)

    def resolve(self, version: int | None) -> int:
        """The number of the version asked for, or of the live one."""
        if not self.versions:
            detail = f"There is no model '{self.name}'. Train it, or see GET /models."
            raise FitlineError("model_not_found", detail)
        if (number := version or self.live) is None:
            detail = (
                f"'{self.name}' has no live version. Name one, or PUT /models/{self.name}/live."
            )
            raise FitlineError("version_not_found", detail)
        if number not in self.versions:
            detail = f"'{self.name}' has no version {number}. See /models/{self.name}/versions."
            raise FitlineError("version_not_found", detail)
        return number


class Superseded(Exception):
    """The version that a new one was built on is no longer the live one."""


class Store:
    def __init__(self, location: str) -> None:
        self.backend: Backend = _open(location)

    def names(self) -> list[str]:
        folders = (key.partition("/")[0] for key in self.backend.find("*/index.json"))
        return sorted(re.sub(r"\+(.)", lambda mark: mark[1].upper(), name) for name in folders)

    def index(self, name: str) -> Index:
        """Empty if there is no such model."""
        return _parse(name, self.backend.read(index_key(name)))

    def load(self, name: str, version: int) -> dict[str, Any]:
        label = f"Version {version} of the model '{name}'"
        if (data := self.backend.read(_file_key(name, version))) is None:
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
        data, version = model_file.encode(document), self.index(name).last + 1
        while not self.backend.swap(_file_key(name, version), None, data):
            version += 1
        entry = entry | {"id": secrets.token_hex(8)}

        def add(index: Index) -> Index:
            if successor_of and index.versions.get(index.live or 0, {}).get("id") != successor_of:
                raise Superseded
            # Of two trainings that overlap, the higher number stays live.
            newest = activate and (successor_of or version > (index.live or 0))
            versions = dict(sorted((index.versions | {version: entry}).items()))
            return Index(
                name, version if newest else index.live, max(version, index.last), versions
            )

        try:
            self._change(name, add)
        except (Superseded, FitlineError) as error:
            # A swap that failed may have landed, and one that went unanswered may yet do so.
            unanswered = getattr(error, "code", "") == "store_unavailable"
            with suppress(FitlineError):
                if not unanswered and version not in self.index(name).versions:
                    self.backend.remove(_file_key(name, version))
            raise
        return version

    def promote(self, name: str, version: int) -> None:
        self.load(name, version)  # a damaged version must not become the live one
        self._change(name, lambda index: replace(index, live=index.resolve(version)))

    def delete(self, name: str, version: int | None) -> None:
        """One version, whose number is then never used again, or the whole model."""

        def without(index: Index) -> Index:
            index.resolve(version or next(iter(index.versions), None))
            if version and version == index.live:
                detail = f"Version {version} is live. Make another live first, or delete the model."
                raise FitlineError("version_is_live", detail)
            kept = {n: entry for n, entry in index.versions.items() if version and n != version}
            return replace(index, versions=kept)

        before = self._change(name, without)
        for number in [version] if version else before.versions:
            self.backend.remove(_file_key(name, number))

    def _change(self, name: str, change: Callable[[Index], Index]) -> Index:
        """Returns the index that was replaced."""
        while True:
            old = self.backend.read(index_key(name))
            before = _parse(name, old)
            after = change(before)
            new = orjson.dumps(after, option=orjson.OPT_NON_STR_KEYS) if after.versions else None
            if self.backend.swap(index_key(name), old, new):
                return before


def _open(location: str) -> Backend:
    if location.startswith("s3://"):
        from .bucket import Bucket

        return Bucket(location)
    if "://" in location:
        raise FitlineError("invalid_setting", "The store must be a folder or s3://bucket/prefix.")
    return Folder(location)


def _folder(name: str) -> str:
    """A capital becomes + and its small letter: some file systems do not tell the two apart."""
    return name if name.islower() else re.sub("[A-Z]", lambda mark: "+" + mark[0].lower(), name)


def index_key(name: str) -> str:
    return f"{_folder(name)}/index.json"


def _file_key(name: str, version: int) -> str:
    return f"{_folder(name)}/{version}.joblib"


def _parse(name: str, data: bytes | None) -> Index:
    if data is None:
        return Index(name)
    try:
        index = orjson.loads(data)
        versions = {int(number): entry for number, entry in index["versions"].items()}
        return Index(name, index["live"], index["last"], versions)
    except (ValueError, KeyError, TypeError, AttributeError):
        detail = f"The index of '{name}' is damaged. Restore {index_key(name)}, or remove it."
        raise FitlineError("model_damaged", detail) from None
