"""What passes between a server and its workers."""

import pickle
import traceback
from typing import Any

from ..errors import FitlineError


class WorkerBug(Exception):
    """An unexpected error in a task; its argument is the trace."""


def out_of_memory() -> FitlineError:
    detail = "The service ran out of memory for this request. Try fewer terms."
    return FitlineError("out_of_memory", detail)


def frame(message: Any) -> bytes:
    data = pickle.dumps(message, protocol=5)
    return len(data).to_bytes(8) + data


def trace(error: BaseException) -> list[str]:
    """Where an error arose, without its message, which might quote data."""
    if isinstance(error, WorkerBug):
        return list(error.args[0])
    frames = traceback.extract_tb(error.__traceback__)
    return [*(f"{f.filename}:{f.lineno} {f.name}" for f in frames), type(error).__name__]
