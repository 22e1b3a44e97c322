"""Training where the data lies: in a folder or a bucket, on one machine or on Dask."""

import gzip
import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import numpy as np
import pandas as pd
import psutil
import pytest
from distributed import Client

import fitline
from tests.buckets import eventually, seaweed
from tests.servers import Api, codes, free_port, running

FILES = 30
FORMATS = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "parquet": lambda frame, path: frame.to_parquet(path, index=False),
    "arrow": lambda frame, path: frame.to_feather(path),
    "jsonl": lambda f, path: f.to_json(path, orient="records", lines=True, double_precision=15),
}


@pytest.fixture(scope="module")
def sales():
    """Synthetic, with a level and a gap that only the last file has."""
    random, rows = np.random.default_rng(0), 100 * FILES
    a, b, noise = random.normal(size=(3, rows)).round(6)
    shop = random.choice(["north", "south"], rows)
    shop[-20:] = "west"
    y = (3 + 2 * a - b + (shop == "south") + noise).round(6)
    b[-1], y[5] = np.nan, np.nan
    return pd.DataFrame({"a": a, "b": b, "shop": shop, "y": y})


@pytest.fixture(scope="module")
def root(tmp_path_factory, sales):
    outside = tmp_path_factory.mktemp("outside")
    (outside / "secret.csv").write_text("x,y\n1,2\n2,3\n3,5\n")
    (folder := outside / "root" / "sales" / "year=2026").mkdir(parents=True)
    for number in range(FILES):
        for ending, write in FORMATS.items():
            write(
                sales[100 * number :][:100].reset_index(drop=True), folder / f"{number:02}.{ending}"
            )
    root = outside / "root"
    (folder / "_SUCCESS.csv").touch()
    (folder / ".partial.csv").write_text("other,columns\n1,2\n")
    (root / "all.csv.gz").write_bytes(gzip.compress(sales.to_csv(index=False).encode()))
    (root / "bad.csv").write_text("x,y\n1,2\n2,3\n3,4\n4,oops\n5,6\n")
    (root / "latest").symlink_to(folder)
    (root / "out.csv").symlink_to(outside / "secret.csv")
    (root / "out").symlink_to(outside)
    return root


@pytest.fixture(scope="module")
def bucket(root):
    client = seaweed().client(url := seaweed().new_url())
    for path in (root / "sales").glob("*/*"):
        client.put(str(path.relative_to(root)), path.read_bytes())
    return url


@pytest.fixture(scope="module")
def local(root, scratch, server):
    with running(server.store, {"TMPDIR": str(scratch)}, data_root=root) as service:
        yield Api(service.http, "local")


@pytest.fixture(scope="module")
def posted(server, sales):
    return Api(server.http, "posted").train(sales, degree=2)


def assert_same(trained, expected):
    assert trained["rows"] == expected["rows"]
    for part in ("intercept", "coefficients", "train", "test"):
        assert trained[part] == pytest.approx(expected[part], rel=1e-9, abs=0)


@pytest.mark.parametrize("ending", FORMATS)
def test_a_source_gives_the_model_of_the_same_rows_posted(local, posted, scratch, ending):
    assert_same(local.train(None, source=f"sales/*/*.{ending}", degree=2), posted)
    assert not list(scratch.iterdir())


@pytest.mark.parametrize("source", ["**/year=*/*.csv", "./latest/*.csv", "all.csv.gz"])
def test_a_source_may_be_deep_linked_or_packed_and_named_in_json(local, posted, source):
    assert_same(local.train(b'{"source": "%s", "degree": 2}' % source.encode()), posted)


def test_an_update_takes_a_source(local, sales):
    local.train(None, source="latest/0?.csv", features="a")
    updated, known = (
        local.post("/update", None, source="latest/[12]?.parquet"),
        sales.dropna(subset="y"),
    )
    assert updated["coefficients"]["a"] == pytest.approx(np.polyfit(known.a, known.y, 1)[0])


def test_source_is_off_by_default(api):
    assert "FITLINE_DATA_ROOT" in api.train(None, source="a.csv", fails=422)["detail"]


def test_a_body_beside_a_source_is_refused(local, sales):
    assert "both" in local.train(sales, source="latest/*.csv", fails=422)["detail"]


@pytest.mark.parametrize(
    "source",
    [
        "../secret.csv",
        "sales/../../secret.csv",
        "{root}/bad.csv",
        "file://{root}/bad.csv",
        "latest/.partial.csv",
        "**/**/*.csv",
        "a**",
        "sales/**",
        "a\0.csv",
        "a" * 300,
        "a" * 3000,
        ".",
        "",
    ],
    ids=lambda source: ascii(source[:24]),
)
def test_only_a_path_under_the_root_is_a_source(local, root, source):
    assert local.train(None, source=source.format(root=root), fails=422)["code"] == "invalid_source"


def test_a_link_out_of_the_root_looks_like_no_file_at_all(local):
    absent = local.train(None, source="absent.csv", fails=422)
    assert absent["code"] == "source_not_found"
    for source in ("out.csv", "out/secret.csv", "out/absent.csv", "*.csv", "sales"):
        assert local.train(None, source=source, fails=422) == absent


def test_a_source_in_a_bucket_gives_the_same_model(server, bucket, posted):
    with running(server.store, seaweed().env, data_root=bucket) as service:
        api = Api(service.http, "bucket")
        for ending in FORMATS:
            assert_same(api.train(None, source=f"sales/**/*.{ending}", degree=2), posted)
        assert api.train(None, source="*.csv", fails=422)["code"] == "source_not_found"


