"""SQL exports on columns of real types. All data is synthetic."""

import sqlite3
from contextlib import closing

import duckdb
import numpy as np
import pandas as pd
import pytest

import fitline
from tests.model.export import postgres
from tests.model.export.engines import (
    DIALECTS,
    SQL,
    assert_agree,
    export,
    in_postgres,
    in_sqlite,
    in_sqlite_dialect,
)

# Each engine, with a dialect that it runs.
PAIRS = [
    ("sqlite", None),
    ("sqlite", "sqlite"),
    ("duckdb", None),
    ("duckdb", "duckdb"),
    ("postgres", "postgres"),
]
ZONE = "Asia/Kolkata"  # the session's, 5:30 ahead of UTC all year


def sql_of(api, dialect):
    return export(api, "sql", **{"dialect": dialect} if dialect else {}).text


def select(engine, expression, columns, rows):
    """The expression's values, on a table with these `columns` and these `rows` of SQL."""
    values = ", ".join(f"({row})" for row in rows)
    script = f"CREATE TEMPORARY TABLE t ({columns}); INSERT INTO t VALUES {values};"
    query = f"SELECT {expression} FROM t"
    if engine == "postgres":
        found = postgres.query(f"SET TIME ZONE '{ZONE}'; {script} {query}")
    elif engine == "duckdb":
        with duckdb.connect(config={"threads": 1}) as database:
            found = database.execute(f"SET TimeZone = '{ZONE}'; {script} {query}").fetchall()
    else:
        with closing(sqlite3.connect(":memory:")) as database:
            found = database.executescript(script).execute(query).fetchall()
    return np.array(found, float).ravel()


def train_on_times(api, **options):
    times = pd.Series(pd.date_range("2023-01-01", periods=600, freq="29h"))
    y = np.arange(600) + times.dt.hour**2 + 40 * times.dt.day_of_week + 9 * times.dt.month
    api.train(pd.DataFrame({"at": times, "y": y}), **options)


@pytest.mark.parametrize(
    "options",
    [{"features": "at"}, {"terms": ["smooth(at)", "hour(at)", "weekday(at)", "month(at)"]}],
    ids=["in UTC", "by the wall clock"],
)
def test_dates_and_timestamps_are_read_as_the_service_reads_them(api, options):
    train_on_times(api, **options)
    times = ["2024-02-29 23:00:00", "1969-12-31 01:02:03.456789", "2100-03-01 00:00:00"]
    cells = {
        "DATE": ["2024-02-29", "1900-03-01", "2023-12-31"],
        "TIMESTAMP": times,
        "TIMESTAMPTZ": [f"{time}+05:30" for time in times],
    }
    for kind, texts in cells.items():
        expected = api.predict({"at": [*texts, None]})["predictions"]
        rows = [*(f"'{text}'" for text in texts), "NULL"]
        for engine, dialect in PAIRS:
            found = select(engine, sql_of(api, dialect), f'"at" {kind}', rows)
            np.testing.assert_allclose(found, expected, 1e-9, err_msg=f"{kind} {engine} {dialect}")

    clocks = ["T10:30", "T10:30Z", "T23:59:59.5-08:00", " 00:00:01+0545", "T06:00+01", " 07:08:09"]
    texts = pd.DataFrame({"at": [f"2024-03-31{clock}" for clock in clocks]})
    assert_agree(api, texts, [in_sqlite, in_sqlite_dialect])
    odd = ["5 March 2024", "2024-13-01", "2024-03-05 9:30", "2024-03-05 09:30 PM", "", "now"]
    for engine in in_sqlite, in_sqlite_dialect:
        assert np.isnan(engine(api, pd.DataFrame({"at": odd}))).all()


def test_a_date_may_feed_a_generated_column(api):
    train_on_times(api, features="at")
    columns = f'"at" DATE, y DOUBLE GENERATED ALWAYS AS ({sql_of(api, None)})'
    for connect in sqlite3.connect, duckdb.connect:
        with closing(connect(":memory:")) as database:
            database.execute(f"CREATE TABLE t ({columns})")
            database.execute("""INSERT INTO t ("at") VALUES ('2024-01-05')""")
            found = list(database.execute("SELECT y FROM t").fetchone())
        assert found == pytest.approx(api.predict({"at": ["2024-01-05"]})["predictions"], 1e-9)


