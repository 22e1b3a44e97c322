"""One synthetic table, the forms it can be written in, and short ways to read them back."""

import csv
import gzip
import io
import json
import zipfile
from dataclasses import asdict
from datetime import date, timedelta

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet
import pytest
import xlsxwriter

from fitline.errors import FitlineError
from fitline.limits import Limits
from fitline.tables import Column, Conventions, Reading, Upload, unpack

FEATURES = ["area", "change", "city", "garden", "sold"]


def table(body, content_type="", limits=None, scratch=None, **reading):
    if isinstance(body, dict | list):
        body = json.dumps(body)
    if isinstance(body, str):
        body = body.encode()
    payload = unpack(Upload(body, content_type, scratch), limits or Limits())
    return payload.table(Reading(**reading))


def survey(body, target="y", **options):
    roles = ("features", "ignore", "categorical", "weight", "map")
    roles += ("also", "dates", "local", "time", "group")
    asked = {key: options.pop(key) for key in roles if key in options}
    return table(body, **options).survey(target=target, **asked)


def again(dataset, body, labelled=False, **options):
    """`body` read by the model that `dataset` would give, which has been through a model file."""
    *features, target = (Column(**stored(column)) for column in dataset.columns)
    asked = {key: options.pop(key) for key in ("aligned", "keep") if key in options}
    conventions = Conventions(**stored(dataset.conventions))
    target = target if labelled else None
    return table(body, **options).conform(features, target, conventions=conventions, **asked)


def stored(value):
    return json.loads(json.dumps(asdict(value)))


def codes(dataset):
    return [note["code"] for note in dataset.notes]


def marked(dataset, mark):
    """The rows that are `blank`, or `totals`."""
    batches = [piece.load() for piece in dataset.pieces]
    return [batch.start + row for batch in batches for row in getattr(batch, mark)]


def unbatch(columns, batch):
    """Plain lists by column name, with None for a gap."""
    numbers, labels, result = iter(batch.numbers), iter(batch.labels), {}
    for column in columns:
        if column.kind == "category":
            each = next(labels)
            result[column.name] = [each.names[code] if code >= 0 else None for code in each.codes]
        else:
            result[column.name] = [None if x != x else x for x in next(numbers).tolist()]
    return result


def values(dataset):
    result = {column.name: [] for column in dataset.columns}
    for piece in dataset.pieces:
        for name, more in unbatch(dataset.columns, piece.load()).items():
            result[name] += more
    return result


def read(body, **options):
    return values(survey(body, **options))


def column(cells, **options):
    """The feature `x` of a tab-separated file with these cells."""
    body = "x\ty\n" + "".join(f"{cell}\t{row % 3}\n" for row, cell in enumerate(cells))
    return survey(body, **options)


def refusal(function, *arguments, **options):
    with pytest.raises(FitlineError) as caught:
        function(*arguments, **options)
    return caught.value


def houses(seed, rows=40):
    random = np.random.default_rng(seed)
    cities = ["Oslo", "São Paulo", "Zürich", 'Say "hi", then;\ngo']
    return {
        "area": random.integers(500, 3000, rows).tolist(),
        "change": [None if abs(x) > 1.5 else x for x in random.normal(size=rows).round(2).tolist()],
        "city": [cities[i] for i in random.integers(0, 4, rows)],
        "garden": (random.random(rows) < 0.5).tolist(),
        "sold": [date(2020, 1, 13) + timedelta(11 * row) for row in range(rows)],
        "y": (random.random(rows) * 1e6).round(2).tolist(),
    }


def truth(columns):
    """What reading `houses` must give."""
    return columns | {
        "garden": [str(garden).lower() for garden in columns["garden"]],
        "sold": [(day - date(1970, 1, 1)).days for day in columns["sold"]],
    }


