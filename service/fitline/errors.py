"""What fitline tells a caller beside an answer, or in place of one."""

import errno
from typing import Any, NotRequired

from typing_extensions import TypedDict

DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class FitlineError(Exception):
    """A failure with a stable `code`, a `detail` that names the cause and the way out, and
    `facts` such as the `column`, `row` and `line` at fault."""

    def __init__(self, code: str, detail: str, **facts: Any) -> None:
        super().__init__(code, detail)
        self.code = code
        self.detail = detail
        self.facts = {key: value for key, value in facts.items() if value is not None}

    def __str__(self) -> str:
        return f"{self.code}: {self.detail}"

    @property
    def is_outage(self) -> bool:
        """Whether a service was absent or failed, as against refusing the request."""
        absent = self.code in ("unreachable", "timeout", "unexpected_reply")
        return absent or self.facts.get("status", 0) >= 500


def missing_extra(extra: str, purpose: str, **facts: Any) -> FitlineError:
    detail = f"{purpose} needs fitline[{extra}]. Install '.[{extra}]' from the checkout, "
    detail += "with the pip of the server's own environment."
    return FitlineError("missing_extra", detail, **facts)


class Note(TypedDict):
    """Something worth knowing about an answer. `rows` count from 0 into the posted data rows."""

    code: str
    message: str
    column: NotRequired[str]
    columns: NotRequired[list[str]]  # where it is about several
    rows: NotRequired[list[int]]
    choices: NotRequired[list[str]]  # of sheets or sections, the one that was read first
