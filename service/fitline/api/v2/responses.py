"""The Open Inference Protocol's replies."""

from typing import Any

from pydantic import Field

from ...replies import Reply


class TensorType(Reply):
    name: str
    datatype: str
    shape: list[int] = Field([-1, 1])


class Output(TensorType):
    data: list[float] | None = Field(None, description="Absent where it follows as raw bytes.")
    parameters: dict[str, Any] = Field({})


class Inferred(Reply):
    model_name: str
    model_version: str
    id: str | None = None
    parameters: dict[str, Any] = Field(description="`notes` holds any notes, as JSON text.")
    outputs: list[Output]


class ModelMetadata(Reply):
    name: str
    versions: list[str]
    platform: str = "fitline"
    inputs: list[TensorType]
    outputs: list[TensorType]


class ModelReady(Reply):
    name: str
    ready: bool = True


class ServerMetadata(Reply):
    name: str = "fitline"
    version: str
    extensions: list[str] = Field(["binary_tensor_data"])


class ServerLive(Reply):
    live: bool = True


class ServerReady(ServerLive):
    """Clients differ in which of the two keys they read."""

    ready: bool = True


class Failure(Reply):
    error: str = Field(description="The code, a colon and the detail.")
