"""Which rows of a model's own table were held out, and the fit that was tested on them."""

import numpy as np

from ..arrays import Index
from ..errors import FitlineError
from ..limits import Limits
from ..regression.split import HOLD_OUT
from ..replies import Curve, Residuals
from ..tables import Table
from ..terms.rows import Rows
from . import training
from .fitted import FittedModel
from .loading import Loaded, split_table
from .runner import Runner

CURVE_POINTS = 201


def with_hold_out(
    residuals: Residuals, model: FittedModel, table: Table, limits: Limits, runner: Runner
) -> Residuals:
    """The split is seeded, so the same table is dealt the same way again."""
    used = model.description.rows.used
    if residuals.total != used:
        detail = (
            f"The model learned from {used} rows and this table has {residuals.total}, so it is "
            "not the training table. Leave out split=true."
        )
        raise FitlineError("invalid_option", detail, option="split")
    dataset, variables = training.conform(table, model, runner)
    rows = split_table(dataset, variables, model.training.options, runner)
    held_out = np.concatenate(list(rows.map("counting", _held_out)))
    found = {
        "held_out": np.isin(residuals.rows, held_out).tolist(),
        "tested_fit": _tested_fit(model, table, limits, runner),
    }
    return residuals.model_copy(update=found)


def _held_out(loaded: Loaded) -> Index:
    positions: Index = loaded.batch.start + loaded.usable[loaded.parts == HOLD_OUT]
    return positions


def _tested_fit(model: FittedModel, table: Table, limits: Limits, runner: Runner) -> Curve | None:
    """For a model of one number, unless the fit that it serves is that same one."""
    options, inputs = model.training.options, model.description.inputs
    if len(inputs) != 1 or inputs[0].low is None or inputs[0].high is None:
        return None
    if not (options.refit and model.description.test):
        return None
    tested = training.fit(table, options.model_copy(update={"refit": False}), limits, runner)
    x = np.linspace(inputs[0].low, inputs[0].high, CURVE_POINTS)
    fitted = tested.predictor.predict(Rows(tested.variables.numeric, x[None], {})).values
    return Curve(x=x.tolist(), fitted=fitted.tolist())
