"""What a training takes from a stored version: the options that `like` starts from."""

from typing import Any

from ..errors import FitlineError
from ..model.serialisation import read_fitted
from ..options import Likeness, Query, TrainOptions, check_names, parse
from ..store import Store
from ..tables import Reading


def training_options(store: Store, query: Query, body: dict[str, Any]) -> TrainOptions:
    """The request's options, over those that the version named by `like` was asked for."""
    query = list(query)
    given = {name for name, _ in query} | {name for name in body if body[name] is not None}
    if "like" not in given:
        return parse(TrainOptions, query, body)
    check_names(TrainOptions, given)
    asked = parse(
        Likeness,
        [(name, value) for name, value in query if name in Likeness.model_fields],
        {name: value for name, value in body.items() if name in Likeness.model_fields},
    )
    index = store.index(asked.model)
    if asked.like == "live" and index.live is None and "target" in given:
        return parse(TrainOptions, query, body).model_copy(update={"like": None})  # a first version
    version = index.resolve(None if asked.like == "live" else asked.like)
    earlier = _asked_of(store, asked.model, version) | index.versions[version].get("reading", {})
    inherited = {name: value for name, value in earlier.items() if name not in given}
    while True:
        try:
            options = parse(TrainOptions, query, body | inherited)
            return options.model_copy(update={"like": version})
        except FitlineError as error:
            # Another method, say, leaves some of the old options with no use.
            if error.code != "unused_option" or error.facts["option"] not in inherited:
                raise
            del inherited[error.facts["option"]]


def reading_of(options: Reading) -> dict[str, Any]:
    """The reading options that were given, for a version's entry in the index."""
    return options.model_dump(include=set(Reading.model_fields), exclude_defaults=True)


def _asked_of(store: Store, name: str, version: int) -> dict[str, Any]:
    model = read_fitted(store.load(name, version))
    options = model.training.options.model_dump(exclude_unset=True)
    if not options.get("features"):
        options.pop("features", None)
    # An index entry may list no reading options, but a model's columns remember these.
    return options | {"missing_values": list(model.variables.target.missing_values)}