def untidy_csv(columns, random):
    """The table under a random choice of every convention."""
    comma, grouped = random.random() < 0.5, random.choice(["", ",", " ", "'"])
    swap = str.maketrans(",.", ".,") if comma else {}
    gap = random.choice(["", "NA", "n/a", "?", "-", "#N/A"])
    minus = random.choice(["-{}", "\u2212{}", "({})", "{}-"])
    money = random.choice(["{}", "${}", "{} €"])
    day = random.choice(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%b %d, %Y", "%d-%b-%Y"])

    def number(x, form):
        if x is None:
            return gap
        text = f"{abs(x):,{form}}".replace(",", grouped).translate(swap)
        return minus.format(text) if x < 0 else text

    rows = [
        [
            number(a, "d"),
            number(c, ".2f"),
            city,
            str(g),
            s.strftime(day),
            money.format(number(y, ".2f")),
        ]
        for a, c, city, g, s, y in zip(*columns.values(), strict=True)
    ]
    header = list(columns)
    extras = {
        "blank": lambda: rows.insert(random.randrange(len(rows)), random.choice([[], [""] * 6])),
        "again": lambda: rows.insert(random.randrange(1, len(rows)), header),
        "total": lambda: rows.append(["", "", "Total", "", "", "12345"]),
        "footnote": lambda: rows.extend([[], ["Source: made up, for a test"]]),
    }
    for add in extras.values():
        if random.random() < 0.3:
            add()
    titles = random.choice([[], [["Houses, 2020"], []], [["Houses", *[""] * 5], ["By", "nobody"]]])
    end, output = [""] * random.choice([0, 0, 2]), io.StringIO()
    csv.writer(
        output,
        delimiter=random.choice(",;\t|"),
        lineterminator=random.choice(["\n", "\r\n"]),
        quoting=random.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    ).writerows(row and row + end for row in [*titles, header, *rows])
    return output.getvalue().encode(random.choice(["utf-8", "utf-8-sig", "utf-16"]))


def written(write):
    write(output := io.BytesIO())
    return output.getvalue()


def workbook(**sheets):
    with xlsxwriter.Workbook(output := io.BytesIO()) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for index, row in enumerate(rows):
                sheet.write_row(index + 2, 1, row)
    return output.getvalue()


def zipped(members):
    with zipfile.ZipFile(output := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return output.getvalue()


def arrow_stream(data, output):
    options = pa.ipc.IpcWriteOptions(compression="zstd")
    with pa.ipc.new_stream(output, data.schema, options=options) as writer:
        writer.write_table(data, max_chunksize=7)


def formats(columns):
    frame, data = pl.DataFrame(columns), pa.table(columns)
    coded = frame.with_columns(pl.col("city").cast(pl.Categorical))
    data = data.set_column(2, "city", data["city"].dictionary_encode())
    return {
        "csv": frame.write_csv().encode(),
        "csv.gz": gzip.compress(frame.write_csv().encode(), mtime=0),
        "records": frame.write_json().encode(),
        "columns": json.dumps({"data": columns}, default=str).encode(),
        "jsonl": frame.write_ndjson().encode(),
        "xlsx": written(frame.write_excel),
        "parquet": written(coded.write_parquet),
        "parquet groups": written(lambda f: pa.parquet.write_table(data, f, 7, compression="none")),
        "arrow": written(coded.write_ipc),
        "arrow stream": written(frame.write_ipc_stream),
        "feather": written(lambda f: pa.feather.write_feather(data, f, chunksize=7)),
        "arrow zstd": written(lambda f: arrow_stream(data, f)),
    }


def form(file, *fields):
    """A multipart body and its content type."""
    parts = [(f'name="{name}"', value.encode()) for name, value in fields]
    parts.insert(len(parts) // 2, ('name="file"; filename="t"', file))
    head = b"--edge\r\nContent-Disposition: form-data; %b\r\n\r\n%b\r\n"
    body = b"".join(head % (names.encode(), content) for names, content in parts)
    return body + b"--edge--\r\n", "multipart/form-data; boundary=edge"
