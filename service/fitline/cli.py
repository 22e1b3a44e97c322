"""The `fitline` command."""

import argparse
import sys

from .errors import FitlineError
from .settings import Settings


def main() -> None:
    parser = argparse.ArgumentParser(prog="fitline")
    serving = parser.add_subparsers(required=True).add_parser("serve", help="Run the service.")
    for name, field in Settings.model_fields.items():
        switch = {"nargs": "?", "const": "true"} if field.annotation is bool else {}
        flag = "--" + name.replace("_", "-")
        serving.add_argument(flag, default=argparse.SUPPRESS, help=field.description, **switch)  # type: ignore[arg-type]
    from .api.server import serve

    try:
        serve(**vars(parser.parse_args()))
    except FitlineError as error:
        sys.exit(error.detail)
