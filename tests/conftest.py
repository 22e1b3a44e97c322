import itertools
import os
from pathlib import Path

import pytest
from hypothesis import settings

from tests.servers import Api, running

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
os.environ |= {"ORT_DISABLE_TELEMETRY": "1", "AWS_EC2_METADATA_DISABLED": "true"}
_names = itertools.count()


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One real service, with default settings, for every test that needs no other."""
    with running(tmp_path_factory.mktemp("store")) as service:
        yield service


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    """A `TMPDIR` for a module's own service, so that its tests can see what is left there."""
    return tmp_path_factory.mktemp("scratch")


@pytest.fixture
def api(server):
    """The shared service, with a model name of this test's own."""
    return Api(server.http, f"m{next(_names)}")


@pytest.fixture(scope="session")
def reference_data():
    """Public tables, which are not ours to ship."""
    folder = Path(os.environ.get("REFERENCE_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the public reference tables are absent; set REFERENCE_DATA to their folder")
    return folder


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"CI skips nothing: {report.longrepr}"
    return report
