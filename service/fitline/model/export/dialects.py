"""What differs between SQL engines: how a column is read, and how a value is given a name."""

import re
from collections.abc import Collection

from ...errors import FitlineError
from ...tables import Column, quote
from .sql_text import ASCII_LOWER, as_text, identifier, literal

MAX_NAMES = 1500  # PostgreSQL selects at most 1,664 columns, and SQLite 2,000
ISO_DATE = "'____-__-__%'"


class Dialect:
    """The SQL that SQLite and DuckDB share. It has no subquery, so it may define a generated
    column, but it has no way to name a value either. An instance writes one expression."""

    engines = "SQLite and DuckDB"
    dates = "a date, a timestamp, ISO 8601 text or days since 1970-01-01"
    advice: tuple[str, ...] = ()
    has_names = False

    def __init__(self, columns: Collection[str]) -> None:
        seen: dict[object, str] = {}
        for name in columns:
            twin = seen.setdefault(self.folded(name), name)
            if twin != name:
                fault = f"SQL cannot tell {quote(twin)} from {quote(name)}."
                raise FitlineError(
                    "not_exportable", f"{fault} Rename one, and retrain.", column=name
                )

    def folded(self, name: str) -> object:
        """Equal for names that the engine takes for the same."""
        return name.translate(ASCII_LOWER)

    def number(self, column: Column) -> str:
        return f"CAST({identifier(column.name)} AS DOUBLE)"

    def days(self, column: Column) -> str:
        """Since 1970. The two engines have no function for this in common, but both write a date
        as ISO 8601 text, whose fields are added up here."""
        text = f"{identifier(column.name)} || ''"
        zone = f"ltrim(substr({text}, 17), '0123456789:. ')"

        def field(digits: str) -> str:
            return f"CAST('0' || {digits} AS DOUBLE)"

        past_years = f"({field(f'substr({text}, 1, 4)')} - 1)"
        summands = [
            f"floor(365.25e0 * {past_years}) - ceil(0.75e0 * floor({past_years} / 100)) - 719163",
            field(f"strftime('%j', date(substr({text}, 1, 10)))"),
            field(f"substr({text}, 12, 2)") + " / 24",
            field(f"substr({text}, 15, 2)") + " / 1440",
            field(f"trim(replace(substr({text}, 17), {zone}, ''), ': ')") + " / 86400",
        ]
        if not column.local:
            sign = f"CASE substr({zone}, 1, 1) WHEN '-' THEN 1 ELSE -1 END"
            summands.append(f"{field(f'substr({zone}, 2, 2)')} * {sign} / 24")
            minutes = field(f"trim(substr({zone}, 4), ':')")
            summands.append(f"{minutes} * {sign} / 1440")
        number, parsed = self.number(column), " + ".join(summands)
        return f"CASE WHEN {text} NOT LIKE {ISO_DATE} THEN {number} ELSE {parsed} END"

    def faults(self, column: Column) -> list[str]:
        """Conditions under which a cell is unreadable, and the engine would not say so.

        SQLite takes the name of a column that is not there for a string, and any string for a
        number. Only a real column's value stays the same when its name changes case.
        """
        name, encoded = identifier(column.name), column.name.encode()
        cases = dict.fromkeys([encoded.lower().decode(), encoded.upper().decode()])
        fault = " AND ".join(f"{as_text(each)} = {literal(each)}" for each in cases)
        if column.kind == "date":
            text = f"CAST({name} AS TEXT)"
            odd_dates = [
                f"{text} NOT LIKE {ISO_DATE}",
                f"date(substr({text}, 1, 10)) IS NULL",
                f"length({text}) > 10 AND substr({text}, 14, 1) <> ':'",
                f"ltrim(substr({text}, 12), '0123456789:.+-Z ') <> ''",
            ]
            fault += f" OR {text} <> CAST({text} AS DOUBLE) AND ({' OR '.join(odd_dates)})"
        elif column.kind != "category":
            fault += f" OR {name} <> CAST({name} AS DOUBLE)"
        return [f"typeof({name}) = 'text' AND ({fault})"]

    def named(self, value: str) -> str:
        """What to write wherever the value is needed."""
        return value

    def with_names(self, value: str) -> str:
        """The value as a whole expression, which defines the names that it uses."""
        return value


