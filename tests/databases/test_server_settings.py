"""Servers as hosting services set them up: keys are required, and time is limited."""

from contextlib import contextmanager

import pytest

import sqlnorm
from harness.programs import is_oracle_mysql
from sqlnorm.databases.structure import ElementKind
from tests.databases.targets import as_version_1, opened, unread
from tests.support.notes import bodies, notes
from tests.support.running import cli, converted, write_sql

KEYLESS = "CREATE TABLE notes (id int NOT NULL, body text); INSERT INTO notes VALUES (1, 'a');"
LATE_KEY = f"{KEYLESS} ALTER TABLE notes ADD PRIMARY KEY (id);"


@contextmanager
def globally(server, **settings):
    for name, value in settings.items():
        server.as_superuser(f"SET GLOBAL {name} = {value}")
    try:
        yield
    finally:
        for name in settings:
            server.as_superuser(f"SET GLOBAL {name} = DEFAULT")


def requiring_keys(server):
    setting = "sql_require_primary_key" if is_oracle_mysql() else "innodb_force_primary_key"
    return globally(server, **{setting: "ON"})


def publish_all_tables(server, database):
    server.as_superuser("CREATE PUBLICATION everything FOR ALL TABLES", database.name)


def changes(folder, old, new, ending="parquet"):
    output = folder / f"changes.{ending}"
    sqlnorm.diff(
        write_sql(folder, old, "old.sql"), write_sql(folder, new, "new.sql"), output=output
    )
    return output


def key_of_records(database):
    with opened(database) as target:
        structure = target.structure_of("sqlnorm_tables")
    return [each.columns for each in structure if each.kind is ElementKind.PRIMARY_KEY]


def load(sql, database, folder, **options):
    return sqlnorm.load(write_sql(folder, sql), into=database.url, **options)


@pytest.mark.parametrize("kind", ["mariadb", "postgres"])
def test_the_records_have_a_key_and_old_ones_get_one(kind, request, tmp_path):
    database = request.getfixturevalue(kind)
    load(notes("a"), database, tmp_path)
    assert key_of_records(database) == [("record_id",)]
    as_version_1(database)
    load(notes("b"), database, tmp_path, replace=True)
    assert key_of_records(database) == [("record_id",)]


def test_every_command_works_where_mysql_requires_keys(mariadb, mariadb_server, tmp_path):
    load(notes("old"), mariadb, tmp_path)
    as_version_1(mariadb)
    with requiring_keys(mariadb_server):
        load(notes("a"), mariadb, tmp_path, replace=True)
        mariadb.query("ALTER TABLE notes MODIFY id bigint NOT NULL")
        load(notes("b"), mariadb, tmp_path, replace=True)
        load(notes("c", name="others"), mariadb, tmp_path)

        mariadb.query("ALTER TABLE others ADD mine int")
        mariadb.query("UPDATE others SET mine = 7")
        c, d, e = (notes(body, name="others") for body in "cde")
        sqlnorm.apply(changes(tmp_path, c, d), into=mariadb.url)
        mariadb.restore(changes(tmp_path, d, e, "mysql.sql"))

        mariadb.query("CREATE TABLE kept (n serial PRIMARY KEY, id int, body text)")
        appended = KEYLESS.replace("notes", "kept")
        load(appended, mariadb, tmp_path, data_only=True)
        assert load(appended, mariadb, tmp_path, data_only=True).skipped == ["kept"]
    assert bodies(mariadb) == ["b"]
    assert mariadb.query("SELECT body, mine FROM others") == [("e", 7)]


def test_a_table_without_a_key_is_refused_before_any_is_read(mariadb, mariadb_server, tmp_path):
    refusal = pytest.raises(sqlnorm.DatabaseError, match=r"`notes` has no primary key.*--data-only")
    with requiring_keys(mariadb_server), refusal:
        load(notes("a", name="first") + KEYLESS, mariadb, tmp_path, progress=unread())
    assert mariadb.query("SHOW TABLES") == []


def test_a_key_that_is_declared_after_the_rows_counts(mariadb, mariadb_server, tmp_path):
    with requiring_keys(mariadb_server):
        sqlnorm.load(write_sql(tmp_path, LATE_KEY, "notes.sql"), into=mariadb.url)
        piped = cli("load", "-", "--into", mariadb.url, "--replace", stdin=LATE_KEY.encode())
    assert piped.returncode == 0, piped.stderr
    assert bodies(mariadb) == ["a"]


@pytest.mark.parametrize("command", ["load", "append", "apply", "script"])
def test_old_records_are_written_under_a_publication(command, postgres, postgres_server, tmp_path):
    load(notes("a"), postgres, tmp_path)
    as_version_1(postgres)
    publish_all_tables(postgres_server, postgres)
    if command == "load":
        load(notes("b"), postgres, tmp_path, replace=True)
    elif command == "append":
        postgres.query("TRUNCATE notes")
        load(notes("b"), postgres, tmp_path, data_only=True)
    elif command == "apply":
        sqlnorm.apply(changes(tmp_path, notes("a"), notes("b")), into=postgres.url)
    else:
        postgres.psql(changes(tmp_path, notes("a"), notes("b"), "pg.sql"))
    assert bodies(postgres) == ["b"]


