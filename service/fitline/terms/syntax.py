"""Terms as users write them, such as `smooth(hour)*holiday`. The text is parsed, never run."""

import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from ..errors import FitlineError
from ..tables import quote
from .calendar import Calendar
from .log import Log
from .protocol import Term
from .smooth import Smooth


class Function(NamedTuple):
    """What makes the term from its feature, and the kinds of column that it takes."""

    make: Callable[[str], Term]
    kinds: tuple[str, ...]


FUNCTIONS = {
    "smooth": Function(Smooth, ("number", "date")),
    "log": Function(Log, ("number",)),
    "weekday": Function(partial(Calendar, part="weekday"), ("date",)),
    "month": Function(partial(Calendar, part="month"), ("date",)),
    "hour": Function(partial(Calendar, part="hour"), ("date",)),
}
_NAME = r"(?:`(?:[^`]|``)++`|[^`*(),]++)"  # inside backticks, two stand for one
_PART = rf"\s*+(?:(\w++)\s*+\(\s*+({_NAME})\s*+\)|({_NAME}))\s*+"
_TERM = re.compile(rf"{_PART}(?:\*{_PART})?")


class Part(NamedTuple):
    """A column, and the function of it, if there is one."""

    function: str | None
    column: str


def parse_term(text: str) -> list[Part]:
    """Its one part, or the two of a product."""
    match = _TERM.fullmatch(text)
    if not match:
        raise bad_term(text, "is not a term")
    parts = []
    for function, argument, bare in (match.group(1, 2, 3), match.group(4, 5, 6)):
        if function and function.lower() not in FUNCTIONS:
            raise bad_term(text, f"has the unknown function {quote(function)}")
        if argument or bare:
            parts.append(Part(function and function.lower(), _unquoted(argument or bare)))
    if len(parts) == 1 and not parts[0].function:
        raise bad_term(text, "is neither a function of a column nor a product")
    return parts


def bad_term(text: str, fault: str) -> FitlineError:
    detail = (
        f"The term {quote(text)} {fault}. Write smooth(age), log(area), weekday(date), month(date) "
        "or hour(date), or a product of two parts, as in smoker*bmi or smooth(hour)*holiday. Put "
        "backticks around an awkward name, and repeat the option for each term."
    )
    return FitlineError("invalid_option", detail, option="terms")


def _unquoted(name: str) -> str:
    name = name.strip()
    return name[1:-1].replace("``", "`") if name.startswith("`") else name
