"""A worker process: runs the tasks that its server sends on standard input, one at a time."""

import os
import pickle
import select
import signal
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from ..errors import FitlineError
from .memory import reuse_memory
from .pipe import WorkerBug, frame, trace
from .scratch import scratch_space

INHERITED = 256  # a server opens its socket early, so its descriptor is below this


def _receive(pipe: IO[bytes]) -> Any:
    size = int.from_bytes(pipe.read(8))
    return pickle.loads(pipe.read(size)) if size else os._exit(0)


def _die_with_server() -> None:
    hang_up = select.poll()
    hang_up.register(sys.stdin, 0)
    hang_up.poll()
    os._exit(0)


def _defer_to_server() -> None:
    os.closerange(3, INHERITED)  # uvloop passes on the listening socket, which must close on time
    for number in (signal.SIGINT, signal.SIGTERM):  # the server lets work in flight finish
        signal.signal(number, signal.SIG_IGN)
    threading.Thread(target=_die_with_server, daemon=True).start()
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

    def model(*asked: Any) -> Any:
        nonlocal held
        send("model", asked)
        if isinstance(found := _receive(sys.stdin.buffer), FitlineError):
            raise found
        held = found or held  # the server does not send the same one twice
        return held

    settings = _receive(sys.stdin.buffer)
    context = Context(settings, Store(settings.store), lambda *news: send("progress", news), model)
    while True:
        task, args, kwargs = _receive(sys.stdin.buffer)
        try:
            with scratch_space():
                send("result", task(context, *args, **kwargs))
        except FitlineError as error:
            send("error", error)
        except MemoryError:
            detail = "The service ran out of memory for this request. Try fewer terms."
            send("error", FitlineError("out_of_memory", detail))
        except BaseException as error:  # a panic in a Rust library is no Exception
            send("error", WorkerBug(trace(error)))
        del args, kwargs  # an idle worker holds no table


if __name__ == "__main__":
    main()
