"""What the operator sets. Each is a flag of `fitline serve` and a FITLINE_* variable."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, ValidationInfo
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from .limits import MIB, Limits

PATH_PREFIX = re.compile(r"(/[\w~-][\w.~-]*)*/?", re.ASCII)


def _split(value: Any) -> Any:
    if isinstance(value, str):
        return value.replace(",", " ").split()
    return value


def _key(key: SecretStr, others: ValidationInfo) -> SecretStr:
    key = SecretStr(key.get_secret_value().strip())  # one read from a file ends in a newline
    if not re.fullmatch("[ -~]+", key.get_secret_value()):
        raise ValueError("a key must be printable ASCII, and not blank")
    if key == others.data.get("api_key"):
        raise ValueError("it must differ from the API key")
    return key


def _origin(origin: str) -> str:
    if not re.fullmatch(r"\*|[\w+.-]+://[^/*]+/?", origin):
        raise ValueError("an origin is * or like https://example.org:8443, with no path")
    return origin.lower().removesuffix("/")


def _prefix(prefix: str) -> str:
    if not PATH_PREFIX.fullmatch(prefix):
        raise ValueError("a path prefix is like /fitline or /tools/fitline")
    return prefix.removesuffix("/")


Prefix = Annotated[str, AfterValidator(_prefix)]
Key = Annotated[SecretStr, AfterValidator(_key)]
Names = Annotated[list[str], NoDecode, BeforeValidator(_split)]
Origins = Annotated[
    list[Annotated[str, AfterValidator(_origin)]], NoDecode, BeforeValidator(_split)
]


class Settings(BaseSettings, Limits):
    model_config = SettingsConfigDict(env_prefix="FITLINE_", env_ignore_empty=True)

    host: str = Field("127.0.0.1", description="Address to listen on.")
    port: int = Field(8000, ge=0, lt=2**16, description="Port to listen on.")
    workers: int = Field(1, ge=1, description="Serving processes.")
    store: str = Field("models", description="A folder, or s3://bucket/prefix.")
    api_key: Key | None = Field(None, description="Bearer token that may do everything.")
    read_key: Key | None = Field(None, description="Bearer token that may read and predict.")
    no_auth: bool = Field(False, description="Listen beyond loopback with no key.")
    allowed_hosts: Names = Field([], description="With no key: host names besides localhost.")
    cors_origins: Origins = Field([], description="Origins whose pages may call the service.")
    root_path: Prefix | None = Field(None, description="Path prefix that a proxy strips.")
    access_log: bool = Field(False, description="Also log successful predictions and probes.")
    data_root: str | None = Field(None, description="Folder or S3 prefix that `source` may read.")
    dask_scheduler: str | None = Field(None, description="Dask scheduler that reads a `source`.")
    max_trainings: int = Field(2, ge=1, description="Trainings at once, for each worker.")
    max_queue: int = Field(32, ge=0, description="Requests that may wait, for each worker.")
    max_cache_bytes: int = Field(256 * MIB, gt=0, description="Loaded models, for each worker.")
    upload_timeout: float = Field(30, gt=0, le=3600, description="Seconds that a client may stall.")

    @property
    def keyed(self) -> bool:
        return bool(self.api_key or self.read_key)
