"""Immutable model versions and which of them is live, in a folder or a bucket."""

from .index import Index, damaged_index, index_key
from .versions import Store, Superseded

__all__ = ["Index", "Store", "Superseded", "damaged_index", "index_key"]
