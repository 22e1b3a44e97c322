"""How a process of the service keeps its memory."""

import ctypes
from contextlib import suppress

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # mallopt's parameters


def reuse_memory(block: int) -> None:
    """Keep freed blocks of up to this size, a few of them, for the next use. glibc would hand
    them back to the system, and faulting them in again costs more than the work done in them."""
    with suppress(AttributeError):  # other C libraries have no such setting
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_MMAP_THRESHOLD, block)
        mallopt(_TRIM_THRESHOLD, 4 * block)