class NamingDialect(Dialect):
    """Names are defined in steps, each from the names of earlier steps. Here a step is a SELECT of
    one row, and its OFFSET keeps the planner from writing each value out again at every mention."""

    has_names = True

    def __init__(self, columns: Collection[str]) -> None:
        super().__init__(columns)
        self.prefix = "_v"
        while any(name.lower().startswith(self.prefix) for name in columns):
            self.prefix += "v"
        self.steps: list[dict[str, str]] = []
        self._names: dict[str, str] = {}
        self._step_of: dict[str, int] = {}

    def named(self, value: str) -> str:
        if value in self._step_of or len(self._names) >= MAX_NAMES:
            return self._names.get(value, value)
        if value not in self._names:
            mentioned = re.findall(rf"{self.prefix}[\w.]+", value)
            step = 1 + max((self._step_of.get(name, -1) for name in mentioned), default=-1)
            if step == len(self.steps):
                self.steps.append({})
            name = f"{self.prefix}{len(self._names)}"
            self.steps[step][name] = value
            self._names[value] = self.reference(step, name)
            self._step_of[self._names[value]] = step
        return self._names[value]

    def reference(self, step: int, name: str) -> str:
        return name

    def with_names(self, value: str) -> str:
        tables, earlier, source = [], "", ""
        for number, step in enumerate(self.steps):
            columns = ",\n      ".join(f"{each} AS {name}" for name, each in step.items())
            table = f"{self.prefix}_{number}"
            tables.append(f"{table} AS (SELECT {earlier}{columns}{source} LIMIT 1 OFFSET 0)")
            earlier, source = "*, ", f" FROM {table}"
        if not tables:
            return value
        definitions = ",\n    ".join(tables)
        return f"(WITH {definitions}\n    SELECT {value}{source})"


class SQLite(NamingDialect):
    engines = "SQLite"
    dates = "ISO 8601 text or days since 1970-01-01"


class PostgreSQL(NamingDialect):
    engines = "PostgreSQL"
    advice = ("Run SET jit = off first: compiling a long expression is slower than running it.",)
    dates = "a DATE, a TIMESTAMP or a TIMESTAMPTZ"

    def folded(self, name: str) -> object:
        return name.encode()[:63]

    def number(self, column: Column) -> str:
        """By way of text, since a boolean has no cast to a double."""
        text = f"CAST({identifier(column.name)} AS TEXT)"
        return f"CASE {text} WHEN 'true' THEN 1 WHEN 'false' THEN 0 ELSE CAST({text} AS FLOAT8) END"

    def days(self, column: Column) -> str:
        return _epoch_days(column)

    def faults(self, column: Column) -> list[str]:
        return []

    def with_names(self, value: str) -> str:
        """A sum of literals alone would be a NUMERIC."""
        return super().with_names(f"CAST({value} AS FLOAT8)")


class DuckDB(NamingDialect):
    """A step is a struct, handed to a lambda. A subquery would be planned as a join, which
    need not keep the rows in order, and is far slower to plan. Each step doubles the time that it
    takes to bind those inside it, so steps are best few."""

    engines = "DuckDB"
    dates = "a DATE, a TIMESTAMP or a TIMESTAMPTZ"

    def days(self, column: Column) -> str:
        return _epoch_days(column)

    def faults(self, column: Column) -> list[str]:
        return []

    def reference(self, step: int, name: str) -> str:
        return f"{self.prefix}_{step}.{name}"

    def with_names(self, value: str) -> str:
        for number, step in reversed(list(enumerate(self.steps))):
            fields = ",\n      ".join(f"'{name}': {each}" for name, each in step.items())
            value = (
                f"list_transform([{{{fields}}}],\n    lambda {self.prefix}_{number}: {value})[1]"
            )
        return value


DIALECTS = {None: Dialect, "sqlite": SQLite, "duckdb": DuckDB, "postgres": PostgreSQL}


def _epoch_days(column: Column) -> str:
    """A TIMESTAMPTZ keeps no zone, so its wall clock is that of the session's."""
    time = identifier(column.name)
    if column.local:
        time = f"CAST({time} AS TIMESTAMP)"
    return f"(CAST(extract(epoch FROM {time}) AS FLOAT8) / 86400)"
