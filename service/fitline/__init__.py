"""Linear regression: `fit` a model in process, or call a fitline service with a `Client`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .client import AsyncClient, Client
    from .errors import FitlineError
    from .library import Model, fit, load

__all__ = ["AsyncClient", "Client", "FitlineError", "Model", "fit", "load"]
_MODULES = {
    "AsyncClient": ".client",
    "Client": ".client",
    "FitlineError": ".errors",
    "Model": ".library",
    "fit": ".library",
    "load": ".library",
}


def __getattr__(name: str) -> Any:
    """Imported at first use, so that the server and its workers do not pay for the client."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name], __name__), name)
