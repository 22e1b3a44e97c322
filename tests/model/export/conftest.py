import pytest

from tests.model.export import postgres


@pytest.fixture(scope="session", autouse=True)
def _stop_postgres():
    with postgres.started:
        yield
