"""Immutable model versions and which of them is live, in a folder or a bucket."""

from .versions import Index, Store, Superseded, index_key

__all__ = ["Index", "Store", "Superseded", "index_key"]
