"""Who may ask what."""

import hmac
import re
from functools import lru_cache

from pydantic import SecretStr

from ..errors import FitlineError
from ..settings import Settings

PROBES = frozenset({"/healthz", "/readyz", "/v2/health/live", "/v2/health/ready"})
_PAGES = re.compile(r"/|/docs|/openapi\.json|/(web|static-offline-docs)/.*")
_READING_POSTS = re.compile(r"/predict|/evaluate|/residuals|/drift|/v2/models/.+/infer")
# An address, or a name that nobody can register and so point at this machine.
_UNREGISTRABLE = re.compile(r"[0-9.]+|\[[0-9a-f:.]+\]|[a-z0-9_-]+|.+\.(localhost|internal)")

Headers = dict[bytes, bytes]


class Access:
    def __init__(self, settings: Settings) -> None:
        self._api_key = _bytes(settings.api_key)
        self._read_key = _bytes(settings.read_key)
        self._hosts = {_without_port(host) for host in settings.allowed_hosts}
        self._origins = {origin.encode() for origin in settings.cors_origins}
        self._is_known_host = lru_cache(maxsize=64)(self._knows_host)

    def check(self, method: str, path: str, headers: Headers) -> None:
        if path in PROBES:
            return
        if self._api_key or self._read_key:
            self._check_key(method, path, headers)
        else:
            self._check_site(method, path, headers)

    def _check_key(self, method: str, path: str, headers: Headers) -> None:
        scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
        token = token.strip()
        if scheme.lower() != b"bearer":
            token = b""
        if token and hmac.compare_digest(token, self._api_key):
            return
        reads = method == "GET"
        if reads and _PAGES.fullmatch(path):
            return
        if not token or not hmac.compare_digest(token, self._read_key):
            raise FitlineError("unauthorized", "Send a valid key, as 'Authorization: Bearer KEY'.")
        if not reads and not (method == "POST" and _READING_POSTS.fullmatch(path)):
            raise FitlineError("forbidden", "This key may only read and predict. Use the API key.")

    def _check_site(self, method: str, path: str, headers: Headers) -> None:
        """With no key, anything on this machine may call, and that includes any page in a browser.
        So refuse what another site's page sends, directly or through DNS rebinding."""
        host = headers.get(b"host", b"localhost")
        origin = headers.get(b"origin")
        if not self._is_known_host(host):
            detail = "This Host is not known here. Add it to allowed_hosts, or set an API key."
            raise FitlineError("forbidden", detail)
        if origin is not None:
            allowed = origin in self._origins or b"*" in self._origins
            foreign = origin.partition(b"://")[2] != host and not allowed
        else:
            foreign = headers.get(b"sec-fetch-site") in (b"cross-site", b"same-site")
        if foreign and not _follows_link(method, path, headers):
            detail = "A page on another site sent this. To allow it, add it to cors_origins."
            raise FitlineError("forbidden", detail)

    def _knows_host(self, host: bytes) -> bool:
        name = _without_port(host.decode("latin-1"))
        if name in self._hosts or "*" in self._hosts:
            return True
        return _UNREGISTRABLE.fullmatch(name) is not None


def _follows_link(method: str, path: str, headers: Headers) -> bool:
    """Another site may link to our pages, but not frame them to steal a click."""
    whole_page = headers.get(b"sec-fetch-dest", b"document") == b"document"
    return method == "GET" and whole_page and bool(_PAGES.fullmatch(path))


def _without_port(host: str) -> str:
    return re.sub(r":[0-9]*$", "", host.lower())


def _bytes(key: SecretStr | None) -> bytes:
    return key.get_secret_value().encode() if key else b""
