"""What the operator sets. Each is a flag of `fitline serve` and a FITLINE_* variable."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field, SecretStr
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from .limits import MIB, Limits


def _split(value: Any) -> Any:
    return value.replace(",", " ").split() if isinstance(value, str) else value


Names = Annotated[list[str], NoDecode, BeforeValidator(_split)]


class Settings(BaseSettings, Limits):
    model_config = SettingsConfigDict(env_prefix="FITLINE_", env_ignore_empty=True)

    host: str = Field("127.0.0.1", description="Address to listen on.")
    port: int = Field(8000, ge=0, lt=2**16, description="Port to listen on.")
    workers: int = Field(1, ge=1, description="Serving processes.")
    store: str = Field("models", description="A folder, or s3://bucket/prefix.")
    api_key: SecretStr | None = Field(None, description="Bearer token that may do everything.")
    read_key: SecretStr | None = Field(None, description="Bearer token that may read and predict.")
    no_auth: bool = Field(False, description="Listen beyond loopback with no key.")
    allowed_hosts: Names = Field([], description="With no key: host names besides localhost.")
    cors_origins: Names = Field([], description="Origins whose pages may call the service.")
    access_log: bool = Field(False, description="Also log successful predictions and probes.")
    data_root: str | None = Field(None, description="Folder or S3 prefix that `source` may read.")
    dask_scheduler: str | None = Field(None, description="Dask scheduler that reads a `source`.")
    max_trainings: int = Field(2, ge=1, description="Trainings at once, for each worker.")
    max_queue: int = Field(32, ge=0, description="Requests that may wait, for each worker.")
    max_cache_bytes: int = Field(256 * MIB, gt=0, description="Loaded models, for each worker.")
    upload_timeout: float = Field(30, gt=0, description="Seconds that an upload may stall.")

    @property
    def keyed(self) -> bool:
        return bool(self.api_key or self.read_key)
