"""Where a request's work runs. One estimate of its seconds decides, on every route.

Up to LOOP_SECONDS it runs on the event loop, up to LIGHT_SECONDS in a light worker, and beyond
that in a heavy one. The estimate is the time to read the table, plus the model's `Workload`.
"""

import math
from contextlib import suppress

import numpy as np

from ..errors import FitlineError
from ..model.fitted import ServedModel
from ..model.predict import answer
from ..options import PredictOptions
from ..tables import Batch, Labels, count

LOOP_SECONDS = 0.02
LIGHT_SECONDS = 0.1  # which also bounds a light reply, the only kind that passes through memory
UNKNOWN = math.inf

# Seconds on one core, rounded up.
BYTE = 2e-9
VALUE = 60e-9  # to become a Python object, and then part of an array
CONTAINER = 250e-9  # the same, for a list or an object
SPELLING = 5e-6  # of a text that has to be read on its own
COLUMN = 50e-6  # through the general reader
LENIENT_PARSER = 8  # times slower, for JSON that only Python's own parser takes
SHORT_BODY = 4096  # bytes that are quick whatever they hold


def reading(body: bytes) -> float:
    """To parse JSON or CSV. Commas and brackets tell how many values it has, at most."""
    if len(body) <= SHORT_BODY:
        return len(body) * CONTAINER
    containers = count(body, b"[") + count(body, b"{")
    seconds = len(body) * BYTE + count(body, b",") * VALUE + containers * CONTAINER
    if b"N" in body and b"NaN" in body:  # the first search is by far the quicker
        seconds *= LENIENT_PARSER
    return seconds


def answering(model: ServedModel, batch: Batch, options: PredictOptions) -> float:
    workload, rows = model.workload, int(batch.numbers.shape[1])
    if rows * workload.worst_row < LOOP_SECONDS / 2:  # spares a small request the search for gaps
        return rows * workload.worst_row
    features = batch.numbers[: workload.numeric]  # any weights come after them
    seconds = workload.predicting(rows, options.detailed)
    return seconds + workload.estimating_gaps(features, options.detailed)


def answering_unread(model: ServedModel, body: bytes, detailed: bool) -> float:
    """For a table that is still text, and whose rows are guessed from its commas and lines."""
    rows = max(count(body, b"\n"), count(body, b",") // max(model.workload.features, 1))
    return reading(body) + model.workload.predicting(rows + 1, detailed)


def warm_up(model: ServedModel, detailed: bool) -> None:
    """Have a model derive, and import, all that its predictions on the event loop will need."""
    _ = model.schema, model.trained, model.workload.worst_row
    if model.workload.predicting(1, detailed) > LOOP_SECONDS:
        return
    numbers = model.predictor.fills.means[:, None].copy()
    numbers[:1] = np.nan
    gaps = [Labels(np.array([-1], np.int32), ()) for _ in model.variables.categories]
    batch = Batch(numbers, gaps)
    if model.workload.estimating_gaps(numbers, detailed) > LOOP_SECONDS:
        numbers[:1] = model.predictor.fills.means[0]
    trials = [PredictOptions()]
    if detailed:
        trials = [PredictOptions(interval=0.95), PredictOptions(explain=True)]
        trials.append(PredictOptions(interval=0.95, interval_method="least_squares"))
    for options in trials:
        with suppress(FitlineError):  # such as a model with too few rows for an interval
            answer(model, batch, options)
