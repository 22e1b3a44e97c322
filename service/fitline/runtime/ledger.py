"""Jobs' records. They live in the store, so that any process can read or cancel any job."""

import re
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import orjson

from ..errors import FitlineError
from ..replies import Trained
from ..store import Store
from ..store.backend import Backend
from .context import Context, Post, Training

BEAT_SECONDS = 2
SILENCE_SECONDS = 10  # several beats, and room for replicas' clocks to differ a little
OUTAGE_SECONDS = 60  # how long finished work waits for the store to come back
KEEP_SECONDS = 24 * 3600
UPLOADING = "uploading"  # the stage of a reserved job, until its table has arrived
_FOLDER = "_jobs/"  # no model's name starts with _
_ID = re.compile("[0-9a-f]{32}")
# Where each stage starts and ends, in rough proportion to its time on a large CSV file.
_STAGES = {
    "reading": (0, 0.6),
    "counting": (0.6, 0.65),
    "encoding": (0.65, 0.7),
    "summarising": (0.7, 0.95),
    "fitting": (0.95, 0.99),
    "storing": (0.99, 1),
}


@dataclass(frozen=True)
class Record:
    """`replies.Job` as plain data. `beat` is when it was last written, and a job is `committed`
    once it may have stored its model, which is too late to cancel it."""

    id: str
    state: str = "queued"
    stage: str | None = None
    progress: float = 0
    result: dict[str, Any] | None = None
    error: dict[str, Any] | None = None
    committed: bool = False
    beat: float = 0

    @property
    def ended(self) -> bool:
        return self.state not in ("queued", "running")

    def at(self, stage: str, share: float) -> "Record":
        start, end = _STAGES[stage]
        progress = max(self.progress, round(start + share * (end - start), 3))
        return replace(self, state="running", stage=stage, progress=progress)

    def storing(self) -> "Record":
        return replace(self.at("storing", 0), committed=True)

    def succeeded(self, result: dict[str, Any]) -> "Record":
        return replace(self, state="succeeded", stage=None, progress=1, result=result)

    def failed(self, error: FitlineError) -> "Record":
        facts = {"code": error.code, "detail": error.detail, **error.facts}
        return replace(self, state="failed", stage=None, error=facts)


class Ledger:
    """Every change is one atomic swap, and the first end that a job comes to is final."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._last_outage = 0.0

    def open(self, stage: str | None = None) -> Record:
        now = time.time()
        record = Record(f"{int(now):08x}{secrets.token_hex(12)}", stage=stage, beat=now)
        if not self._backend.swap(_FOLDER + record.id, None, orjson.dumps(record)):
            raise FitlineError("store_unavailable", "The store did not take the job. Retry.")
        return record

    def claim(self, job: str) -> Record:
        """Take a reserved job for a table that has arrived. It may have been cancelled."""

        def claimed(record: Record) -> Record:
            if record.stage != UPLOADING:
                raise FitlineError("job_in_use", "This job already has its table. Reserve another.")
            return replace(record, stage=None)

        record = self.change(job, claimed)
        if record.ended and record.state != "cancelled":
            raise FitlineError("job_in_use", "This job has already ended. Reserve another.")
        return record

    def abandon(self, job: str) -> Record:
        """End a reserved job whose table was cut short."""
        error = FitlineError("upload_stalled", "The upload was cut short, so nothing was stored.")

        def abandoned(record: Record) -> Record:
            if record.stage == UPLOADING:
                return record.failed(error)
            return record

        return self.change(job, abandoned)

    def change(self, job: str, change: Callable[[Record], Record]) -> Record:
        """Apply a change to a job that has not ended, and return the record as it then stands."""
        while True:
            old, before = self._read(job)
            if before.ended:
                return before
            after = change(before)
            if after == before:
                return before
            after = replace(after, beat=time.time())
            if self._backend.swap(_FOLDER + job, old, orjson.dumps(after)):
                return after

    def insist(self, job: str, change: Callable[[Record], Record]) -> Record:
        """As `change`, but wait out a short outage."""
        deadline = time.monotonic() + OUTAGE_SECONDS
        while True:
            try:
                return self.change(job, change)
            except FitlineError as error:
                if error.code != "store_unavailable" or time.monotonic() > deadline:
                    raise
            time.sleep(0.5)

    def look(self, job: str) -> Record:
        return self.change(job, self._fail_if_silent)

    def cancel(self, job: str) -> Record:
        def cancelled(record: Record) -> Record:
            record = self._fail_if_silent(record)
            if record.ended or record.committed:
                return record
            return replace(record, state="cancelled", stage=None)

        return self.change(job, cancelled)

    def sweep(self) -> None:
        """Remove expired records. An id starts with its time, so young ones need not be read."""
        oldest = f"{_FOLDER}{int(time.time() - KEEP_SECONDS):08x}"
        for key in self._backend.find(_FOLDER + "*"):
            if key < oldest and not _parse(self._backend.read(key)):
                self._backend.remove(key)

    def _read(self, job: str) -> tuple[bytes | None, Record]:
        data = None
        try:
            if _ID.fullmatch(job):
                data = self._backend.read(_FOLDER + job)
        except FitlineError:
            self._last_outage = time.time()
            raise
        record = _parse(data)
        if record:
            return data, record
        detail = "There is no such job. A job is kept for a day after it ends."
        raise FitlineError("job_not_found", detail)

    def _fail_if_silent(self, record: Record) -> Record:
        """Fail a job whose heartbeat has stopped. Time in an outage of the store does not count."""
        if record.stage == UPLOADING:  # no process runs it yet
            return record
        if time.time() - max(record.beat, self._last_outage) < SILENCE_SECONDS:
            return record
        detail = "The process running this job died. "
        if record.committed:
            detail += "It may have stored its version first: see the model's versions."
        else:
            detail += "It stored nothing. Send it again."
        return record.failed(FitlineError("worker_died", detail))


def _parse(data: bytes | None) -> Record | None:
    """None for a record that is absent, damaged or expired."""
    with suppress(ValueError, TypeError):
        record = Record(**orjson.loads(data or b""))
        if time.time() - record.beat < KEEP_SECONDS:
            return record
    return None


def run_job(context: Context, job: str, task: Training, post: Post) -> Trained:
    """Run a training task, which may store its model only if the job has not ended by then."""

    def progress(stage: str, share: float) -> None:
        if stage == "storing":
            ledger = Ledger(context.store.backend)
            if ledger.insist(job, Record.storing).ended:
                raise FitlineError("cancelled", "The job was cancelled.")
        context.progress(stage, share)

    progress("reading", 0)
    patient_store = Store(context.settings.store, retry_seconds=OUTAGE_SECONDS)
    return task(replace(context, store=patient_store, progress=progress), post)
