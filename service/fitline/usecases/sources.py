"""Where a training's table comes from, and who maps over its pieces."""

from ..options import Sourcing
from ..tables import Payload, Table
from .context import Context


def open_table(context: Context, asked: Sourcing, payload: Payload) -> tuple[Context, Table]:
    return context, payload.table(asked)
