"""Real database servers, started at most once per process, and a fresh database for each test."""

import os
import signal
from collections.abc import Generator, Iterator
from pathlib import Path

import pytest

from harness.databases import MariaDBDatabase, PostgresDatabase
from harness.mediawiki import MediaWiki
from harness.paths import SHARED
from harness.programs import MissingProgramError, is_oracle_mysql
from harness.servers import MariaDBServer, PgBouncerServer, PostgresServer, mysql_server

pytest_plugins = ["tests.support.engines", "tests.support.mirrors"]

IS_POOLED = os.environ.get("SQLNORM_TEST_POOLER") == "1"
# Set in CI, where a skipped test would go unnoticed.
REQUIRES_PROGRAMS = os.environ.get("SQLNORM_TEST_REQUIRE_PROGRAMS") == "1"


def pytest_configure(config: pytest.Config) -> None:
    # A background job ignores Ctrl-C, and so would the commands that the tests interrupt.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    config.addinivalue_line("markers", "mariadb_only(why): needs what Oracle's MySQL lacks")
    config.addinivalue_line("markers", "unpooled(why): needs a Postgres session of its own")


def _skip_if_a_program_is_missing() -> Generator[None, None, None]:
    try:
        return (yield)
    except MissingProgramError as missing:
        if REQUIRES_PROGRAMS:
            raise
        pytest.skip(str(missing))


# Any fixture or test may thus ask the harness for a program, without first checking for it.
@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup() -> Generator[None, None, None]:
    return (yield from _skip_if_a_program_is_missing())


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call() -> Generator[None, None, None]:
    return (yield from _skip_if_a_program_is_missing())


@pytest.fixture(scope="session")
def mariadb_server() -> Iterator[MariaDBServer]:
    with mysql_server() as server:
        yield server


@pytest.fixture(scope="session")
def postgres_server() -> Iterator[PostgresServer]:
    with PostgresServer() as server:
        yield server


@pytest.fixture(scope="session")
def mediawiki_installation() -> Iterator[MediaWiki]:
    with MediaWiki(extensions=["Cite", "ParserFunctions"]) as wiki:
        yield wiki


@pytest.fixture
def mediawiki(mediawiki_installation: MediaWiki) -> MediaWiki:
    """An empty wiki, on SQLite."""
    mediawiki_installation.reset()
    return mediawiki_installation


@pytest.fixture
def mediawiki_on_mariadb(mariadb: MariaDBDatabase) -> Iterator[MediaWiki]:
    """An empty wiki, whose tables are in the database `mariadb`."""
    with MediaWiki(mariadb) as wiki:
        yield wiki


@pytest.fixture
def pgbouncer(postgres_server: PostgresServer) -> Iterator[PgBouncerServer]:
    with PgBouncerServer(postgres_server) as server:
        yield server


@pytest.fixture(scope="session")
def _pooler_of_all_tests(postgres_server: PostgresServer) -> Iterator[PgBouncerServer]:
    with PgBouncerServer(postgres_server, sessions=20) as server:
        yield server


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
