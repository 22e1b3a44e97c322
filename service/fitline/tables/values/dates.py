"""Dates and timestamps as people write them, in days since 1970-01-01 UTC."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

FIRST_DAY, LAST_DAY = -719_162, 2_932_896  # of the years 1 to 9999
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_NAIVE_EPOCH = datetime(1970, 1, 1)
_ISO = re.compile(
    r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d{1,9})?)?(Z|[-+]\d\d:\d\d)?)?"
    r"|\d{8}T\d{4}(\d\d(\.\d{1,9})?)?(Z|[-+]\d\d(\d\d)?)?|\d{4}-W\d\d-[1-7]"
)
_SHORTEST, _HAS_YEAR = len("1Q20"), re.compile(r"\d\d")  # these rule most words out at once
_DAY = timedelta(days=1)
_PIVOT = 69  # POSIX: two-digit years from here on are 19xx
_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:n]: i for i, name in enumerate(_NAMES.split(), 1) for n in (3, 4, 9)}
_TIME = (
    r"(?:(?:t|,? +|_)(?P<hour>\d\d?)(?:[:.](?P<minute>\d\d)(?:[:.](?P<second>\d\d(?:[.,]\d+)?))?)?"
    r" ?(?P<half>[ap]m)? ?(?:z|utc|gmt)? ?(?:(?P<sign>[-+])(?P<zh>\d\d?):?(?P<zm>\d\d)?)?)?"
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_FULL_YEAR = r"(?P<year>(?:18|19|20)\d\d)"
_FORMS = [
    re.compile(_WEEKDAY + form + _TIME, re.ASCII)
    for form in (
        r"(?P<year>\d{4})([-/.])(?P<month>\d\d?|[a-z]{3})\2(?P<day>\d\d?)",
        r"(?P<first>\d\d?)([-/.])(?P<other>\d\d?)\2" + _YEAR,
        r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[- /]?(?P<month>[a-z]{3,9})[.,]?[- /]?" + _YEAR,
        r"(?P<month>[a-z]{3,9})\.?[- ](?P<day>\d\d?)(?:st|nd|rd|th)?,?[- ]" + _YEAR,
        r"(?P<year>\d{4})年(?P<month>\d\d?)月(?:(?P<day>\d\d?)日)?",
        r"(?P<year>(?:19|20)\d\d)[-/](?P<month>\d\d)",
        r"(?P<month>\d\d?)[- /](?P<year>(?:19|20)\d\d)",
        r"(?P<month>[a-z]{3,9})[.,]?[- /]?" + _FULL_YEAR,
        _FULL_YEAR + r"[-/ ]?(?P<month>[a-z]{3,9})",
        r"(?P<month>[a-z]{3,9})(?:[-/]| ?')(?P<year>\d\d)",
    )
]
# A month, a quarter, a half-year or an ISO week, with the year first or last.
_PERIODS = [
    re.compile(form, re.ASCII)
    for form in (
        _FULL_YEAR + r"[-/ :._]?(?P<span>[mqhsw])(?P<count>\d\d?)",
        r"(?P<span>[qhw])(?P<count>\d\d?)[-/ ]" + _FULL_YEAR,
        r"(?P<span>q)(?P<count>\d)(?:[-/ ]| ?'|(?=20\d\d))" + _YEAR,
        r"(?P<count>\d)(?P<span>q)[-/ ']?" + _YEAR,
    )
]
_MONTHS_IN = {"m": 1, "q": 3, "h": 6, "s": 6}


class Date(NamedTuple):
    """A value under each order of day and month: None where that order gives no date."""

    day_first: float | None
    month_first: float | None

    @property
    def ambiguous(self) -> bool:
        return None not in self and self.day_first != self.month_first


def parse_date(text: str, local: bool = False) -> Date | None:
    """With `local`, any offset from UTC is disregarded, which leaves the wall-clock time."""
    if len(text) < _SHORTEST or not _HAS_YEAR.search(text):
        return None
    if _ISO.fullmatch(text):  # by far the commonest spelling, and ten times as quick this way
        with suppress(ValueError):
            moment = datetime.fromisoformat(text)
            if local:
                moment = moment.replace(tzinfo=None)
            days = (moment - (_EPOCH if moment.tzinfo else _NAIVE_EPOCH)) / _DAY
            return Date(days, days)
    text = " ".join(text.lower().split())
    match = next(filter(None, (form.fullmatch(text) for form in _FORMS)), None)
    if match is None:
        start = _period_start(text)
        return None if start is None else Date(start, start)
    parts = match.groupdict("")
    if local:
        parts["zh"] = parts["zm"] = ""
    if "first" in parts:
        first, other = parts["first"], parts["other"]
        date = Date(_days(parts, first, other), _days(parts, other, first))
    else:
        date = Date(*[_days(parts, parts.get("day") or "1", parts["month"])] * 2)
    return None if date == (None, None) else date


def _period_start(text: str) -> float | None:
    match = next(filter(None, (form.fullmatch(text) for form in _PERIODS)), None)
    if match is None:
        return None
    year, count = _year(match["year"]), int(match["count"])
    try:
        if match["span"] == "w":
            start = datetime.fromisocalendar(year, count, 1)
        else:
            start = datetime(year, 1 + (count - 1) * _MONTHS_IN[match["span"]], 1)
    except ValueError:
        return None
    return (start - _NAIVE_EPOCH) / _DAY


def _year(digits: str) -> int:
    year = int(digits)
    if len(digits) == 2:
        year += 1900 if year >= _PIVOT else 2000
    return year


def _days(parts: dict[str, str], day: str, month: str) -> float | None:
    year = _year(parts["year"])
    hour, minute, zone_hours, zone_minutes = (
        int(parts[key] or 0) for key in ("hour", "minute", "zh", "zm")
    )
    if parts["half"]:
        hour = hour % 12 + 12 * (parts["half"] == "pm")
    try:
        moment = datetime(year, _MONTHS.get(month) or int(month), int(day), hour, minute, 0, 0, UTC)
    except ValueError:
        return None
    offset = (60 * zone_hours + zone_minutes) * (-1 if parts["sign"] == "-" else 1)
    seconds = float(parts["second"].replace(",", ".") or 0)
    return (moment - _EPOCH + timedelta(seconds=seconds, minutes=-offset)) / _DAY
