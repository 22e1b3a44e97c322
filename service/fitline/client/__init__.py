"""The Python clients. `AsyncClient` holds the logic, and `Client` runs it without an event loop."""

from .asynchronous import AsyncClient
from .blocking import Client
from .connection import DEFAULT_URL

__all__ = ["DEFAULT_URL", "AsyncClient", "Client"]
