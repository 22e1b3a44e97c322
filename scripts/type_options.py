"""Writes fitline/keywords.py: the options of fitline/options.py, as types for `**options`."""

import inspect
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Literal, Union, get_args, get_origin

from pydantic import BaseModel

from fitline import options

KEYWORDS = Path(options.__file__).with_name("keywords.py")
HEAD = '''"""The routes' options as keyword arguments, for type checkers and editors.

`make keywords` writes this file from options.py, which describes each option.
"""

from collections.abc import Iterable
from typing import Literal, TypedDict

Several = str | float | Iterable[str | float]
'''
POSITIONAL = {"format"}  # `export` takes it as an argument of its own
WIDER = {"sheet": ["int"]}  # text in a query, which a caller may give otherwise


def spell(kind):
    """The alternatives of a type, as source text. Bounds are left to the service."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Annotated:
        return spell(arguments[0])
    if origin in (Union, UnionType):
        return [text for each in arguments if each is not NoneType for text in spell(each)]
    if origin is Literal:
        return [f"Literal{list(arguments)}".replace("'", '"')]
    if origin is list:
        return ["Several"]
    return [kind.__name__]


def typed_dict(schema):
    bases = [base.__name__ for base in schema.__bases__ if base.model_fields]
    lines = [f"class {schema.__name__}({', '.join(bases or ['TypedDict'])}, total=False):"]
    for name in inspect.get_annotations(schema):
        if name in schema.model_fields and name not in POSITIONAL:
            kinds = [*spell(schema.model_fields[name].annotation), *WIDER.get(name, []), "None"]
            lines.append(f"    {name}: {' | '.join(dict.fromkeys(kinds))}")
    if len(lines) == 1:
        lines.append("    pass")
    return "\n".join(lines) + "\n"


def source():
    declared = [
        each
        for each in vars(options).values()
        if isinstance(each, type) and issubclass(each, BaseModel) and each.model_fields
    ]
    bases_first = [base for each in declared for base in each.__mro__[::-1] if base in declared]
    return "\n\n".join([HEAD, *map(typed_dict, dict.fromkeys(bases_first))])


if __name__ == "__main__":
    KEYWORDS.write_text(source())
