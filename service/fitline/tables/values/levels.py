"""When two spellings are one level of a category."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np

from .notation import INVISIBLE, TRUTHS, parse_number

_WHOLE = re.compile(r"(-?(?:0|[1-9][0-9]*))[.,]0{1,2}")
_PADDED = re.compile(r"[-+]?(0[0-9]|[0-9]*[.,eE' ][-+]?[0-9])|\+")  # not as Python writes it
_OTHER_WIDTH = re.compile("[\uff00-\uffef]+")  # full-width letters, and half-width kana
_SHORT_CODE = 2  # letters; AA, Aa and aa are three genotypes
_DIGITS_TYPED = 15  # a float that needs more characters was not typed so
_YES_OR_NO = TRUTHS | {"1": 1.0, "0": 0.0, "y": 1.0, "n": 0.0, "t": 1.0, "f": 0.0}


def spell(value: object) -> str:
    """A cell as clean text: 1, 1.0 and "1.0" agree, and so do True and "TRUE"."""
    text = str(value)
    if isinstance(value, float) and len(text) > _DIGITS_TYPED and abs(value) < 2**24:
        narrow = np.float32(value)
        if float(narrow) == value:  # 0.3 that has been a 32-bit float is 0.30000001192092896
            text = str(float(str(narrow)))
    text = unicodedata.normalize("NFC", text).strip(INVISIBLE).strip()
    if whole := _WHOLE.fullmatch(text):
        return whole[1]
    return text.lower() if text.lower() in ("true", "false") else text


def level_key(text: str) -> str:
    """What the spellings of one level share, whatever their case, spacing, letter width and
    final full stop."""
    if not text.isascii():
        text = _OTHER_WIDTH.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
    if text[-1:] == "." and text[-2:-1].isalnum():
        text = text[:-1]
    folded = " ".join(text.casefold().split())
    return text if len(text) <= _SHORT_CODE and folded != "no" else folded


class Levels:
    """Finds the known level that a cell means. Building one takes time for each level; using it
    does not."""

    def __init__(self, levels: Iterable[str]) -> None:
        self.codes = {level: code for code, level in enumerate(levels)}
        self._by_key = {level_key(level): level for level in self.codes}
        self._by_number = _by_number(self.codes)
        self._by_truth = _by_truth(self.codes)

    def name(self, value: object) -> str:
        """The known level, or else the cell's own spelling."""
        text = spell(value)
        if text in self.codes:
            return text
        known = self._by_key.get(level_key(text)) or self._by_truth.get(text.lower())
        if known or isinstance(value, str | bool):
            return known or text
        # A true number has no spelling of its own, so 20 may mean the code "020".
        return self._by_number.get(value, text)

    def __contains__(self, value: object) -> bool:
        return self.name(value) in self.codes


def _by_number(levels: Iterable[str]) -> dict[object, str]:
    """Levels such as 020 and 1.50 by their values, where no other level has the same."""
    spellings = defaultdict(list)
    for level in filter(_PADDED.match, levels):
        number = parse_number(level)
        if number and not number.unit and abs(number.value) < 2**53:
            spellings[number.value].append(level)
    return {value: found[0] for value, found in spellings.items() if len(found) == 1}


def _by_truth(levels: dict[str, int]) -> dict[str, str]:
    """If the levels are a yes and a no, the level for each way of writing those."""
    if len(levels) != 2:
        return {}
    meanings = {_YES_OR_NO.get(level.lower()): level for level in levels}
    if meanings.keys() != {0.0, 1.0}:
        return {}
    return {word: meanings[meaning] for word, meaning in _YES_OR_NO.items()}


def variants(counts: Counter[str]) -> list[list[str]]:
    """The spellings of each level, commonest first; row order plays no part."""
    groups = defaultdict(list)
    for text in sorted(counts, key=lambda text: (-counts[text], text)):
        groups[level_key(text)].append(text)
    return sorted(groups.values())
