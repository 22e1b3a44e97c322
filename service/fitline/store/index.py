"""A model's index: which versions count, and which of them is live."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import orjson

from ..errors import FitlineError

MAX_VERSION = 2**53  # the integers that JSON carries exactly


@dataclass(frozen=True)
class Index:
    """`last` is the highest number ever used, and `deleting` has the numbers whose files are still
    to be removed. Each version's entry has an `id` that no other training shares."""

    name: str
    live: int | None = None
    last: int = 0
    versions: dict[int, dict[str, Any]] = field(default_factory=dict)
    deleting: list[int] = field(default_factory=list)

    @classmethod
    def decode(cls, name: str, data: bytes | None) -> "Index":
        """An empty index if there is no data."""
        if data is None:
            return cls(name)
        try:
            fields = orjson.loads(data)
            versions = {int(number): entry for number, entry in fields["versions"].items()}
            index = cls(name, fields["live"], fields["last"], versions, fields.get("deleting", []))
            if index._is_consistent():
                return index
        except (ValueError, KeyError, TypeError, AttributeError):
            pass
        raise damaged_index(name)

    def encode(self) -> bytes | None:
        """None if there is nothing left to record."""
        if not self.versions and not self.deleting:
            return None
        return orjson.dumps(self, option=orjson.OPT_NON_STR_KEYS)

    @property
    def live_id(self) -> str | None:
        if self.live is None:
            return None
        return str(self.versions[self.live]["id"])

    def require_versions(self) -> None:
        if not self.versions:
            detail = f"There is no model '{self.name}'. Train it, or see GET /models."
            raise FitlineError("model_not_found", detail)

    def resolve(self, version: int | None) -> int:
        """The number of the version asked for, or of the live one."""
        self.require_versions()
        number = version or self.live
        if number is None:
            detail = (
                f"'{self.name}' has no live version. Name one, or PUT /models/{self.name}/live."
            )
            raise FitlineError("version_not_found", detail)
        if number not in self.versions:
            detail = f"'{self.name}' has no version {number}. See /models/{self.name}/versions."
            raise FitlineError("version_not_found", detail)
        return number

    def _is_consistent(self) -> bool:
        numbers = [*self.versions, *self.deleting]
        if type(self.last) is not int or type(self.deleting) is not list:
            return False
        if not all(type(n) is int and 0 < n <= self.last < MAX_VERSION for n in numbers):
            return False
        if not numbers or len(set(numbers)) < len(numbers):
            return False
        ids = {entry["id"] for entry in self.versions.values() if type(entry["id"]) is str}
        if len(ids) < len(self.versions):
            return False
        return self.live is None or (type(self.live) is int and self.live in self.versions)


def damaged_index(name: str) -> FitlineError:
    detail = (
        f"The index of '{name}' is damaged. Restore {index_key(name)}, or DELETE /models/{name}."
    )
    return FitlineError("model_damaged", detail)


@lru_cache(maxsize=4096)  # every prediction asks
def index_key(name: str) -> str:
    return f"{folder_of(name)}/index.json"


def folder_of(name: str) -> str:
    """A capital becomes + and its small letter: some file systems do not tell the two apart."""
    if name.islower():
        return name
    return re.sub("[A-Z]", lambda capital: "+" + capital[0].lower(), name)


def name_of(folder: str) -> str:
    return re.sub(r"\+(.)", lambda mark: mark[1].upper(), folder)
