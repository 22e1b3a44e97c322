"""What passes between a server and its workers."""

import pickle
import traceback
from collections.abc import Iterator
from typing import IO, Any

from ..errors import FitlineError

BLOCK = 2**20


class WorkerBug(Exception):
    """An unexpected error in a task; its argument is the trace."""


def out_of_memory() -> FitlineError:
    detail = "The service ran out of memory for this request. Try fewer terms."
    return FitlineError("out_of_memory", detail)


def frame(message: Any) -> bytes:
    """A pickle, after its length in 8 bytes."""
    data = pickle.dumps(message, protocol=5)
    return len(data).to_bytes(8) + data


def frames(message: Any) -> Iterator[memoryview]:
    """As `frame`, in small blocks, and without copying the arrays: a large model would hold the
    event loop up. Their sizes go first, then their bytes, and then the rest of the message."""
    buffers: list[pickle.PickleBuffer] = []
    data = pickle.dumps(message, protocol=5, buffer_callback=buffers.append)
    parts = [*(buffer.raw() for buffer in buffers), memoryview(data)]
    yield memoryview(frame([len(part) for part in parts]))
    for part in parts:
        for start in range(0, len(part), BLOCK):
            yield part[start : start + BLOCK]


def read_frames(pipe: IO[bytes]) -> Any:
    """The message that `frames` wrote. Raises EOFError if the pipe was closed."""
    sizes = pickle.loads(pipe.read(int.from_bytes(pipe.read(8))))
    *buffers, data = (pipe.read(size) for size in sizes)
    return pickle.loads(data, buffers=buffers)


def trace(error: BaseException) -> list[str]:
    """Where an error arose, without its message, which might quote data."""
    if isinstance(error, WorkerBug):
        return list(error.args[0])
    calls = traceback.extract_tb(error.__traceback__)
    places = [f"{call.filename}:{call.lineno} {call.name}" for call in calls]
    return [*places, type(error).__name__]