@contextmanager
def dask(*arguments, folder):
    options = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
    process = subprocess.Popen(
        [sys.executable, "-m", "dask", *arguments, *options],
        env=os.environ | seaweed().env | {"TMPDIR": str(folder)},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    try:
        yield process
    finally:
        process.kill()
        process.wait()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A client of a scheduler, and its two workers' processes by name."""
    folder, address = tmp_path_factory.mktemp("dask"), f"tcp://127.0.0.1:{(port := free_port())}"
    with ExitStack() as stack:
        stack.enter_context(dask("scheduler", f"--port={port}", folder=folder))
        worker = ("worker", address, "--nthreads=1", "--no-nanny")
        workers = {
            n: stack.enter_context(dask(*worker, f"--name={n}", folder=folder)) for n in "ab"
        }
        client = stack.enter_context(Client(address, timeout=60, set_as_default=False))
        client.wait_for_workers(2, timeout=60)
        yield client, workers


@pytest.fixture(scope="module")
def spread(server, root, cluster):
    with running(
        server.store, data_root=root, dask_scheduler=cluster[0].scheduler.address
    ) as service:
        yield Api(service.http, "spread")


def executed(client):
    return client.run(lambda dask_worker: dask_worker.state.executed_count)


def test_dask_gives_the_local_result_and_both_workers_take_part(spread, cluster, posted):
    before = executed(cluster[0])
    assert_same(spread.train(None, source="latest/*.parquet", degree=2), posted)
    done = [count - before[worker] for worker, count in executed(cluster[0]).items()]
    assert min(done) > 0
    assert sum(done) >= 2 * FILES


@pytest.mark.parametrize(
    "options", [{"method": "auto"}, {"time": "a", "terms": "smooth(b)"}, {"group": "a"}], ids=str
)
def test_dask_gives_the_local_terms_and_splits(spread, sales, options):
    ours = spread.train(None, source="latest/*.parquet", **options)
    theirs = fitline.fit(sales, **options)
    assert ours["coefficients"] == pytest.approx(theirs.coefficients, abs=1e-9)
    assert ours["test"] == pytest.approx(theirs.test.model_dump())
    errors = [row["std_error"] for row in spread.get("/summary")["terms"]]
    assert errors == pytest.approx([row.std_error for row in theirs.summary().terms])


def test_dask_reads_a_bucket(server, bucket, cluster, posted):
    flags = {"data_root": bucket, "dask_scheduler": cluster[0].scheduler.address}
    with running(server.store, seaweed().env, **flags) as service:
        assert_same(Api(service.http, "both").train(None, source="**/*.csv", degree=2), posted)


def test_dask_gives_the_local_error(spread, local):
    problem = spread.train(None, source="bad.csv", fails=422)
    assert problem == local.train(None, source="bad.csv", fails=422)
    assert problem["line"] == 5


def test_a_file_that_cannot_be_split_is_read_by_the_service_with_a_note(spread, posted):
    assert_same(trained := spread.train(None, source="all.csv.gz", degree=2), posted)
    assert "not_distributed" in codes(trained)


def test_dask_gives_the_local_result_when_a_worker_is_killed_part_way(spread, cluster, posted):
    client, workers = cluster

    def holds_work(dask_scheduler):
        return any(w.name == "a" and w.processing for w in dask_scheduler.workers.values())

    psutil.Process(workers["a"].pid).suspend()  # so that the training cannot end before the kill
    options = {"model": "killed", "source": "latest/*.csv", "degree": 2}
    job = spread.http.post("/train", params=options, headers={"Prefer": "respond-async"})
    eventually(lambda: client.run_on_scheduler(holds_work))
    workers["a"].kill()
    seen = []

    def outcome():
        seen.append(spread.http.get(job.headers["Location"]).json())
        return seen[-1]["result"] or seen[-1]["error"]

    assert_same(eventually(outcome), posted)
    progress = [each["progress"] for each in seen]
    assert progress == sorted(progress)


def test_a_scheduler_that_is_down_is_named(server, root):
    with running(
        server.store, data_root=root, dask_scheduler=f"127.0.0.1:{free_port()}"
    ) as service:
        assert service.http.post("/train?source=bad.csv").json()["code"] == "cluster_unavailable"


@pytest.fixture
def no_extras(tmp_path):
    """An environment in which the extras' packages cannot be imported."""
    for package in ("obstore", "dask", "distributed"):
        (tmp_path / f"{package}.py").write_text("raise ModuleNotFoundError")
    return {"PYTHONPATH": str(tmp_path)}


def test_without_extras_the_service_works_and_names_the_one_that_dask_needs(
    server, root, no_extras
):
    flags = {"data_root": root, "dask_scheduler": f"127.0.0.1:{free_port()}"}
    with running(server.store, no_extras, **flags) as service:
        Api(service.http, "bare").train({"x": [1, 2, 3], "y": [2, 4, 7]})
        assert "fitline[dask]" in service.http.post("/train?source=bad.csv").json()["detail"]


def test_without_its_extra_an_s3_store_names_it(no_extras):
    with (
        pytest.raises(RuntimeError, match=r"S3 needs .*fitline\[s3\]"),
        running(seaweed().new_url(), no_extras | seaweed().env),
    ):
        pass
