"""`fitline serve`, whose flags are the settings."""

from argparse import SUPPRESS, ArgumentParser
from typing import Any

from ..settings import Settings


def declare_serve(parser: ArgumentParser) -> None:
    parser.set_defaults(run=_serve)
    for name, field in Settings.model_fields.items():
        switch: dict[str, Any] = {"nargs": "?", "const": "true"} if field.annotation is bool else {}
        flag = "--" + name.replace("_", "-")
        parser.add_argument(flag, default=SUPPRESS, help=field.description, **switch)


def _serve(**flags: str) -> None:
    from ..api.server import serve

    serve(**flags)