def test_published_records_of_another_owner_are_refused_early(postgres, postgres_server, tmp_path):
    load(notes("a"), postgres, tmp_path)
    as_version_1(postgres)
    publish_all_tables(postgres_server, postgres)
    postgres_server.as_superuser(
        "ALTER TABLE sqlnorm_tables OWNER TO postgres; GRANT ALL ON sqlnorm_tables TO PUBLIC",
        postgres.name,
    )
    with pytest.raises(sqlnorm.DatabaseError, match="Its owner can run: ") as refusal:
        load(notes("b"), postgres, tmp_path, replace=True, progress=unread())
    postgres_server.as_superuser(str(refusal.value).partition("run: ")[2], postgres.name)
    load(notes("b"), postgres, tmp_path, replace=True)
    assert bodies(postgres) == ["b"]


def test_a_published_table_takes_changes_only_with_a_key(postgres, postgres_server, tmp_path):
    publish_all_tables(postgres_server, postgres)
    load(notes("a"), postgres, tmp_path)
    postgres.query("ALTER TABLE notes DROP CONSTRAINT notes_pkey")
    change_set = changes(tmp_path, notes("a"), notes("b"))
    with pytest.raises(sqlnorm.DatabaseError, match="has no primary key") as refusal:
        sqlnorm.apply(change_set, into=postgres.url)
    postgres.query(str(refusal.value).partition("run: ")[2])
    sqlnorm.apply(change_set, into=postgres.url)
    assert bodies(postgres) == ["b"]


def mysql_limits():
    limits = {"sql_safe_updates": 1, "sql_big_selects": 0}
    if is_oracle_mysql():
        return limits | {"max_execution_time": 900}
    timeouts = [f"idle_{kind}transaction_timeout" for kind in ("", "readonly_", "write_")]
    return limits | dict.fromkeys(["max_statement_time", *timeouts], 900)


def test_a_connection_to_mysql_has_no_limits(mariadb, mariadb_server):
    limits = mysql_limits()
    with globally(mariadb_server, **limits), opened(mariadb) as database:
        found = {name: database.execute(f"SELECT @@{name}")[0][0] for name in limits}
    assert found == dict.fromkeys(limits, 0) | {"sql_big_selects": 1}


@pytest.mark.parametrize("is_change_set", [False, True])
def test_a_mysql_script_lifts_limits_and_puts_them_back(is_change_set, mariadb, tmp_path):
    load(notes("a"), mariadb, tmp_path)
    if is_change_set:
        script = changes(tmp_path, notes("a"), notes("b"), "mysql.sql").read_text()
    else:
        script = converted(notes("b", name="others"), "mysql").decode()
    limits = mysql_limits()
    mariadb.query("CREATE TABLE seen (step serial, total int)")
    look = f"INSERT INTO seen (total) VALUES ({' + '.join(f'@@{name}' for name in limits)});\n"
    limit = "".join(f"SET {name} = {value};\n" for name, value in limits.items())
    watched = script.replace("INSERT INTO", f"{look}INSERT INTO", 1)
    mariadb.restore(f"{limit}{watched}{look}".encode())
    assert mariadb.query("SELECT total FROM seen ORDER BY step") == [(1,), (sum(limits.values()),)]


def test_a_postgres_script_lifts_every_timeout_that_the_server_has(postgres):
    timeouts = "FROM pg_settings WHERE name ~ '(statement|transaction.*)_timeout'"
    limit = f"SELECT set_config(name, '1h', false) {timeouts};\n"
    look = f"CREATE TABLE seen AS SELECT DISTINCT setting {timeouts};\n"
    script = converted(notes("a"), "postgres").decode().replace("COMMIT;", f"{look}COMMIT;")
    postgres.psql(f"{limit}{script}".encode())
    assert postgres.query("TABLE seen") == [("0",)]


@pytest.mark.parametrize("jobs", [1, 2])
def test_not_null_constraints_are_named_after_their_table(jobs, postgres, tmp_path):
    if postgres.query("SELECT current_setting('server_version_num')::int < 180000") == [(True,)]:
        pytest.skip("they have names from Postgres 18 on")
    names = "SELECT conname FROM pg_constraint WHERE conrelid = 't'::regclass ORDER BY 1"
    dump = "CREATE TABLE t (a int PRIMARY KEY, b int NOT NULL, c int NOT NULL, d int);"
    load(dump, postgres, tmp_path, jobs=jobs)
    assert postgres.query(names) == [
        ("t_a_not_null",),
        ("t_b_not_null",),
        ("t_c_not_null",),
        ("t_pkey",),
    ]
    postgres.query("""
        ALTER TABLE t RENAME CONSTRAINT t_b_not_null TO mine;
        ALTER TABLE t RENAME CONSTRAINT t_c_not_null TO sqlnorm_new_t_c_not_null;
        ALTER TABLE t ADD CONSTRAINT t_c_not_null CHECK (c > 0), ADD CONSTRAINT also_mine NOT NULL d
    """)
    load(f"{dump} -- Again.", postgres, tmp_path, replace=True, jobs=jobs)
    expected = ["also_mine", "mine", "t_a_not_null", "t_c_not_null", "t_c_not_null1", "t_pkey"]
    assert [name for (name,) in postgres.query(names)] == expected
