"""Mapping over a table's pieces on a Dask cluster, which does the scheduling and the retries."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

from ..errors import FitlineError, Note, missing_extra
from ..tables import File, Table

try:
    import distributed
except ImportError:
    raise missing_extra("dask", "Dask") from None

CONNECT_SECONDS = 3
WORKER_SECONDS = 120  # a cluster that scales from nothing needs this long for its first worker
AHEAD = 4  # pieces in flight for each thread: none idles, and results do not pile up
RETRIES = 2
_READ_HERE = Note(
    code="not_distributed",
    message="Archives, workbooks, JSON documents and UTF-16 text cannot be read in parts, so "
    "the service read this source itself. Store it as Parquet or plain CSV to use the cluster.",
)


class Cluster:
    def __init__(self, address: str) -> None:
        self._address = address
        self._splittable = True

    def adopt(self, table: Table, files: Sequence[File]) -> Table:
        """The table, which on opening decides whether the cluster is used. It is not if a file had
        to be unpacked here, since each of its pieces would take the whole file along."""

        def open_source(expected: Any) -> Any:
            source = table.open(expected)
            self._splittable = {getattr(part, "file", None) for part in source.parts} <= {*files}
            if self._splittable:
                return source
            return replace(source, notes=[*source.notes, _READ_HERE])

        return replace(table, open=open_source)

    def map(self, function: Callable[[Any], Any], items: Sequence[Any]) -> Iterator[Any]:
        """The results come in order, so that the model is the same as one machine's."""
        if self._splittable:
            return self._distribute(function, items)
        return map(function, items)

    def _distribute(self, function: Callable[[Any], Any], items: Sequence[Any]) -> Iterator[Any]:
        dask: Any = distributed  # much of it has no annotations
        try:
            with dask.Client(
                self._address, timeout=CONNECT_SECONDS, set_as_default=False
            ) as client:
                # Bound to its function, an item is spared Dask's search for futures inside it.
                submit = partial(client.submit, pure=False, retries=RETRIES)
                futures = (submit(partial(function, item)) for item in items)
                threads = max(sum(client.nthreads().values()), 1)
                in_flight = deque(islice(futures, AHEAD * threads))
                client.wait_for_workers(1, timeout=WORKER_SECONDS)
                while in_flight:
                    yield in_flight.popleft().result()
                    in_flight.extend(islice(futures, 1))
        except FitlineError:
            raise
        except Exception as error:
            detail = (
                f"The Dask cluster failed ({type(error).__name__}). Check that its scheduler and "
                "workers are up, and run the same version of fitline."
            )
            raise FitlineError("cluster_unavailable", detail) from error
