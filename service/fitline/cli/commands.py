"""The subcommands that call a service. Their flags are the routes' options."""

import os
import sys
from argparse import SUPPRESS, ArgumentParser, BooleanOptionalAction
from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args, get_origin

from pydantic.fields import FieldInfo

from .. import options as schemas
from ..client import DEFAULT_URL, Client
from ..errors import FitlineError
from ..options import ExportOptions
from ..replies import Listing, Reply, Trained
from . import STAYED_OUT
from .progress import progress_bar
from .views import show, show_code

Result = Reply | Iterable[bytes] | None
_ACTIVATIONS = ("true", "false", "if_not_worse")
_FORMATS = get_args(ExportOptions.model_fields["format"].annotation)


def _learn(call: Callable[..., Reply], client: Client, file: str | None, **options: Any) -> Reply:
    data = None
    if file is not None or "source" not in options:
        data = _table(file)
    with progress_bar() as progress:
        return call(client, data, progress=progress, **options)


def _predict(client: Client, file: str | None, csv: bool, **options: Any) -> Result:
    with progress_bar() as progress:
        if not csv:
            return client.predict(_table(file), progress=progress, **options)
        pieces = client.predict_csv(_table(file), progress=progress, noted=show_code, **options)
        first = next(pieces)  # a refusal must come before the output file is opened
        return chain([first], pieces)


def _evaluate(client: Client, file: str | None, **options: Any) -> Reply:
    if not file:
        return client.evaluate(**options)
    with progress_bar() as progress:
        return client.evaluate(_table(file), progress=progress, **options)


def _drift(client: Client, file: str | None, **options: Any) -> Reply:
    with progress_bar() as progress:
        return client.drift(_table(file), progress=progress, **options)


def _models(client: Client, model: str | None = None) -> Reply:
    if model:
        return client.versions(model)
    page = client.models()
    models = page.models
    while page.next:
        page = client.models(offset=page.next)
        models += page.models
    return Listing(models=models, total=len(models), next=None)


def _export(client: Client, **options: Any) -> Result:
    return [client.export(**options)]


def _table(file: str | None) -> Any:
    if file is None and sys.stdin.isatty():
        raise FitlineError("empty_table", "Name a file, or pipe a table to standard input.")
    if file in (None, "-"):
        return sys.stdin.buffer
    return file


class _Command(NamedTuple):
    run: Callable[..., Result]
    options: type[schemas.Options]


_COMMANDS = {
    "train": _Command(partial(_learn, Client.train), schemas.TrainOptions),
    "update": _Command(partial(_learn, Client.update), schemas.UpdateOptions),
    "predict": _Command(_predict, schemas.PredictOptions),
    "evaluate": _Command(_evaluate, schemas.EvaluateOptions),
    "drift": _Command(_drift, schemas.EvaluateOptions),
    "effects": _Command(Client.effects, schemas.EffectOptions),
    "summary": _Command(Client.summary, schemas.SummaryOptions),
    "models": _Command(_models, schemas.Options),
    "promote": _Command(Client.promote, schemas.Promotion),
    "delete": _Command(Client.delete, schemas.Deletion),
    "export": _Command(_export, ExportOptions),
}


def declare(name: str, parser: ArgumentParser) -> None:
    schema = _COMMANDS[name].options
    parser.allow_abbrev = False
    parser.set_defaults(run=partial(_run, name))
    if issubclass(schema, schemas.Posting):
        parser.add_argument("file", nargs="?", metavar="FILE", help="A table; - is standard input.")
    if "model" not in schema.model_fields:
        parser.add_argument("--model", required=name != "models", help="The model's name.")
    for option, field in schema.model_fields.items():
        flag = _flag(field)
        if option == "activate":
            flag |= {"nargs": "?", "const": "true", "metavar": "if_not_worse"}
            parser.add_argument(
                "--no-activate", dest=option, action="store_false", default=SUPPRESS
            )
        parser.add_argument("--" + option.replace("_", "-"), default=SUPPRESS, **flag)
    parser.add_argument("--url", help=f"The service; by default FITLINE_URL, or {DEFAULT_URL}.")
    parser.add_argument("--api-key", help="By default FITLINE_API_KEY, which `ps` does not show.")
    parser.add_argument("--json", action="store_true", help="Print the reply as JSON.")
    if name in ("predict", "export"):
        parser.add_argument("-o", "--output", type=Path, help="Write to this file.")


def _flag(field: FieldInfo) -> dict[str, Any]:
    """Values stay text: the service judges them, as it does anyone's."""
    kind, text = field.annotation, field.description or ""
    if isinstance(field.default, str | int | float):
        text += f" Default: {str(field.default).lower()}."
    flag: dict[str, Any] = {"help": text.replace("%", "%%"), "required": field.is_required()}
    if kind in (bool, bool | None):
        return flag | {"action": BooleanOptionalAction}
    if get_origin(kind) is list:
        return flag | {"action": "append", "help": flag["help"] + " Repeat it for each."}
    if get_origin(kind) is Literal:
        return flag | {"metavar": "|".join(get_args(kind))}
    return flag


def _run(
    name: str,
    url: str | None,
    api_key: str | None,
    json: bool,
    output: Path | None = None,
    **arguments: Any,
) -> None:
    _reclaim_file(arguments)
    on_screen = output is None and sys.stdout.isatty()
    if name == "predict":
        arguments["csv"] = not (json or on_screen)
        _check_apart(arguments["file"], output)
    if name == "export" and output:
        extension = output.suffix.removeprefix(".").lower()
        if extension in _FORMATS:
            arguments.setdefault("format", extension)
    if on_screen and arguments.get("format") == "onnx":
        raise FitlineError("binary_output", "ONNX is not text. Add --output FILE.")
    with Client(url, api_key) as client:
        result = _COMMANDS[name].run(client, **arguments)
        if not isinstance(result, Reply):
            _write(result or (), output)
        elif json:
            _write([result.model_dump_json(exclude_unset=True).encode(), b"\n"], output)
        else:
            show(result)
    if isinstance(result, Trained) and result.live is False:
        sys.stdout.flush()
        sys.exit(STAYED_OUT)


def _reclaim_file(arguments: dict[str, Any]) -> None:
    """`--activate` may stand alone, and then argparse takes the table's name for its value."""
    value = arguments.get("activate")
    if not isinstance(value, str) or arguments["file"] or value in _ACTIVATIONS:
        return
    if value == "-" or Path(value).exists():
        arguments |= {"file": value, "activate": True}


def _check_apart(file: str | None, output: Path | None) -> None:
    """Refuse to write over the table that is being read."""
    if output is None or not output.is_file():
        return
    if file is None or file == "-":
        source = os.fstat(sys.stdin.fileno())
    else:
        source = Path(file).stat()
    if os.path.samestat(source, output.stat()):
        raise FitlineError("invalid_option", "--output is the input file. Name another.")


def _write(pieces: Iterable[bytes], output: Path | None) -> None:
    if output is None:
        sys.stdout.buffer.writelines(pieces)
        return
    with output.open("wb") as file:
        file.writelines(pieces)
