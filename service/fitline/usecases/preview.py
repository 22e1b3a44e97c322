"""How a table would be read, before anything is learned from it."""

from ..options import PreviewOptions
from ..replies import Preview
from ..runtime.context import Context, Post
from ..tables import Dataset

FIRST_ROWS = 5
Values = dict[str, list[float | str | None]]


def preview(context: Context, post: Post) -> Preview:
    asked, payload = post.open(PreviewOptions, context.settings)
    table = payload.table(asked)
    dataset = table.survey(target=None, ignore=asked.ignore, categorical=asked.categorical)
    return Preview(
        rows=dataset.rows, table=dataset.report, first=_first(dataset), notes=dataset.notes
    )


def _first(dataset: Dataset) -> Values:
    batch = dataset.pieces[0].load()
    numbers = iter(batch.numbers[:, :FIRST_ROWS].tolist())
    labels = (
        [each.names[code] if code >= 0 else None for code in each.codes[:FIRST_ROWS]]
        for each in batch.labels
    )
    return {c.name: next(labels if c.kind == "category" else numbers) for c in dataset.columns}
