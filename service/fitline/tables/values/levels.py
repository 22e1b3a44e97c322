"""When two spellings are one level of a category."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable

from .spelling import INVISIBLE, parse_number

_WHOLE = re.compile(r"(-?(?:0|[1-9][0-9]*))[.,]0{1,2}")
_SHORT_CODE = 2  # letters; AA, Aa and aa are three genotypes


def spell(value: object) -> str:
    """A cell as clean text: 1, 1.0 and "1.0" agree, and so do True and "TRUE"."""
    text = unicodedata.normalize("NFC", str(value)).strip(INVISIBLE).strip()
    if whole := _WHOLE.fullmatch(text):
        return whole[1]
    return text.lower() if text.lower() in ("true", "false") else text


def level_key(text: str) -> str:
    folded = " ".join(text.casefold().split())
    return text if len(text) <= _SHORT_CODE and folded != "no" else folded


class Levels:
    """Finds the known level that a cell means."""

    def __init__(self, levels: Iterable[str]) -> None:
        self._by_key = {level_key(level): level for level in levels}
        self._by_value: dict[object, str] | None = None

    def name(self, value: object) -> str:
        text = spell(value)
        if known := self._by_key.get(level_key(text)):
            return known
        # A true number has no spelling of its own, so 20 may mean the code "020".
        return text if isinstance(value, str) else self._values().get(value, text)

    def _values(self) -> dict[object, str]:
        if self._by_value is None:
            numbers = ((parse_number(level), level) for level in self._by_key.values())
            pairs = [(n.value, level) for n, level in numbers if n and not n.unit]
            counts = Counter(value for value, _ in pairs)
            self._by_value = {value: level for value, level in pairs if counts[value] == 1}
        return self._by_value


def variants(counts: Counter[str]) -> list[list[str]]:
    """The spellings of each level, commonest first; row order plays no part."""
    groups = defaultdict(list)
    for text in sorted(counts, key=lambda text: (-counts[text], text)):
        groups[level_key(text)].append(text)
    return sorted(groups.values())
