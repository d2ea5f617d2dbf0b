"""Real database servers, started at most once per process, and a fresh database for each test."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

import pytest

from harness.databases import MariaDBDatabase, PostgresDatabase
from harness.mediawiki import MediaWiki
from harness.paths import SHARED
from harness.programs import MissingProgramError, is_oracle_mysql
from harness.servers import MariaDBServer, PgBouncerServer, PostgresServer, Server, mysql_server

pytest_plugins = ["tests.support.engines", "tests.support.mirrors"]

AnyServer = TypeVar("AnyServer", bound=Server | MediaWiki)

IS_POOLED = os.environ.get("SQLNORM_TEST_POOLER") == "1"


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "mariadb_only(why): needs what Oracle's MySQL lacks")
    config.addinivalue_line("markers", "unpooled(why): needs a Postgres session of its own")


def _running(server: AnyServer) -> Iterator[AnyServer]:
    try:
        with server:
            yield server
    except MissingProgramError as missing:
        if os.environ.get("CI") == "true":  # There a skip would pass unnoticed.
            pytest.fail(str(missing), pytrace=False)
        pytest.skip(str(missing))


@pytest.fixture(scope="session")
def mariadb_server() -> Iterator[MariaDBServer]:
    yield from _running(mysql_server())


@pytest.fixture(scope="session")
def postgres_server() -> Iterator[PostgresServer]:
    yield from _running(PostgresServer())


@pytest.fixture(scope="session")
def mediawiki_installation() -> Iterator[MediaWiki]:
    yield from _running(MediaWiki(extensions=["Cite", "ParserFunctions"]))


@pytest.fixture
def mediawiki(mediawiki_installation: MediaWiki) -> MediaWiki:
    """An empty wiki, on SQLite."""
    mediawiki_installation.reset()
    return mediawiki_installation


@pytest.fixture
def mediawiki_on_mariadb(mariadb: MariaDBDatabase) -> Iterator[MediaWiki]:
    """An empty wiki, whose tables are in the database `mariadb`."""
    yield from _running(MediaWiki(mariadb))


@pytest.fixture
def pgbouncer(postgres_server: PostgresServer) -> Iterator[PgBouncerServer]:
    yield from _running(PgBouncerServer(postgres_server))


@pytest.fixture(scope="session")
def _pooler_of_all_tests(postgres_server: PostgresServer) -> Iterator[PgBouncerServer]:
    yield from _running(PgBouncerServer(postgres_server, sessions=20))


@pytest.fixture
def mariadb(
    mariadb_server: MariaDBServer, request: pytest.FixtureRequest
) -> Iterator[MariaDBDatabase]:
    if is_oracle_mysql() and (mark := request.node.get_closest_marker("mariadb_only")):
        pytest.skip(f"needs MariaDB: {mark.args[0]}")
    database = mariadb_server.new_database()
    yield database
    mariadb_server.drop_database(database)


@pytest.fixture
def postgres(
    postgres_server: PostgresServer, request: pytest.FixtureRequest
) -> Iterator[PostgresDatabase]:
    database = postgres_server.new_database()
    if IS_POOLED and not request.node.get_closest_marker("unpooled"):
        yield request.getfixturevalue("_pooler_of_all_tests").in_front_of(database)
    else:
        yield database
    postgres_server.drop_database(database)


@pytest.fixture(scope="session")
def shared() -> Path:
    """The folder of real dumps and odd cases that may sit beside the repository."""
    if not SHARED.is_dir():
        pytest.skip(f"there is no {SHARED}")
    return SHARED


@pytest.fixture
def second_mariadb(mariadb_server: MariaDBServer) -> Iterator[MariaDBDatabase]:
    database = mariadb_server.new_database()
    yield database
    mariadb_server.drop_database(database)


@pytest.fixture(autouse=True)
def _own_cache(tmp_path_factory: pytest.TempPathFactory, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("SQLNORM_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
