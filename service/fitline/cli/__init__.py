"""The `fitline` command. Each subcommand imports only what it needs, so that all start quickly."""

import os
import signal
import sys
from argparse import ArgumentParser

from ..errors import FitlineError

COMMANDS = {
    "serve": "Run the service.",
    "train": "Fit a model to a table.",
    "update": "Make a new version that has also learned from more rows.",
    "predict": "Predict the target of each row.",
    "evaluate": "Show a model's errors, from training or on a labelled table.",
    "drift": "Say which inputs have moved since training.",
    "effects": "Show what drives a model's predictions.",
    "summary": "Show coefficients with standard errors and tests.",
    "models": "List the models, or one model's versions.",
    "promote": "Make a version the live one.",
    "delete": "Delete a model, or one version.",
    "export": "Write a model as JSON, SQL or ONNX.",
}
REFUSED, UNAVAILABLE, STAYED_OUT = 1, 3, 4  # argparse exits with 2
BROKEN_PIPE = 141  # 128 + SIGPIPE, a signal that Windows lacks


def main() -> None:
    parser = ArgumentParser(prog="fitline", description="Linear regression as a service.")
    parser.add_argument("--version", action="version", version=_version())
    chooser = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, purpose in COMMANDS.items():
        command = chooser.add_parser(name, help=purpose, description=purpose)
        if sys.argv[1:2] == [name]:
            _declare(name, command)
    arguments = vars(parser.parse_args())
    try:
        arguments.pop("run")(**arguments)
        sys.stdout.flush()
    except FitlineError as error:
        _fail(error)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except BrokenPipeError:  # as after `| head`; Python would complain again on its way out
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(BROKEN_PIPE)
    except OSError as error:
        sys.exit(f"fitline: {error}")


def _version() -> str:
    if sys.argv[1:2] and sys.argv[1] in COMMANDS:
        return ""  # looking it up would slow every command
    from importlib.metadata import version

    return f"fitline {version('fitline')}"


def _declare(name: str, parser: ArgumentParser) -> None:
    if name == "serve":
        from .serving import declare_serve

        declare_serve(parser)
    else:
        from .commands import declare

        declare(name, parser)


def _fail(error: FitlineError) -> None:
    from ..display import printable

    print(f"fitline: {printable(error.detail)} [{error.code}]", file=sys.stderr)
    if error.is_outage:
        sys.exit(UNAVAILABLE)
    sys.exit(REFUSED)
