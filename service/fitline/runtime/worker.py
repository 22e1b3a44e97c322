"""A worker process: runs the tasks that its server sends on standard input, one at a time."""

import os
import signal
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..errors import FitlineError
from .allocator import reuse_memory
from .pipe import WorkerBug, frame, out_of_memory, read_frames, trace
from .scratch import scratch_space

MAX_INHERITED = 256  # a server opens its socket early, so its descriptor is below this
ORPHAN_SECONDS = 0.25  # how long a busy worker may outlive its server


def _receive() -> Any:
    try:
        return read_frames(sys.stdin.buffer)
    except EOFError:  # the server has gone
        os._exit(0)


def _die_with_server(server: int) -> None:
    """On Linux and macOS alike, a process gets another parent when its own has died."""
    while os.getppid() == server:
        time.sleep(ORPHAN_SECONDS)
    os._exit(0)


def _defer_to_server() -> None:
    os.closerange(
        3, MAX_INHERITED
    )  # uvloop passes on the listening socket, which must close on time
    for number in (signal.SIGINT, signal.SIGTERM):  # the server lets work in flight finish
        signal.signal(number, signal.SIG_IGN)
    threading.Thread(target=_die_with_server, args=[int(sys.argv[1])], daemon=True).start()
    os.nice(10)  # small predictions come first
    with suppress(OSError):  # when Linux runs out of memory, it kills this process first
        Path("/proc/self/oom_score_adj").write_text("1000")


def main() -> None:
    _defer_to_server()  # before the imports, which take a while
    from ..limits import MIB
    from ..store import Store
    from .context import Context

    reuse_memory(32 * MIB)
    replies = os.fdopen(os.dup(1), "wb")
    for stream in (1, 2):  # what a library prints would land in a reply, or put data in the log
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)

    def send(kind: str, value: Any) -> None:
        replies.write(frame((kind, value)))
        replies.flush()

    held = None

    def model(name: str, version: int | None) -> Any:
        nonlocal held
        send("model", (name, version))
        found = _receive()
        if isinstance(found, FitlineError):
            raise found
        held = found or held  # the server does not send the same one twice
        return held

    def progress(stage: str, share: float) -> None:
        send("progress", (stage, share))

    settings = _receive()
    context = Context(settings, Store(settings.store), progress, model)
    while True:
        task, args, kwargs = _receive()
        try:
            with scratch_space():
                send("result", task(context, *args, **kwargs))
        except FitlineError as error:
            send("error", error)
        except MemoryError:
            send("error", out_of_memory())
        except BaseException as error:  # a panic in a Rust library is no Exception
            send("error", WorkerBug(trace(error)))
        del args, kwargs  # an idle worker holds no table


if __name__ == "__main__":
    main()
