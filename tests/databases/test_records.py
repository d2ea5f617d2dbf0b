"""The table sqlnorm_tables, and its versions."""

import sqlnorm
from tests.databases.targets import as_version_1, opened, target_of
from tests.support.notes import bodies, notes
from tests.support.running import write_sql

VERSIONS = "SELECT table_name, format_version FROM sqlnorm_tables ORDER BY 1"


def test_a_record_describes_its_table_however_wide(target, tmp_path):
    names = [f"column_{number}" for number in range(400)]
    dump = f"CREATE TABLE wide ({', '.join(f'{name} int' for name in names)});"
    sqlnorm.load(write_sql(tmp_path, dump), into=target.url)
    with opened(target) as database:
        (record,) = database.records.read()
    assert len(record.description) > 1 << 16
    assert record.loaded_description.table.column_names == names


def test_a_load_upgrades_records_of_version_1_and_keeps_their_rows(target, tmp_path):
    old = write_sql(tmp_path, notes("a", name="one"), "one.sql")
    sqlnorm.load(old, into=target.url)
    as_version_1(target)
    with opened(target) as database:
        (before,) = database.records.read()
    assert before.loaded_description is None
    sqlnorm.load(write_sql(tmp_path, notes("b", name="two")), into=target.url)
    assert target.query(VERSIONS) == [("one", 1), ("two", 2)]
    with opened(target) as database:
        assert database.records.of_table("one") == [before]
    assert sqlnorm.load(old, into=target.url).skipped == ["one"]


def test_an_append_leaves_records_of_version_1_as_they_are(target, tmp_path):
    sqlnorm.load(write_sql(tmp_path, notes("a", name="one")), into=target.url)
    as_version_1(target)
    target.query("CREATE TABLE notes (id int, body text)")
    sqlnorm.load(write_sql(tmp_path, notes("b")), into=target.url, data_only=True)
    assert target.query(VERSIONS) == [("notes", 1), ("one", 1)]


def test_a_user_who_may_not_alter_the_records_writes_version_1(postgres, postgres_server, tmp_path):
    sqlnorm.load(write_sql(tmp_path, notes("a", name="one")), into=postgres.url)
    as_version_1(postgres)
    postgres_server.as_superuser(
        "ALTER TABLE sqlnorm_tables OWNER TO postgres; GRANT ALL ON sqlnorm_tables TO PUBLIC",
        postgres.name,
    )
    sqlnorm.load(write_sql(tmp_path, notes("b")), into=postgres.url)
    assert bodies(postgres) == ["b"]
    assert postgres.query(VERSIONS) == [("notes", 1), ("one", 1)]


def test_a_name_in_another_case_replaces_the_record_in_duckdb(request, tmp_path):
    target = target_of("duckdb", request)
    for name in ("Users", "users"):
        sqlnorm.load(write_sql(tmp_path, notes(name, name=name)), into=target.url, replace=True)
    assert target.query(VERSIONS) == [("users", 2)]
