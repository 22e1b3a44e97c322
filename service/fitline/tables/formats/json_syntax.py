"""JSON text to values, within limits and with no key silently lost."""

import json
import re
import threading
from collections import Counter
from itertools import chain
from typing import Any

import numpy as np
import orjson
import simdjson

from ...errors import FitlineError
from ...limits import MIB, Limits
from ..files.text import count
from ..values.notation import quote

_SMALL = 4096  # bytes; below this, simdjson costs more to call than it saves
_MATRIX = re.compile(rb'"(X|data)"\s*:\s*\[\s*\[')
_STRING = rb'("(?:[^"\\]++|\\.)*+"?)'
_STRING_OR_CONSTANT = re.compile(_STRING + rb"|(\bNaN|-?\bInfinity)\b")
_STRING_OR_LONG = re.compile(_STRING + rb"|(?<![-+.\deE])(-?[1-9]\d{18,}+)(?![.eE])")
# Digits become 0, and what can come before a number a space: a quick test for a long integer.
_DIGITS_ALIKE = bytes.maketrans(b"123456789[:,-\t\r\n", b"000000000       ")
_LONG_DIGITS = b" " + b"0" * 19
_KEPT_BYTES = 4 * MIB


class _Kept(threading.local):
    """A parser that keeps its buffers: getting fresh memory takes longer than parsing."""

    def __init__(self) -> None:
        self.parser = simdjson.Parser()


_kept = _Kept()


def parse(body: bytes, limits: Limits, exact: bool = True) -> Any:
    """The document. A large matrix of numbers in it may come as one array. Unless `exact`, which
    takes half as long again, integers past 64 bits are rounded to floats."""
    match = len(body) > _SMALL and _MATRIX.search(body, 0, _SMALL)
    if match and (document := _with_matrix(body, match[1].decode())):
        return document
    if exact and has_long_integers(body):
        body = _STRING_OR_LONG.sub(_as_exact, body)
    try:
        document = orjson.loads(body)
    except orjson.JSONDecodeError:
        body = as_utf8(body)
        if b"NaN" in body or b"Infinity" in body:
            body = _STRING_OR_CONSTANT.sub(_as_valid, body)
        document = _load(body, limits)
    _audit(body, document, limits)
    return document


def has_long_integers(body: bytes) -> bool:
    return _LONG_DIGITS in body.translate(_DIGITS_ALIKE)


def as_utf8(body: bytes) -> bytes:
    """Windows adds a byte-order mark, or uses UTF-16."""
    try:
        return body.decode(json.detect_encoding(body)).encode()
    except UnicodeError:
        raise FitlineError("invalid_json", "The JSON is not UTF-8. Save it as UTF-8.") from None


def _as_exact(match: re.Match[bytes]) -> bytes:
    """An integer past 64 bits becomes text: as a float, a code would lose its last digits."""
    number = match[2]
    if number and (len(number) > 21 or not -(2**63) <= int(number) < 2**64):
        return b'"%b"' % number
    return match[0]


def _as_valid(match: re.Match[bytes]) -> bytes:
    """Python writes a gap as NaN. As text, an infinity is refused by its row and column."""
    if match[2] is None:
        return match[0]
    return b"null" if match[2] == b"NaN" else b'"%b"' % match[2]


def _load(body: bytes, limits: Limits) -> Any:
    try:
        return orjson.loads(body)
    except orjson.JSONDecodeError as error:
        if "depth" in error.msg or "recursion" in error.msg:
            raise _too_deep(limits) from None
        detail = (
            f"The JSON is invalid at line {error.lineno}, character {error.colno}: {error.msg}."
        )
        raise FitlineError("invalid_json", detail, line=error.lineno) from None


def _with_matrix(body: bytes, key: str) -> dict[str, Any] | None:
    try:
        root: Any = (_kept.parser if len(body) < _KEPT_BYTES else simdjson.Parser()).parse(body)
        rows = root[key]
        (width,) = set(map(len, rows))
        matrix = np.frombuffer(rows.as_buffer(of_type="d")).reshape(len(rows), width)
        document = {name: root[name] for name in root if name != key}
        lists = {name: v.as_list() for name, v in document.items() if isinstance(v, simdjson.Array)}
        # as_buffer flattens whatever it meets, so every bracket must be accounted for.
        one_object = body.find(b"{") == body.rfind(b"{")
        flat = one_object and count(body, b"[") == 1 + len(rows) + len(lists)
        # Long codes must keep their digits.
        exact = not matrix.size or max(matrix.max(), -matrix.min()) < 2**53
        if flat and exact and len(root) == len(document) + 1:
            return document | lists | {key: matrix}
    except (ValueError, TypeError, LookupError, RuntimeError):
        pass  # not a plain matrix: the general parser answers, or says what is wrong
    return None


def _audit(body: bytes, document: Any, limits: Limits) -> None:
    """Check depth and repeated keys. Counting brackets and colons spares a visit to each cell."""
    unseen, keys = count(body, b"[") + count(body, b"{"), 0
    colons = count(body, b":")
    if type(document) is dict and len(document) == colons and unseen <= limits.max_json_depth:
        return  # a few lists, and no key but its own
    values: Any = (document,)
    for _ in range(limits.max_json_depth + 1):
        inner: list[Any] = []
        for value in values:
            if type(value) is dict:
                keys += len(value)
                inner.append(value.values())
            elif type(value) is list:
                inner.append(value)
        unseen -= len(inner)
        if not inner:
            break
        values = chain.from_iterable(inner) if unseen else ()
    else:
        raise _too_deep(limits)
    if keys != colons and keys != body.count(b'":'):
        json.loads(body, object_pairs_hook=_refuse_repeats, parse_int=str, parse_float=str)


def _refuse_repeats(pairs: list[tuple[str, Any]]) -> None:
    if len(dict(pairs)) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise FitlineError("invalid_json", f"The key {quote(key)} is repeated. Give it once.")


def _too_deep(limits: Limits) -> FitlineError:
    detail = f"The JSON is nested over {limits.max_json_depth} deep (max_json_depth). Flatten it."
    return FitlineError("too_deep", detail)
