from dataclasses import dataclass
from pathlib import Path

import pytest

from fitline.store import Store
from tests.buckets import seaweed


@dataclass
class Place:
    """A store's location, and a way to its files that does not go through fitline."""

    location: str
    env: dict

    def read(self, key):
        if self.env:
            return bytes(seaweed().client(self.location).get(key).bytes())
        return Path(self.location, key).read_bytes()

    def write(self, key, data):
        if self.env:
            seaweed().client(self.location).put(key, data)
        else:
            Path(self.location, key).write_bytes(data)


@pytest.fixture(scope="module", params=["folder", "bucket"])
def place(request, tmp_path_factory):
    if request.param == "folder":
        return Place(str(tmp_path_factory.mktemp("store")), {})
    return Place(seaweed().new_url(), seaweed().env)


@pytest.fixture
def store(place, monkeypatch):
    for name, value in place.env.items():
        monkeypatch.setenv(name, value)
    return Store(place.location)
