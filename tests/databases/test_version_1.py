"""Loading over a table whose record is of version 1, as sqlnorm 0.1.0 wrote it."""

import pytest

import sqlnorm
from harness.paths import FIXTURES
from tests.databases.targets import as_version_1, opened, unread
from tests.support.notes import bodies
from tests.support.running import write_sql
from tests.support.samples import EVERY_TYPE


def dump(folder, columns, rows, table="notes"):
    sql = f"CREATE TABLE {table} ({columns}); INSERT INTO {table} VALUES {rows};"
    return write_sql(folder, sql)


def structure(target, table="notes"):
    with opened(target) as connected:
        return connected.structure_of(table)


KEYED = "id int NOT NULL, body varchar(9) NOT NULL"
CHANGES = {
    "default": ("id int, body varchar(9) DEFAULT 'a'", "id int, body varchar(9) DEFAULT 'b'"),
    "no default": ("id int, body varchar(9) DEFAULT 'a'", "id int, body varchar(9)"),
    "nullable": (KEYED, "id int, body varchar(9)"),
    "type": ("id int, body text", "id bigint, body text"),
    "key": (f"{KEYED}, PRIMARY KEY (id)", f"{KEYED}, PRIMARY KEY (id, body)"),
    "index": (
        f"{KEYED}, PRIMARY KEY (id), UNIQUE k (body)",
        f"{KEYED}, PRIMARY KEY (id), KEY k (body, id)",
    ),
    "counter": ("id int PRIMARY KEY AUTO_INCREMENT, body text", "id int PRIMARY KEY, body text"),
    "column": ("id int, earlier text", "id int, body text"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_an_untouched_table_gets_the_new_dumps_definition(change, target, tmp_path):
    before, after = CHANGES[change]
    sqlnorm.load(dump(tmp_path, before, "(1, 'old')"), into=target.url)
    as_version_1(target)
    new = dump(tmp_path, after, "(1, 'new')")
    sqlnorm.load(new, into=target.url, replace=True)
    replaced = structure(target)
    target.query("DROP TABLE notes")
    sqlnorm.load(new, into=target.url)
    assert replaced == structure(target)


def test_no_indexes_leaves_out_the_earlier_dumps_indexes(target, tmp_path):
    source = dump(tmp_path, f"{KEYED}, KEY k (body)", "(1, 'a')")
    sqlnorm.load(source, into=target.url)
    as_version_1(target)
    sqlnorm.load(source, into=target.url, replace=True, indexes=False)
    assert not [each for each in structure(target) if each.kind.name == "INDEX"]


def test_columns_of_every_type_are_recognized_as_ours(target, tmp_path):
    sqlnorm.load(write_sql(tmp_path, EVERY_TYPE), into=target.url)
    as_version_1(target)
    target.query("ALTER TABLE things ADD COLUMN mine int")
    # DuckDB stores so wide a decimal as text, so only the new dump can tell what it was.
    narrow = dump(tmp_path, "huge decimal(65,30)", "(1)", "things")
    with pytest.raises(sqlnorm.DatabaseError, match=r"would lose column `mine`\."):
        sqlnorm.load(narrow, into=target.url, replace=True)


def test_an_added_column_is_not_overwritten_by_the_dumps_of_that_name(target, tmp_path):
    sqlnorm.load(dump(tmp_path, "id int, body text", "(1, 'old')"), into=target.url)
    as_version_1(target)
    target.query("ALTER TABLE notes ADD COLUMN mine int DEFAULT 7")
    new = dump(tmp_path, "id int, body text, mine int", "(1, 'new', 0)")
    with pytest.raises(sqlnorm.DatabaseError, match="would lose column `mine`"):
        sqlnorm.load(new, into=target.url, replace=True, progress=unread())


@pytest.mark.parametrize("has_changed_rows", [False, True])
def test_an_added_column_with_a_name_from_mediawiki_is_not_lost(has_changed_rows, target):
    source = FIXTURES / "examplewiki-20261201-pagelinks.sql.gz"
    sqlnorm.load(source, into=target.url)
    as_version_1(target)
    target.query("ALTER TABLE pagelinks ADD COLUMN pl_title varchar(99) DEFAULT 'mine'")
    if has_changed_rows:
        target.query("UPDATE pagelinks SET pl_from_namespace = 77")
    with pytest.raises(sqlnorm.DatabaseError, match="would lose column `pl_title`"):
        sqlnorm.load(source, into=target.url, replace=True)


def test_a_not_null_that_may_be_the_users_is_named(target, tmp_path):
    sqlnorm.load(dump(tmp_path, KEYED, "(1, 'old')"), into=target.url)
    as_version_1(target)
    new = dump(tmp_path, "id int NOT NULL, body varchar(9)", "(1, NULL)")
    (table,) = sqlnorm.load(new, into=target.url, replace=True).tables
    assert "the new dump's definition replaced: NOT NULL on `body`" in table.notes


def test_an_unchanged_table_is_skipped_but_replace_loads_it_again(target, tmp_path):
    source = write_sql(tmp_path, EVERY_TYPE)
    sqlnorm.load(source, into=target.url)
    as_version_1(target)
    assert sqlnorm.load(source, into=target.url).skipped == ["things"]
    assert sqlnorm.load(source, into=target.url, replace=True).skipped == []
    assert target.query("SELECT format_version FROM sqlnorm_tables") == [(2,)]


def test_a_table_that_was_loaded_wrongly_is_not_skipped(target, tmp_path):
    source = dump(tmp_path, "id int, body text", "(1, 'right')")
    sqlnorm.load(source, into=target.url)
    ((checksum,),) = target.query("SELECT checksum FROM sqlnorm_tables")
    sqlnorm.load(dump(tmp_path, "id int, body text", "(1, 'wrong')"), into=target.url, replace=True)
    target.query(f"UPDATE sqlnorm_tables SET checksum = '{checksum}'")
    as_version_1(target)
    source = dump(tmp_path, "id int, body text", "(1, 'right')")
    with pytest.raises(sqlnorm.DatabaseError, match="`notes` exists"):
        sqlnorm.load(source, into=target.url)
    sqlnorm.load(source, into=target.url, replace=True)
    assert bodies(target) == ["right"]
