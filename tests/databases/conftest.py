import pytest

from tests.databases.targets import target_of


@pytest.fixture(params=["postgres", "mariadb", "duckdb"])
def target(request):
    return target_of(request.param, request)
