"""Numbers and gaps as people write them."""

import re
import unicodedata
from typing import NamedTuple

from .dates import parse_date

_GAPS = (
    "|na|n/a|n.a.|n.a|nan|null|none|nil|missing|?|-|--|---|\u2013|\u2014|.|..|...|<na>|nat|\\n"
    "|#n/a|#na|#div/0!|#value!|#ref!|#num!|#name?|#null!|:|…"
)
GAPS = frozenset([*_GAPS.split("|"), *("*" * count for count in range(1, 16))])
INVISIBLE = " \0\u200b\ufeff"  # padding and marks that exports leave around text
TRUTHS = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}
# Powers of ten, as in 1.2M.
_POWERS = {3: "k K", 6: "m M mn Mn", 9: "b B bn Bn", 12: "T tn Tn"}
MAGNITUDES = {letters: power for power, each in _POWERS.items() for letters in each.split()}
NO_FLAGS = MAGNITUDES.keys() - {"m", "b"}  # statistical offices flag values with small letters

_LONGEST = 400  # characters; a float written out in full has fewer
_CURRENCY = r"(?:[A-Z]{0,2}[$¢-¥\u20a0-\u20bf]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD)"
_NUMBER = re.compile(
    rf"(?P<sign>[-+(]?) ?(?P<currency>{_CURRENCY}?) ?(?P<inner>[-+(]?) ?"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9.])?)(?P<power>[eE][-+]?[0-9]+)?(?P<close>[-)]?) ?"
    rf"(?P<unit>%|{_CURRENCY}|°?[^\W\d_]{{1,8}}[23]?(?:/[^\W\d_]{{1,4}}[23]?)?|°|)(?P<end>\)?)"
)
_POINT_CURRENCIES = {"$", "US$", "£", "¥", "₹"}  # in $1,200 the comma can only group thousands
_DIGITS = {
    ".": re.compile(r"(\d*|[1-9]\d{0,2}([,' ])(\d{3}\2)*\d{3}|[1-9]\d?,(\d\d,)+\d{3})(\.\d*)?"),
    ",": re.compile(r"(\d*|[1-9]\d{0,2}([.' ])(\d{3}\2)*\d{3})(,\d+)?"),
}
_BARE = {".": str.maketrans("", "", ",' "), ",": str.maketrans(",", ".", ".' ")}
# Minus signs, an apostrophe, and the letters that share the pound sign's byte in other code pages.
_TYPOGRAPHY = str.maketrans("\u2212\u2013\u2019\u0141\u0408\u0e03", "--'£££")
_SUPERSCRIPT = re.compile("[0-9][²³¹\u2070-\u2079]")
_YEAR = re.compile(r"(18|19|20)[0-9]{2}")
_FLAGGED = re.compile(
    r"(?:[<>~≈≤≥=*]{1,2}|ca?\.)? ?"
    rf"(?P<number>[-+\u2212]?{_CURRENCY}? ?[.,]?[0-9](?:[0-9.,'\s]*[0-9])? ?(?:%|{_CURRENCY})?) ?"
    r"(?P<flag>[*†‡+?#!^]{0,3}|[^\W\d_]{1,3}(?:\.|(?:, ?[a-z])+)?|[(\[][^()\[\]]{1,20}[)\]])"
)
is_currency = re.compile(_CURRENCY).fullmatch


class Number(NamedTuple):
    """A value under each decimal mark: None where that mark makes no sense of it."""

    point: float | None
    comma: float | None
    unit: str
    digits: str
    magnitude: str = ""  # a key of MAGNITUDES; without a currency it is the unit as well

    @property
    def mark(self) -> str:
        """The decimal mark that this spelling proves, if any."""
        if self.comma is None:
            return "."
        return "," if self.point is None else ""

    def under(self, mark: str) -> float | None:
        return self.comma if mark == "," else self.point

    @property
    def value(self) -> float:
        """The value under whichever mark makes sense of it, the point first."""
        return self.point or self.comma or 0.0

    @property
    def ambiguous(self) -> bool:
        return not self.mark and self.point != self.comma


def fold(name: str) -> str:
    """A name in the form that it is matched in, whatever its case and spacing."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def is_gap(text: str) -> bool:
    return text.strip().lower() in GAPS


def parse_number(text: str) -> Number | None:
    if len(text) > _LONGEST:
        return None
    if not text.isascii():
        if _SUPERSCRIPT.search(text):  # normalising would make 10² into 102
            return None
        text = unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY)
    if not (match := _NUMBER.fullmatch(text.strip())):
        return None
    sign, currency, inner, digits, power, close, unit, end = match.groups("")
    signs = sign + inner + close + end
    if signs not in ("", "+", "-", "()"):
        return None
    if unit and _YEAR.fullmatch(digits) and parse_date(text):  # 2020Q2 is no number in Q2
        return None
    magnitude = unit if unit in MAGNITUDES else ""
    if currency and unit and not magnitude:
        return None
    if unit == "%":  # a shifted exponent rounds once, where a division would round twice
        power = f"e{int(power[1:] or 0) - 2}"
    minus = "-" if signs in ("-", "()") else ""
    point, comma = (
        float(minus + digits.translate(_BARE[mark]) + power) if form.fullmatch(digits) else None
        for mark, form in _DIGITS.items()
    )
    if currency in _POINT_CURRENCIES and point is not None and "," in digits:
        comma = None
    if point is None and comma is None:
        return None
    return Number(point, comma, currency or unit, digits, magnitude)


def parse_flagged(text: str) -> Number | None:
    """The number in a cell such as `85.1 p`, `85.1*` or `<5`, without its flag."""
    match = _FLAGGED.fullmatch(text.strip()) if len(text) <= _LONGEST else None
    if match is None or match["flag"] in NO_FLAGS:
        return None
    return parse_number(match["number"])


def quote(value: object) -> str:
    """A short piece of a value, fit for a message."""
    text = "a list or object" if value is ... else str(value)
    return repr(text if len(text) <= 40 else text[:37] + "...")
