"""Each limit over HTTP, with the memory and processor time of each process capped."""

import gzip
import io
import random
import zipfile

import polars as pl
import psutil
import pytest
import xlsxwriter

from fitline.limits import Limits
from tests.api.rigs import LONG, MIB, Wire, capped, head, line, post, problem, slope
from tests.servers import Api, running

SHORT = {"upload": 48, "json": 8, "unpacked": 64, "workbook": 16}
FLAGS = {} if LONG else {f"max_{name}_bytes": size * MIB for name, size in SHORT.items()}
LIMITS = Limits(**FLAGS)
PREDICTIONS = 1_000_000 if LONG else 10_000
# Every thread reserves memory, so the cap holds only if their number does not follow the cores'.
THREADS = {"POLARS_MAX_THREADS": "2", "OPENBLAS_NUM_THREADS": "1"}


@pytest.fixture(scope="module")
def server(tmp_path_factory, scratch):
    caps = capped(DATA=1024 * MIB, CPU=600 if LONG else 60)
    env = THREADS | {"TMPDIR": str(scratch)}
    with running(tmp_path_factory.mktemp("store"), env, caps, **FLAGS) as service:
        Api(service.http).train(line(2))
        yield service


@pytest.fixture(autouse=True)
def unharmed(server, scratch):
    yield
    assert slope(Api(server.http)) == (1, 2)
    assert not any(scratch.iterdir())


def names(response, status, limit):
    assert problem(response)[0] == status, response.text
    return limit in response.json()["detail"]


@pytest.mark.parametrize("path", ["/train", "/update", "/predict", "/evaluate", "/residuals"])
def test_a_declared_size_is_refused_before_the_body_is_sent(server, path):
    request = head("POST", path, content_length=LIMITS.max_upload_bytes + 1, expect="100-continue")
    with Wire(server, request) as wire:
        assert names(wire.reply(), 413, "max_upload_bytes")


def test_json_of_a_declared_size_is_refused_from_its_start(server):
    request = head("POST", "/train", content_length=LIMITS.max_json_bytes + 1)
    with Wire(server, request + b'{"X": [' + b"1," * MIB) as wire:
        assert names(wire.reply(), 413, "max_json_bytes")


@pytest.mark.parametrize(
    ("path", "start", "filler", "limit"),
    [
        ("/train", b"x,y\n", b"1,2\n", "max_upload_bytes"),
        ("/predict", b"", b'{"x":1}\n', "max_upload_bytes"),
        ("/train", b'{"X": [', b"1,", "max_json_bytes"),
        ("/predict", b"[", b'{"x":1},', "max_json_bytes"),
        ("/v2/models/default/infer", b'{"inputs": [', b"1,", "max_json_bytes"),
    ],
)
def test_a_chunked_body_is_refused_as_it_passes_its_limit(server, path, start, filler, limit):
    with Wire(server, head("POST", path, transfer_encoding="chunked")) as wire:
        block = filler * (MIB // len(filler))
        for chunk in [start + filler, *[block] * (getattr(LIMITS, limit) // MIB)]:
            wire.sendall(b"%x\r\n%s\r\n" % (len(chunk), chunk))
        reply = wire.reply()  # with the body still unfinished
    assert reply.status_code == 413
    assert limit in reply.text


def test_a_client_that_sends_everything_before_it_reads_sees_the_413(server):
    body = b"[" + b"1," * LIMITS.max_json_bytes
    assert names(server.http.post("/predict", content=body), 413, "max_json_bytes")


def gzip_bomb():
    return gzip.compress(b"1,2\n" * (MIB // 4)) * (LIMITS.max_unpacked_bytes // MIB + 1)


def parquet_bomb():
    rows = LIMITS.max_unpacked_bytes // 8000 + 1
    block = pl.LazyFrame({f"c{n}": [0.0] * 1000 for n in range(999)} | {"y": [0.0] * 1000})
    pl.concat([block] * (rows // 1000 + 1)).sink_parquet(file := io.BytesIO())
    return file.getvalue()


def xlsx_bomb():
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        book.add_worksheet().write_row(0, 0, ["x", "y"])
    with (
        zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("xl/worksheets/sheet2.xml", "w") as sheet,
    ):
        for _ in range(LIMITS.max_workbook_bytes // MIB + 1):
            sheet.write(b" " * MIB)
    return file.getvalue()


def random_table(columns, rows):
    chance = random.Random(0)
    header = ",".join(["y", *(f"c{n}" for n in range(columns - 1))])
    lines = (",".join(str(chance.random()) for _ in range(columns)) for _ in range(rows))
    return "\n".join([header, *lines]).encode()


@pytest.mark.parametrize(
    ("make", "query", "status", "limit"),
    [
        (gzip_bomb, "", 413, "max_unpacked_bytes"),
        (parquet_bomb, "", 413, "max_unpacked_bytes"),
        (xlsx_bomb, "", 413, "max_workbook_bytes"),
        (lambda: b"[" * 17 + b"]" * 17, "", 422, "max_json_depth"),
        (lambda: b"[" * 2 * MIB, "", 422, "max_json_depth"),
        (lambda: random_table(5001, 3), "", 422, "max_columns"),
        (lambda: random_table(41, 50), "degree=5", 422, "max_terms"),
        (lambda: random_table(1000, 5), "degree=30", 422, "max_terms"),
        (lambda: line(1), "method=gradient_descent&iterations=1000001", 422, "max_descent_work"),
    ],
)
def test_a_table_past_a_limit_is_refused_by_its_name(server, make, query, status, limit):
    assert names(server.http.post(f"/train?{query}", content=make()), status, limit)


def test_a_replay_is_limited_like_a_training(server):
    assert names(server.http.get("/cost-curve?iterations=1000001"), 422, "max_descent_work")


def test_a_training_that_runs_out_of_memory_fails_alone(tmp_path):
    with running(tmp_path, THREADS, capped(DATA=1024 * MIB), max_terms=10**5) as server:
        api = Api(server.http)
        api.train(line(2))
        refusal = api.train(random_table(200, 50), degree=2, fails=503)
        assert refusal["code"] in ("out_of_memory", "worker_died")
        assert slope(api) == (1, 2)
        assert api.train(line(3))["version"] == 2


def test_memory_is_flat_over_many_predictions(server):
    def predict(count):
        for start in range(0, count, 500):
            batch = [post("/predict", b'{"X": [%d]}' % (start + n)) for n in range(499)]
            batch.append(post(f"/predict?model=m{start}", b'{"X": [1]}', connection="close"))
            with Wire(server, b"".join(batch)) as wire, wire.makefile("rb") as replies:
                assert replies.read().count(b'"predictions"') == 499
        return psutil.Process(server.process.pid).memory_info().rss

    before, after = predict(2000), predict(PREDICTIONS)
    print(f"resident MiB: {before / MIB:.1f} before, {after / MIB:.1f} after")
    assert after - before < (4 if LONG else 1) * MIB
