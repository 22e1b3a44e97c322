"""Choosing a reply's media type from the request's Accept header, as RFC 9110 says."""

import re
from functools import lru_cache

from starlette.requests import Request

MAX_ACCEPT = 500  # bytes; any more would fill the cache
_RANGE = re.compile(r"([^\s,;]+)(?:[^,]*?;\s*q=(\d(?:\.\d*)?))?[^,]*")


def preferred(request: Request, offered: tuple[str, ...]) -> str:
    """The offered type that the client wants most, or else the first."""
    return _preferred(request.scope["fitline.headers"].get(b"accept", b"")[:MAX_ACCEPT], offered)


@lru_cache(maxsize=64)
def _preferred(accept: bytes, offered: tuple[str, ...]) -> str:
    ranges = _RANGE.findall(accept.decode("latin-1").lower())

    def rank(media: str) -> tuple[float, int, int]:
        """The most specific range that matches gives the quality. In a tie the more specific
        range wins, and then the earlier one."""
        patterns = (media, media.partition("/")[0] + "/*", "*/*")
        for vagueness, pattern in enumerate(patterns):
            for position, (name, quality) in enumerate(ranges):
                if name == pattern:
                    return float(quality or 1), -vagueness, -position
        return 0, 0, 0

    best = max(offered, key=rank)
    quality, _, _ = rank(best)
    return best if quality else offered[0]
