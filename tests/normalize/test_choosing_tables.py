"""--table, --exclude-table and --database."""

import duckdb
import pytest

import sqlnorm
from tests.support.running import write_sql


def database(name, *tables):
    statements = [f"CREATE DATABASE {name};", f"USE {name};"]
    for table in tables:
        statements.append(f"CREATE TABLE `{table}` (id int PRIMARY KEY);")
        statements.append(f"INSERT INTO `{table}` VALUES (1);")
    return "\n".join(statements) + "\n"


ACCOUNTS = database("mysql", "user") + "INSERT INTO db VALUES ('%', 'shop');\n"
SERVER = (
    database("lab", "log_1", "log_2", "size[cm]", "why?", "why!")
    + ACCOUNTS
    + database("shop", "item", "log_3")
    + database("sys", "sys_config")
    + "CREATE VIEW host_summary AS SELECT 1;"
)


@pytest.fixture
def server(tmp_path):
    return write_sql(tmp_path, SERVER)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, "log_1 log_2 size[cm] why? why! item log_3"),
        ({"table": "log_*"}, "log_1 log_2 log_3"),
        ({"table": "s*"}, "size[cm]"),
        ({"table": ["shop.*", "log_[1]"]}, "log_1 item log_3"),
        ({"table": "size[cm]"}, "size[cm]"),
        ({"table": "why[?]"}, "why?"),
        ({"table": "log_?", "exclude_table": "lab.log_2"}, "log_1 log_3"),
        ({"exclude_table": ["lab.*", "item"]}, "log_3"),
        ({"database": "shop"}, "item log_3"),
        ({"database": "s*"}, "item log_3"),
        ({"database": "shop", "table": "log_*"}, "log_3"),
        ({"database": ["sys", "shop"]}, "item log_3 sys_config"),
        ({"database": "mysql", "table": "user"}, "user"),
    ],
)
def test_the_tables_that_are_chosen(server, options, expected):
    assert [table.name for table in sqlnorm.check(server, **options).tables] == expected.split()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"table": "x*"}, r"no table `x\*`. The tables are: `log_1`"),
        ({"exclude_table": "itme"}, "no table `itme`"),
        ({"database": "shpo"}, "no database `shpo`. The databases are: `lab`, `mysql`, `shop`"),
        ({"database": "lab", "table": "item"}, "no table `item`"),
        ({"table": "mysql.user"}, "no table `mysql.user`.* name it with --database"),
        ({"exclude_table": "*"}, "every table of the sources is left out"),
    ],
)
def test_a_choice_that_matches_nothing_is_refused(server, options, message):
    with pytest.raises(sqlnorm.UsageError, match=message):
        sqlnorm.check(server, **options)


def test_the_summary_names_the_servers_own_databases(server):
    (source,) = sqlnorm.check(server).sources
    note = "left out the server's own databases, which only --database selects: `mysql`, `sys`"
    assert note in source.notes
    assert "host_summary" not in str(source.notes)


def test_a_dump_of_only_the_servers_own_database_needs_the_option(tmp_path):
    with pytest.raises(sqlnorm.UsageError, match=r"\(`mysql`\), name it with --database"):
        sqlnorm.check(write_sql(tmp_path, ACCOUNTS))


def test_a_files_name_does_not_make_it_the_servers_own(tmp_path):
    dump = write_sql(tmp_path, "CREATE TABLE t (id int);", "mysql-20260101-backup.sql")
    assert len(sqlnorm.check(dump).tables) == 1


def test_our_own_files_are_chosen_by_the_database_that_they_came_from(server, tmp_path):
    folder = tmp_path / "out"
    sqlnorm.convert(server, output=folder, to="parquet", table=["log_*", "item"])
    chosen = sqlnorm.check(folder, database="shop", exclude_table="log_*").tables
    assert [table.name for table in chosen] == ["item"]
    assert sqlnorm.read(folder, database="lab", exclude_table="log_1").name == "log_2"


def test_a_query_does_not_see_the_tables_of_an_earlier_choice(server):
    sqlnorm.query("FROM item", server)
    with pytest.raises(sqlnorm.QueryError):
        sqlnorm.query("FROM item", server, exclude_table="item")


def test_a_pattern_loads_the_tables_that_an_earlier_load_left(server, tmp_path):
    into = tmp_path / "all.duckdb"
    sqlnorm.load(server, into=into, table="log_1")
    assert sqlnorm.load(server, into=into, table="log_*", db_schema="main").skipped == ["log_1"]
    with duckdb.connect(into) as connection:
        assert connection.sql("FROM log_2, log_3").fetchall() == [(1, 1)]


def test_an_address_without_a_database_gives_all_but_the_servers_own(mariadb, second_mariadb):
    mariadb.restore(b"CREATE TABLE item (id int); INSERT INTO item VALUES (1), (2);")
    second_mariadb.restore(b"CREATE TABLE item (id int); CREATE TABLE log_1 (id int);")
    server = mariadb.url.removesuffix(mariadb.name)
    both = [mariadb.name, second_mariadb.name]
    tables = sqlnorm.check(server, database=both, exclude_table="log_*").tables
    assert sorted((table.name, table.rows) for table in tables) == [("item", 0), ("item", 2)]
    everything = sqlnorm.check(server, schema_only=True)
    assert "time_zone" not in [table.name for table in everything.tables]
    assert any("own databases" in note for note in everything.sources[0].notes)
    assert sqlnorm.read(server, "time_zone", database="mysql").name == "time_zone"


def test_a_whole_server_cannot_be_published_as_one_wiki(mariadb, tmp_path):
    with pytest.raises(sqlnorm.UsageError, match="names no database"):
        sqlnorm.publish(
            source=mariadb.url.removesuffix(mariadb.name), wikis="enwiki", output=tmp_path
        )
