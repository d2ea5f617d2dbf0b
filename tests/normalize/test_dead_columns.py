"""A dead column goes only if every value is its default."""

import pytest

import sqlnorm
from sqlnorm.normalize.planner import Planner
from sqlnorm.normalize.survey import peek
from sqlnorm.sources.registry import open_file
from tests.support import oracle
from tests.support.running import checked, rows_in, tables_in, write_sql


def stats(last_views, declared="bigint unsigned DEFAULT '0'", others=0):
    """300 rows, of which only the last may differ in ss_total_views."""
    rows = "".join(f"({n},{others},1,1,1,1,1,1)," for n in range(1, 300))
    return f"""CREATE TABLE site_stats (ss_row_id int unsigned PRIMARY KEY, ss_total_views {declared},
        ss_total_edits bigint unsigned, ss_good_articles bigint unsigned, ss_total_pages bigint,
        ss_users bigint, ss_active_users bigint, ss_images int);
        INSERT INTO site_stats VALUES {rows}(300,{last_views},1,1,1,1,1,1);"""


@pytest.mark.parametrize("memory", [None, "2k"])
@pytest.mark.parametrize(
    "sql",
    [
        stats(0),
        stats(31),
        stats("NULL"),
        stats("NULL", "bigint", "NULL"),
        stats(0, "bigint", "NULL"),
        stats(7, "bigint DEFAULT 7", 7),
        stats(0, "bigint DEFAULT 7", 7),
    ],
    ids=range(7),
)
def test_it_stays_if_any_row_has_data_in_it(sql, memory, mariadb):
    mariadb.restore(sql.encode())
    in_use = mariadb.query(
        "SELECT 1 FROM site_stats WHERE NOT ss_total_views <=> DEFAULT(ss_total_views)"
    )
    columns, rows = tables_in(sql, memory=memory)["site_stats"]
    assert ("ss_total_views" in columns) == bool(in_use)
    assert rows == oracle.portable_rows(mariadb, "site_stats", columns)
    assert tables_in(sql, memory=memory, where="ss_row_id < 3")["site_stats"] == (columns, rows[:2])


@pytest.mark.parametrize(
    ("views", "schema_only", "outcome"),
    [
        (31, False, "kept, because it holds"),
        (0, False, "dropped, because"),
        (31, True, "will be dropped if"),
    ],
)
def test_the_finding_says_why(views, schema_only, outcome):
    findings = checked(stats(views), schema_only=schema_only).findings
    (found,) = (finding for finding in findings if finding.subject == "ss_total_views")
    assert outcome in found.message


@pytest.mark.parametrize("views", [0, 31])
def test_read_shows_the_final_columns_from_the_start(views, tmp_path):
    dump = write_sql(tmp_path, stats(views), "wiki-20150601-site_stats.sql")
    columns = tables_in(dump)["site_stats"].columns
    assert sqlnorm.read(dump).schema.names == columns
    assert sqlnorm.read(dump).definition.column_names == columns
    assert sqlnorm.read(dump).head(1).column_names == columns


def test_options_may_name_it():
    assert rows_in(stats(0), columns="ss_total_views")[0] == [0]
    assert rows_in(stats(0), where="ss_total_views = 0") == rows_in(stats(0))
    assert rows_in(stats(31), where="ss_total_views > 0") == [[300, 1, 1, 1, 1, 1, 1, 31]]
    assert rows_in(stats(31), extra_columns="drop") == rows_in(stats(0))


def test_a_condition_on_all_columns_sees_those_that_stay():
    assert len(rows_in(stats(0), where="COLUMNS(*) > 0")) == 300
    with pytest.raises(sqlnorm.UsageError, match="--extra-columns keep"):
        rows_in(stats(31), where="COLUMNS(*) > 0")
    assert len(rows_in(stats(31), where="COLUMNS(*) > 0", extra_columns="keep")) == 1


def test_a_peek_shows_it_and_can_tell_the_table_without_it(tmp_path):
    dump = write_sql(tmp_path, stats(0))
    (peeked,) = peek(open_file(dump), Planner()).tables
    assert peeked.plan.depends_on_rows and "ss_total_views" in peeked.schema.names
    assert peeked.plan.without_dead_columns().table == sqlnorm.read(dump).definition
