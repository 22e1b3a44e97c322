"""The subcommands that call a service. Their flags are the routes' options."""

import os
import sys
from argparse import SUPPRESS, ArgumentParser, BooleanOptionalAction
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from .. import options as schemas
from ..client import DEFAULT_URL, Client
from ..errors import FitlineError
from ..options import ExportOptions
from ..replies import Listing, Reply
from .progress import progress_bar
from .views import show, show_code

Result = Reply | Iterable[bytes] | None
_FORMATS = get_args(ExportOptions.model_fields["format"].annotation)


def _learn(call: Callable[..., Reply], client: Client, file: str | None, **options: Any) -> Reply:
    with progress_bar() as progress:
        data = None if file is None and "source" in options else _table(file)
        return call(client, data, progress=progress, **options)


def _predict(client: Client, file: str | None, csv: bool, **options: Any) -> Result:
    with progress_bar() as progress:
        if not csv:
            return client.predict(_table(file), progress=progress, **options)
        pieces = client.predict_csv(_table(file), progress=progress, noted=show_code, **options)
        return chain([next(pieces)], pieces)


def _evaluate(client: Client, file: str | None, **options: Any) -> Reply:
    with progress_bar() as progress:
        return client.evaluate(file and _table(file), progress=progress, **options)


def _models(client: Client, model: str | None = None) -> Reply:
    if model:
        return client.versions(model)
    pages = [client.models()]
    while pages[-1].next:
        pages.append(client.models(offset=pages[-1].next))
    models = [listed for page in pages for listed in page.models]
    return Listing(models=models, total=len(models), next=None)


def _export(client: Client, **options: Any) -> Result:
    return [client.export(**options)]


def _table(file: str | None) -> Any:
    if file is None and sys.stdin.isatty():
        raise FitlineError("empty_table", "Name a file, or pipe a table to standard input.")
    return sys.stdin.buffer if file in (None, "-") else file


_COMMANDS: dict[str, tuple[Callable[..., Result], type[schemas.Options]]] = {
    "train": (partial(_learn, Client.train), schemas.TrainOptions),
    "update": (partial(_learn, Client.update), schemas.UpdateOptions),
    "predict": (_predict, schemas.PredictOptions),
    "evaluate": (_evaluate, schemas.EvaluateOptions),
    "summary": (Client.summary, schemas.SummaryOptions),
    "models": (_models, schemas.Options),
    "promote": (Client.promote, schemas.Promotion),
    "delete": (Client.delete, schemas.Deletion),
    "export": (_export, ExportOptions),
}


def declare(name: str, parser: ArgumentParser) -> None:
    schema = _COMMANDS[name][1]
    parser.allow_abbrev = False
    parser.set_defaults(run=partial(_run, name))
    if issubclass(schema, schemas.Posting):
        parser.add_argument("file", nargs="?", metavar="FILE", help="A table; - is standard input.")
    if "model" not in schema.model_fields:
        parser.add_argument("--model", required=name != "models", help="The model's name.")
    for option, field in schema.model_fields.items():
        parser.add_argument("--" + option.replace("_", "-"), default=SUPPRESS, **_flag(field))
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
    return flag | {"metavar": "|".join(get_args(kind))} if get_origin(kind) is Literal else flag


def _run(
    name: str,
    url: str | None,
    api_key: str | None,
    json: bool,
    output: Path | None = None,
    **arguments: Any,
) -> None:
    on_screen = output is None and sys.stdout.isatty()
    if name == "predict":
        arguments["csv"] = not (json or on_screen)
        _check_apart(arguments["file"], output)
    if name == "export" and output and (ending := output.suffix[1:].lower()) in _FORMATS:
        arguments.setdefault("format", ending)
    if on_screen and arguments.get("format") == "onnx":
        raise FitlineError("binary_output", "ONNX is not text. Add --output FILE.")
    with Client(url, api_key) as client:
        result = _COMMANDS[name][0](client, **arguments)
        if not isinstance(result, Reply):
            _write(result or (), output)
        elif json:
            _write([result.model_dump_json(exclude_unset=True).encode(), b"\n"], output)
        else:
            show(result)


def _check_apart(file: str | None, output: Path | None) -> None:
    if output and output.is_file():
        source = os.fstat(0) if file is None or file == "-" else Path(file).stat()
        if os.path.samestat(source, output.stat()):
            raise FitlineError("invalid_option", "--output is the input file. Name another.")


def _write(pieces: Iterable[bytes], output: Path | None) -> None:
    with output.open("wb") if output else nullcontext(sys.stdout.buffer) as file:
        file.writelines(pieces)
