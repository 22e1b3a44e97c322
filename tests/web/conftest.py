import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.servers import running
from tests.web.visits import FULL_KEY, READ_KEY, visiting

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    """For one module at a time: while Playwright runs, no other event loop can."""
    chromium = shutil.which("chromium")
    assert chromium, "the browser tests need chromium on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=FLAGS)


@pytest.fixture
def visit(browser, server):
    """Opens a page. When the test ends, it must have logged no error and asked no other site."""
    with ExitStack() as stack:
        yield lambda path="/", at=server, **how: stack.enter_context(
            visiting(browser, at.url, path, **how)
        )


@pytest.fixture(scope="session")
def keyed(tmp_path_factory):
    keys = {"FITLINE_API_KEY": FULL_KEY, "FITLINE_READ_KEY": READ_KEY}
    with running(tmp_path_factory.mktemp("keyed"), env=keys) as service:
        yield service
