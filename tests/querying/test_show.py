"""`show`."""

import pytest
from click.testing import CliRunner

import sqlnorm
from harness.paths import FIXTURES
from sqlnorm.cli.show import show as show_command
from sqlnorm.querying import overview
from tests.support.running import cli, write_sql
from tests.support.stages import AtStage

PAGE = FIXTURES / "examplewiki-20261201-page.sql.gz"


def table_sql(name, count):
    rows = ",".join(f"({number},'row {number}')" for number in range(count))
    create = f"CREATE TABLE {name} (id int PRIMARY KEY, body text);\n"
    return create + (f"INSERT INTO {name} VALUES {rows};\n" if count else "")


@pytest.fixture
def all_are_large(monkeypatch):
    monkeypatch.setattr(overview, "SMALL_SOURCE_BYTES", 0)
    monkeypatch.setattr("sqlnorm.sources.sql.reader.PEEK_BYTES", 1000)


def test_a_small_dump_is_counted(tmp_path):
    dump = write_sql(tmp_path, table_sql("a", 7) + table_sql("b", 0))
    tables = sqlnorm.show(dump, PAGE).tables
    assert [(each.name, each.rows, each.size, each.key, each.first_rows) for each in tables] == [
        ("a", 7, None, ["id"], []),
        ("b", 0, None, ["id"], []),
        ("page", 48, PAGE.stat().st_size, ["page_id"], []),
    ]


def test_a_large_dump_of_many_tables_is_read_only_once(tmp_path, all_are_large):
    def show(**options):
        progress = AtStage("", None)
        return sqlnorm.show(dump, progress=progress, **options), progress.labels

    dump = write_sql(tmp_path, table_sql("a", 3000) + table_sql("b", 2))
    first, labels = show()
    assert ([table.rows for table in first.tables], labels) == ([3000, 2], ["reading dump.sql"])
    assert show() == (first, [])
    assert [(each.kind, each.name) for each in sqlnorm.cache().entries] == [("listing", str(dump))]
    assert [table.name for table in show(exclude_table="a")[0].tables] == ["b"]
    dump.write_text(table_sql("a", 3000) + table_sql("b", 3))
    assert [table.rows for table in show()[0].tables] == [3000, 3]


def test_a_dump_that_a_peek_gets_through_is_counted(tmp_path, all_are_large):
    dump = write_sql(tmp_path, table_sql("a", 3) + table_sql("b", 2))
    assert [table.rows for table in sqlnorm.show(dump).tables] == [3, 2]


def test_rows_are_shown_without_naming_a_table():
    assert [len(table.first_rows) for table in sqlnorm.show(PAGE, rows=2).tables] == [2]


@pytest.mark.parametrize(
    ("names", "first_column"),
    [
        (["a-20260101-t.sql", "a-20260201-t.sql"], ["source", "a-20260101", "a-20260201"]),
        (["jan/t.sql", "feb/t.sql"], ["source", "jan", "feb"]),
        (["t.sql"], ["table", "t"]),
    ],
)
def test_the_list_starts_with_what_tells_its_sources_apart(tmp_path, names, first_column):
    for name in names:
        (tmp_path / name).parent.mkdir(exist_ok=True)
    dumps = [str(write_sql(tmp_path, table_sql("t", 1), name)) for name in names]
    header, _, *rows, _ = CliRunner().invoke(show_command, dumps).output.splitlines()
    assert [line.split()[0] for line in (header, *rows)] == first_column


@pytest.mark.parametrize(("name", "rows_in_a"), [("a", 200_000), ("a", 3), ("b", 3)])
def test_first_rows_come_without_reading_on(tmp_path, all_are_large, name, rows_in_a):
    sql = table_sql("a", rows_in_a) + table_sql("b", 200_000) + "nonsense;"
    (table,) = sqlnorm.show(write_sql(tmp_path, sql), table=name, rows=2).tables
    assert (table.name, table.rows) == (name, None)
    assert table.first_rows == [["0", "row 0"], ["1", "row 1"]]


@pytest.mark.parametrize(("to", "rows"), [("parquet", 48), ("csv", None)])
def test_our_own_files(tmp_path, all_are_large, to, rows):
    sqlnorm.convert(PAGE, output=tmp_path, to=to, part_size="2K")
    (table,) = sqlnorm.show(tmp_path, table="page", rows=1).tables
    assert (table.rows, table.first_rows[0][:3]) == (rows, ["1", "0", "Main_Page"])


def test_a_mistyped_table_is_refused():
    with pytest.raises(sqlnorm.UsageError, match="pgae"):
        sqlnorm.show(PAGE, table="pgae")


def test_a_pipe_is_listed():
    done = cli("show", "-", stdin=(table_sql("a", 1200) + table_sql("b", 1)).encode())
    lines = [line.split() for line in done.stdout.decode().splitlines()]
    assert [line[:2] for line in lines[2:5]] == [["a", "1,200"], ["b", "1"], ["(2", "tables)"]]


def test_a_server_counts_only_small_tables(mariadb, monkeypatch):
    monkeypatch.setattr(overview, "_MOST_LIVE_ROWS", 5)
    mariadb.restore((table_sql("a", 5) + table_sql("b", 6)).encode())
    a, b = sqlnorm.show(mariadb.url).tables
    assert (a.rows, b.rows, a.key) == (5, None, ["id"]) and a.size > 0
    a, b = sqlnorm.show(mariadb.url, table="*", rows=1).tables
    assert a.first_rows == b.first_rows == [["0", "row 0"]]


@pytest.mark.parametrize("rows", [0, 5])
def test_stopping_at_a_table_says_that_later_databases_were_not_read(tmp_path, all_are_large, rows):
    dump = write_sql(tmp_path, f"USE a; {table_sql('t', 100_000)} USE b; {table_sql('t', 1)}")
    first = sqlnorm.show(dump, table="t", rows=rows)
    assert [table.database for table in first.tables] == ["a"]
    (note,) = first.notes
    assert "--table DATABASE.NAME" in note
    later = sqlnorm.show(dump, table="b.t", rows=rows)
    assert ([table.database for table in later.tables], later.notes) == (["b"], [])


def test_first_rows_do_not_hide_that_later_tables_were_not_read(
    tmp_path, all_are_large, monkeypatch
):
    monkeypatch.setattr("sqlnorm.normalize.survey.SMALL_SOURCE_BYTES", 0)
    dump = write_sql(tmp_path, table_sql("a", 100_000) + table_sql("b", 1), "a.sql")
    (note,) = sqlnorm.show(dump, rows=1).notes
    assert "use --table NAME to find a later table" in note
