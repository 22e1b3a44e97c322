"""What is worth telling the person who trained a model."""

import numpy as np

from ...arrays import Array
from ...errors import Note
from ...regression.aliasing import Alias
from ...regression.collinearity import NearDependency
from ...regression.fit import Fit
from ...regression.least_squares import Solution
from ...replies import Scores
from ..checks import Findings
from ..fitted import Training
from ..loading import SplitTable
from ..validation import Validation
from .coefficients import aliasing, cancellation, collinearity, more_terms_than_rows
from .generalisation import generalisation
from .history import duplicates, staleness
from .leaks import leaks
from .outliers import outliers
from .ranking import ranked

__all__ = ["on_coefficients", "on_rows", "ranked", "staleness"]


def on_rows(
    training: Training,
    table: SplitTable,
    findings: Findings,
    validation: Validation,
    fit: Fit,
    scores: Scores,
    fold_errors: Array,
) -> list[Note]:
    sample, variables = validation.sample, table.variables
    far = outliers(training, variables, findings, validation)
    named = [row for note in far if note["column"] == variables.target.name for row in note["rows"]]
    spoiled = set(sample.parts[np.isin(sample.positions, named)].tolist())
    return [
        *leaks(sample.rows, variables.target.name, fit),
        *far,
        *duplicates(training, findings.repeats, len(sample) < table.rows),
        *generalisation(training, scores, fold_errors, bool(far), spoiled),
    ]


def on_coefficients(
    training: Training,
    fit: Fit,
    plain: Solution | None,
    aliases: list[Alias],
    near: list[NearDependency],
) -> list[Note]:
    """`plain` is least squares on the served rows. An automatic model has none, since its
    penalties settle all that these notes are about."""
    if plain is None:
        return []
    return [
        *more_terms_than_rows(training, plain),
        *aliasing(training, fit, aliases),
        *collinearity(training, near),
        *cancellation(fit),
    ]
