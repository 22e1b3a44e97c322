"""`fitline serve`, whose flags are the settings."""

import sys
from argparse import SUPPRESS, ArgumentParser
from typing import Any

from ..errors import FitlineError
from ..settings import Settings


def declare_serve(parser: ArgumentParser) -> None:
    parser.set_defaults(run=_serve)
    for name, field in Settings.model_fields.items():
        switch: dict[str, Any] = {}
        if field.annotation is bool:  # --no-auth alone means --no-auth=true
            switch = {"nargs": "?", "const": "true"}
        flag = "--" + name.replace("_", "-")
        parser.add_argument(flag, default=SUPPRESS, help=field.description, **switch)


def _serve(**flags: str) -> None:
    if sys.platform == "win32":
        detail = (
            "The service needs Linux or macOS, so run it in WSL or Docker. The library, the "
            "client and the other commands work on Windows."
        )
        raise FitlineError("unsupported_platform", detail)
    from ..api.server import serve

    serve(**flags)
