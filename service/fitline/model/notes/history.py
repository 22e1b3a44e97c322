"""Notes on rows that were read twice, and on what an update leaves as it was."""

from ...errors import Note
from ...terms.category import Category
from ...terms.gap import Gap
from ...terms.smooth import Smooth
from ..bounds import ENOUGH_RESIDUALS
from ..checks.repeats import Repeats
from ..fitted import FittedModel, Training
from ..phrases import joined
from .outliers import MAX_LISTED


def duplicates(training: Training, repeats: Repeats | None, is_sampled: bool) -> list[Note]:
    if repeats is None:
        return []
    harm = "so intervals and standard errors are too narrow"
    if not training.split:
        harm = "and held-out rows have twins in training, so errors and intervals look too small"
    if repeats.sent_before:
        message = (
            f"The model had already learned from these rows, or from many of them. They now count "
            f"twice, {harm}. Go back to the version before, and send only new rows."
        )
        return [Note(code="duplicate_rows", message=message)]
    count = "Many" if is_sampled else len(repeats.rows)
    message = (
        f"{count} rows repeat an earlier row in every column that the model uses. Each copy "
        f"counts, {harm}. Unless they are separate observations, remove the copies."
    )
    return [Note(code="duplicate_rows", message=message, rows=repeats.rows[:MAX_LISTED].tolist())]


def staleness(training: Training, earlier: FittedModel) -> list[Note]:
    """What an update has not done that training on all the rows would do."""
    options, terms = training.options, earlier.training.parts.whole.terms.others
    choices = []
    if options.method == "auto":
        choices.append("the terms and their penalties")
    else:
        if options.degree == "auto":
            choices.append("the degree")
        if any(isinstance(term, Smooth) for term in terms):
            choices.append("the curves' knots")
        if any(isinstance(term, Category) and term.kept is not None for term in terms):
            choices.append("the levels that are pooled")
    if options.transform == "auto" or (options.method == "auto" and options.transform is None):
        choices.append("the transform")
    if any(isinstance(term, Gap) for term in terms):
        choices.append("how gaps are filled")

    figures = []
    if training.errors:
        figures.append("the scores")
    if earlier.predictor.noise.calibration and training.parts.whole.rows >= ENOUGH_RESIDUALS:
        figures.append("calibrated intervals")
    ratios = training.variance_ratios
    if ratios and (ratios.unequal or ratios.clustered is not None):
        figures.append("robust or clustered standard errors")

    sentences = []
    if choices:
        sentences.append(f"An update does not choose again {joined(choices, 'or')}.")
    if figures:
        sentences.append(
            f"The earlier rows are not kept, so {joined(figures, 'and')} are now approximate."
        )
    if training.split and training.split.by == "time":
        sentences.append("The test rows are the latest, but their share may differ from test_size.")
    if not sentences:
        return []
    sentences.append("If the new rows are unlike the old, train on all the rows together.")
    return [Note(code="stale", message=" ".join(sentences))]
