"""Real and invented Wikimedia dumps, with MariaDB as the judge of what they hold."""

import pytest

import sqlnorm
from harness.paths import FIXTURES, WIKIMEDIA_DUMPS
from tests.support import oracle
from tests.support.running import assert_every_output_holds, checked, cli, converted, tables_in

DUMPS = [*sorted(FIXTURES.glob("examplewiki-*.sql.gz")), *WIKIMEDIA_DUMPS]
every_dump = pytest.mark.parametrize("dump", DUMPS, ids=lambda path: path.name)


@every_dump
def test_every_output_holds_what_mariadb_restores(
    dump, mariadb, second_mariadb, postgres, tmp_path
):
    mariadb.restore(dump)
    report = assert_every_output_holds(dump, mariadb, second_mariadb, postgres, tmp_path, level=0)
    (table,) = report.tables
    assert table.reference and table.key
    assert [(table.rows,)] == mariadb.query(f"SELECT count(*) FROM {table.name}")


@every_dump
def test_our_mysql_output_has_no_drift(dump, tmp_path):
    report = sqlnorm.convert(dump, output=tmp_path, to="mysql", compress="none")
    again = sqlnorm.check(report.tables[0].files[0].path)
    assert [found for found in again.tables[0].findings if found.drift] == []
    assert again.sources[0].complete
    assert again.tables[0].rows == report.tables[0].rows


@every_dump
def test_data_only_output_loads_into_another_column_order(dump, mariadb, second_mariadb):
    name = checked(dump, schema_only=True).name
    mariadb.restore(converted(dump, "mysql", indexes=False))
    columns = oracle.column_types(mariadb, name)
    reversed_columns = ", ".join(f"`{column}` {columns[column]}" for column in reversed(columns))
    second_mariadb.query(f"CREATE TABLE {name} ({reversed_columns}) CHARSET=binary")
    second_mariadb.restore(converted(dump, "mysql", data_only=True))
    assert oracle.exact_rows(second_mariadb, name, list(columns)) == oracle.exact_rows(
        mariadb, name
    )


def test_2016_pagelinks_get_the_official_order_and_a_primary_key(shared, postgres):
    postgres.psql(
        converted(shared / "corpus/wikimedia/mtwiki-20160111-pagelinks.sql.gz", "postgres")
    )
    columns = oracle.postgres_rows(postgres, "pagelinks").columns
    assert columns == ["pl_from", "pl_from_namespace", "pl_namespace", "pl_title"]
    key = "SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conname = 'pagelinks_pkey'"
    assert postgres.query(key) == [("PRIMARY KEY (pl_from, pl_namespace, pl_title)",)]


def test_two_wikis_of_one_run_get_the_same_columns(shared):
    maltese, zulu = (
        tables_in(shared / f"corpus/wikimedia/{wiki}-20160111-page.sql.gz")["page"].columns
        for wiki in ("mtwiki", "zuwiki")
    )
    assert maltese == zulu
    assert "page_lang" in maltese
    assert not {"page_counter", "page_no_title_convert"} & set(maltese)


def test_check_exits_3_on_a_dump_and_0_on_its_mysql_output(tmp_path):
    dump = FIXTURES / "examplewiki-20150601-pagelinks.sql.gz"
    assert cli("check", dump).returncode == 3
    assert cli("convert", dump, "-o", tmp_path / "links.mysql.sql.xz").returncode == 0
    assert cli("check", tmp_path / "links.mysql.sql.xz").returncode == 0
