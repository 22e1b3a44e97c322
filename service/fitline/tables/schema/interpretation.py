"""From a column's evidence to the `Column` that says how it is read, and to notes on that."""

from ...errors import FitlineError, Note
from ..reading import Reading
from ..values.columns import Column
from ..values.notation import NO_FLAGS, is_currency, quote
from .evidence import Evidence

_WHY_IGNORED = {
    "empty": "it is empty, or has only one value",
    "nested": "it holds lists, objects or a type that is not read",
    "identifier": "it looks like a row number or identifier. Name it in features to use it",
    "text": "most of its values are distinct text. Name it in categorical to use it",
    "group": "it says which rows belong together. Name it in features to use it as one too",
    "date": "a time trend is fitted only on request. Name it in features to use it",
}


def category_column(name: str, reading: Reading) -> Column:
    return Column(name, "category", missing_values=tuple(reading.missing_values))


def number_column(name: str, seen: Evidence, reading: Reading, mark: str) -> Column:
    rows, unit = seen.rows, seen.unit
    if unit and not is_currency(unit) and rows["unitless"]:
        detail = f"Column {quote(name)} has numbers with and without {quote(unit)}. "
        if unit in ("k", "K") and seen.magnitudes[unit] > 1:
            detail += "Write them all one way, or set strays=number if it stands for thousands."
        elif unit == "%" or unit in NO_FLAGS:
            detail += "Write them all one way."
        else:
            detail += "Write them all one way, or set strays=number if that is only a flag."
        raise FitlineError("ambiguous_number", detail, column=name)
    return Column(
        name,
        decimal=mark,
        grouped=seen.marks.groups_under(mark),
        unit=unit,
        boolean=0 < rows["truth"] == rows["word"] and not rows["number"],
        missing_values=tuple(reading.missing_values),
        strays=reading.strays,
        magnitudes=seen.has_magnitudes,
    )


def date_column(name: str, seen: Evidence, reading: Reading, local: bool) -> Column:
    days, months = seen.rows["day_first"], seen.rows["month_first"]
    day_first = reading.day_first
    # The option is there for the ambiguous columns, and must not break one that is not.
    proves_one_order = min(days, months) == 0 and max(days, months) > 1
    if proves_one_order or (day_first is None and (days or months)):
        day_first = days >= months
    return Column(
        name,
        "date",
        day_first=day_first,
        missing_values=tuple(reading.missing_values),
        local=local,
        strays=reading.strays,
    )


def reading_notes(column: Column, seen: Evidence) -> list[Note]:
    """Readings that the sender may not expect."""
    name = quote(column.name)
    if column.unit == "%":
        code, message = "percentages", f"Percentages in {name} are read as fractions: 12% is 0.12."
    elif column.unit and not is_currency(column.unit):
        code = "unit_removed"
        message = f"{name} is read as numbers in {quote(column.unit)}. If they are codes, name it "
        message += "in categorical."
    elif column.kind == "number" and (column.magnitudes or (column.unit and seen.magnitudes)):
        code = "unit_removed"
        message = f"In {name}, K, M and B are read as thousands, millions and billions."
    elif column.kind == "category" and seen.rows["unitless"]:
        code = "mixed_column"
        message = f"{name} has more words than numbers, so it is read as a category. If the words "
        message += "are gaps, list them in missing_values; if flagged numbers, set strays=number."
    else:
        return []
    return [Note(code=code, message=message, column=column.name)]


def ignored_note(name: str, reason: str) -> Note:
    """`reason` is the column's type, or else a whole sentence."""
    why = f"{_WHY_IGNORED[reason]}." if reason in _WHY_IGNORED else reason
    return Note(
        code="column_ignored", message=f"Column {quote(name)} is left out: {why}", column=name
    )
