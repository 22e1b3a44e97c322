"""A model in forms that other systems can run: its `Formula` as JSON, SQL or ONNX."""

from typing import Literal, Self

from pydantic import Field

from ..errors import FitlineError
from ..options import Count, Pinned


class ExportOptions(Pinned):
    format: Literal["json", "sql", "onnx"] = Field("json", description="The form to write.")
    max_gaps: Count | None = Field(
        None,
        description="For `sql`: how many gaps in one row to estimate from its other features. "
        "By default as many as keep the text short; 0 gives the shortest.",
    )

    def check(self) -> Self:
        if self.max_gaps is not None and self.format != "sql":
            detail = (
                f"format={self.format} would ignore the option 'max_gaps'. "
                "Leave it out, or set format=sql."
            )
            raise FitlineError("unused_option", detail, option="max_gaps")
        return self
