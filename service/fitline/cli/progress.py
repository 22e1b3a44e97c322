"""A progress bar on standard error."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from typing import Any

from ..client.bodies import Progress


@contextmanager
def progress_bar() -> Iterator[Progress | None]:
    """Only for a terminal, and only once there is progress to report."""
    if not sys.stderr.isatty():
        yield None
        return
    with ExitStack() as stack:

        @cache
        def started() -> Any:
            from rich import console, progress

            bar = progress.Progress(
                progress.SpinnerColumn(),
                progress.TextColumn("{task.description}", markup=False),
                progress.BarColumn(),
                progress.TaskProgressColumn(),
                console=console.Console(stderr=True),
                transient=True,
            )
            # A total past 1 keeps the spinner turning between stages.
            return partial(stack.enter_context(bar).update, bar.add_task("", total=1 + 1e-9))

        def report(stage: str, share: float) -> None:
            started()(description=stage, completed=share)

        yield report