def test_the_months_of_dates_that_fill_each_other_nest_within_what_sqlite_parses(api):
    random = np.random.default_rng(0)
    start = pd.Series(pd.date_range("2023-01-01", periods=400, freq="41h"))
    end = start + pd.to_timedelta(random.integers(0, 900, 400), "h")
    table = pd.DataFrame({"start": start, "end": end.mask(end.index % 5 == 0)})
    table["y"] = random.uniform(1, 9, 400)
    terms = ["month(start)", "month(end)"]
    api.train(table, terms=terms, transform="sqrt", method="ridge", l2=1)
    rows = table.head(6)[["start", "end"]]
    assert_agree(api, rows, SQL, api.predict(rows)["predictions"])
    rows = rows.assign(start=start.mask(start.index == 1))
    assert_agree(api, rows, DIALECTS, api.predict(rows)["predictions"])


def test_integers_decimals_booleans_and_text(api):
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "n": random.integers(0, 9, 80),
            "price": random.uniform(size=80),
            "bit": random.integers(0, 2, 80),
            "lift": random.choice([True, False], 80),
            "code": random.choice([7, 12], 80),
            "city": random.choice(["Oslo", "Rome"], 80),
            "y": random.normal(size=80),
        }
    )
    api.train(table, categorical="code", degree=2, method="ridge", l2=1)
    columns = "n SMALLINT, price NUMERIC(8, 2), bit BOOLEAN, lift BOOLEAN, code {}, city VARCHAR(9)"
    rows = ["3, 0.25, TRUE, FALSE, 7, 'Oslo'", "NULL, 0.5, FALSE, TRUE, 12, NULL"]
    posted = b"n,price,bit,lift,code,city\n3,0.25,1,false,7,Oslo\n,0.5,0,true,12,\n"
    for engine, dialect in PAIRS:
        code = "NUMERIC(20, 10)" if dialect else "NUMERIC(9, 3)"
        found = select(engine, sql_of(api, dialect), columns.format(code), rows)
        np.testing.assert_allclose(found, api.predict(posted)["predictions"], 1e-9, err_msg=engine)


def test_nan_gives_null_and_not_the_end_of_a_curve(api):
    api.train({"x": list(range(30)), "y": [x**2 for x in range(30)]}, terms="smooth(x)")
    for engine, dialect in PAIRS[2:]:
        assert np.isnan(select(engine, sql_of(api, dialect), "x FLOAT8", ["'NaN'"])).all()


def test_the_comment_says_how_to_use_it_and_holds_any_name_on_one_line(api):
    names = ["a */ + 1 /* b", "/*/ -- c", "_v0"]
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 4)), columns=[*names, "*/ y"])
    api.train(table, target="*/ y")
    expected = api.predict({name: [1] for name in names})["predictions"]
    for engine, dialect in PAIRS:
        sql = sql_of(api, dialect)
        assert "SELECT <this whole text> AS prediction FROM" in sql[: sql.index("*/")]
        columns = ", ".join(f'"{name}" FLOAT8' for name in names)
        found = select(engine, sql.replace("\n", " "), columns, ["1, 1, 1"])
        np.testing.assert_allclose(found, expected, 1e-9)


def test_names_that_an_engine_cannot_tell_apart_are_refused_for_it_alone(api):
    api.train({"a": [1, 2, 3, 5], "A": [2, 1, 7, 3], "y": [1, 2, 3, 4]})
    assert api.get("/export", format="sql", dialect="duckdb", fails=422)["code"] == "not_exportable"
    found = select("postgres", sql_of(api, "postgres"), '"a" INT, "A" INT', ["1, 9"])
    np.testing.assert_allclose(found, api.predict({"a": [1], "A": [9]})["predictions"], 1e-9)
    api.train({"a" * 63 + "1": [1, 2, 3, 5], "a" * 63 + "2": [2, 1, 7, 3], "y": [1, 2, 3, 4]})
    refusal = api.get("/export", format="sql", dialect="postgres", fails=422)
    assert refusal["code"] == "not_exportable"


def test_more_values_than_can_be_named(api):
    table = pd.DataFrame(np.random.default_rng(0).choice(["no", "yes"], (40, 780))).add_prefix("c")
    api.train(table.assign(y=range(40)), target="y", method="ridge", l2=1, folds=2)
    assert_agree(api, table.head(2), [in_sqlite_dialect, in_postgres])


def test_the_dialect_goes_through_the_library_and_the_client(api, server):
    data = {"x": [1, 2, 3], "y": [2, 4, 7]}
    api.train(data)
    with fitline.Client(server.url) as client:
        sql = client.export("sql", model=api.model, dialect="postgres")
    assert b"PostgreSQL" in sql
    assert fitline.fit(data).export("sql", dialect="postgres") == sql
    assert api.get("/export", dialect="postgres", fails=422)["code"] == "unused_option"
    assert api.get("/export", format="sql", dialect="oracle", fails=422)["code"] == "invalid_option"
