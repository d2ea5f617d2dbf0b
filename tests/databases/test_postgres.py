"""What is particular to loading into Postgres."""

import random

import psycopg
import pytest

import sqlnorm
from harness.paths import FIXTURES, shared_files
from sqlnorm.databases.postgres import connection as postgres_connection
from tests.support import oracle
from tests.support.notes import bodies, notes
from tests.support.running import converted, write_sql
from tests.support.samples import EVERY_TYPE
from tests.support.stages import AtStage

NOISE = random.Random(1).randbytes(4000).hex()
AWKWARD = f"""
CREATE TABLE awkward (
  xmin int, xmin_ int, url text, raw blob, wide varchar(3000), `{"é" * 40}1` int, `{"é" * 40}2` int,
  PRIMARY KEY (url(20)), UNIQUE KEY raw (raw(100)), UNIQUE KEY wide (wide), FULLTEXT KEY words (url),
  KEY `{"k" * 63}1` (xmin), KEY `{"k" * 63}2` (xmin_)
) CHARSET=latin1;
INSERT INTO awkward VALUES (1, 2, '{NOISE}', 0x{NOISE}, '{NOISE[:2990]}', 3, 4);
"""
SHAPE = [
    """SELECT table_name, column_name, data_type, is_nullable, column_default, collation_name,
        identity_start, numeric_precision, numeric_scale FROM information_schema.columns
    JOIN pg_tables ON (schemaname, tablename) = (table_schema, table_name)
    WHERE table_schema = 'public' AND table_name <> 'sqlnorm_tables' ORDER BY 1, ordinal_position""",
    "SELECT indexdef FROM pg_indexes WHERE tablename <> 'sqlnorm_tables' AND schemaname = 'public' ORDER BY 1",
    "SELECT sequencename, start_value FROM pg_sequences ORDER BY 1",
]


@pytest.mark.parametrize(
    "dump",
    [EVERY_TYPE, AWKWARD, *FIXTURES.glob("*2015*-page.sql.gz"), *shared_files("cases/postgres-*")],
    ids=lambda dump: getattr(dump, "name", len(str(dump))),
)
def test_the_table_equals_the_scripts(dump, postgres, postgres_server, tmp_path):
    dump = write_sql(tmp_path, dump) if isinstance(dump, str | bytes) else dump
    by_script = postgres_server.new_database()
    by_script.psql(converted(dump, "postgres"))
    for _ in range(2):
        report = sqlnorm.load(dump, into=postgres.url, replace=True)
        for sql in SHAPE:
            assert postgres.query(sql) == by_script.query(sql)
        postgres.query("UPDATE sqlnorm_tables SET checksum = NULL")  # So that it is not skipped.
    for table in report.tables:
        assert oracle.postgres_rows(postgres, table.name) == oracle.postgres_rows(
            by_script, table.name
        )


def test_taken_index_names_do_not_fail_the_load(postgres, tmp_path):
    postgres.query(
        "CREATE TABLE notes__body (); CREATE TABLE notes_pkey (); CREATE SEQUENCE notes_id_seq"
    )
    sqlnorm.load(write_sql(tmp_path, notes("a")), into=postgres.url)
    indexes = postgres.query(
        "SELECT indexname FROM pg_indexes WHERE tablename = 'notes' ORDER BY 1"
    )
    assert indexes == [("notes__body1",), ("notes_pkey1",)]


def test_rows_are_frozen_and_analyzed(postgres, tmp_path):
    progress = AtStage("", None)
    sqlnorm.load(write_sql(tmp_path, notes("a", "b")), into=postgres.url, progress=progress)
    sql = "SELECT relallvisible, reltuples FROM pg_class WHERE relname = 'notes'"
    assert postgres.query(sql) == [(1, 2)]
    assert postgres.query("SELECT count(*) FROM pg_stats WHERE tablename = 'notes'") == [(2,)]
    assert {"loading notes", "indexing notes key", "indexing notes__body"} <= set(progress.labels)


def test_schemas_keep_two_loads_apart(postgres, tmp_path):
    for schema in ("January", "may"):
        sqlnorm.load(write_sql(tmp_path, notes(schema)), into=postgres.url, db_schema=schema)
    assert (bodies(postgres, '"January".notes'), bodies(postgres, "may.notes")) == (
        ["January"],
        ["may"],
    )


def test_replace_keeps_grants_and_views(postgres, postgres_server, tmp_path):
    reader, nosy = f"reader_{postgres.name}", f"nosy_{postgres.name}"
    postgres_server.as_superuser(f"CREATE ROLE {reader}; CREATE ROLE {nosy}")
    sqlnorm.load(write_sql(tmp_path, notes("old")), into=postgres.url)
    postgres.query(f"""
        GRANT SELECT ON notes TO {reader} WITH GRANT OPTION; GRANT UPDATE (body) ON notes TO PUBLIC;
        CREATE SCHEMA other;
        CREATE VIEW other.shown WITH (security_barrier) AS SELECT * FROM notes WHERE body LIKE '%';
        CREATE VIEW on_top AS SELECT id, upper(body) AS body FROM other.shown;
        GRANT SELECT ON other.shown TO {reader};
        ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO {nosy}""")
    rights = """SELECT relname, ARRAY(SELECT unnest(relacl)::text ORDER BY 1), reloptions,
        ARRAY(SELECT attacl::text FROM pg_attribute WHERE attrelid = c.oid ORDER BY attnum)
        FROM pg_class c WHERE relname IN ('notes', 'shown') ORDER BY 1"""
    before = postgres.query(rights)
    sqlnorm.load(write_sql(tmp_path, notes("new")), into=postgres.url, replace=True)
    assert bodies(postgres, "on_top") == ["NEW"]
    assert postgres.query(rights) == before


@pytest.mark.parametrize(
    ("dependent", "named"),
    [
        ("CREATE MATERIALIZED VIEW kept AS SELECT * FROM notes", "materialized view public.kept"),
        ("CREATE TABLE child (id int REFERENCES notes)", "child_id_fkey"),
        ("CREATE TABLE child () INHERITS (notes)", "child"),
        ("CREATE FUNCTION f(notes) RETURNS int LANGUAGE sql AS 'SELECT 1'", "function public.f"),
        ("CREATE POLICY mine ON notes USING (id > 1)", "policy mine"),
        ("ALTER TABLE notes ENABLE ROW LEVEL SECURITY", "row-level security"),
        ("CREATE TABLE child (id int DEFAULT nextval('notes_id_seq'))", "child"),
        (
            "CREATE TRIGGER t BEFORE UPDATE ON notes FOR EACH ROW "
            "EXECUTE FUNCTION suppress_redundant_updates_trigger()",
            "trigger t",
        ),
        (
            "ALTER TABLE notes ADD mine int; CREATE VIEW v AS SELECT mine FROM notes",
            "lose column `mine`",
        ),
    ],
)
def test_other_dependents_are_refused_up_front(dependent, named, postgres, tmp_path):
    sqlnorm.load(write_sql(tmp_path, notes("old")), into=postgres.url)
    postgres.query(dependent)
    progress = AtStage("reading", lambda: pytest.fail("the dump was read"))
    with pytest.raises(sqlnorm.DatabaseError, match=named):
        sqlnorm.load(
            write_sql(tmp_path, notes("new")), into=postgres.url, replace=True, progress=progress
        )
    assert bodies(postgres) == ["old"]


def test_a_missing_right_or_another_encoding_fails_up_front(postgres, postgres_server, tmp_path):
    dump = write_sql(tmp_path, notes("a"))
    progress = AtStage("reading", lambda: pytest.fail("the dump was read"))
    postgres_server.as_superuser(
        "CREATE SCHEMA theirs; GRANT USAGE ON SCHEMA theirs TO PUBLIC", postgres.name
    )
    with pytest.raises(sqlnorm.DatabaseError, match="permission denied"):
        sqlnorm.load(dump, into=postgres.url, db_schema="theirs", progress=progress)
    with pytest.raises(sqlnorm.DatabaseError, match="LATIN1"):
        sqlnorm.load(
            dump, into=postgres_server.new_database(encoding="LATIN1").url, progress=progress
        )


def test_appending_needs_only_the_right_to_insert(postgres, postgres_server, tmp_path):
    postgres_server.as_superuser(
        "CREATE SCHEMA theirs; GRANT USAGE ON SCHEMA theirs TO PUBLIC; "
        "CREATE TABLE theirs.notes (id int, body text); GRANT INSERT ON theirs.notes TO PUBLIC",
        postgres.name,
    )
    sqlnorm.load(
        write_sql(tmp_path, notes("a")), into=postgres.url, db_schema="theirs", data_only=True
    )
    assert postgres_server.as_superuser("TABLE theirs.notes", postgres.name) == [(1, "a")]


def test_libpqs_own_settings_work(postgres, tmp_path, monkeypatch):
    settings = psycopg.conninfo.conninfo_to_dict(postgres.url)
    (passwords := tmp_path / "pgpass").write_text(f"*:*:*:*:{settings.pop('password')}\n")
    passwords.chmod(0o600)
    lines = "".join(f"{name}={value}\n" for name, value in settings.items())
    (tmp_path / "services").write_text(f"[wiki]\n{lines}")
    monkeypatch.setenv("PGPASSFILE", str(passwords))
    monkeypatch.setenv("PGSERVICEFILE", str(tmp_path / "services"))
    monkeypatch.setenv("PGSERVICE", "wiki")
    sqlnorm.load(write_sql(tmp_path, notes("a")), into="postgresql://")
    assert bodies(postgres) == ["a"]


@pytest.mark.parametrize(
    ("url", "user", "password"),
    [
        ("postgresql://me@corp:secret@host/db", "me@corp", "secret"),
        ("postgresql://me:12/se?c@ret@host/db", "me", "12/se?c@ret"),
        ("postgresql://me:secret@host/db?application_name=a@b", "me", "secret"),
        ("postgresql://host:5432/db?user=me@corp&password=a@b", "me@corp", "a@b"),
        ("postgresql://me@host:5432/db?password=a@b", "me", "a@b"),
    ],
)
def test_no_part_of_a_password_is_taken_for_the_host(url, user, password):
    found = psycopg.conninfo.conninfo_to_dict(postgres_connection._escaped(url))
    assert (found["host"], found["user"], found["password"]) == ("host", user, password)


@pytest.mark.parametrize(
    ("columns", "change"), [("id int, other int", "lacks"), ("id int, n bigint", "makes it bigint")]
)
def test_a_view_on_a_column_that_changes_is_refused(columns, change, postgres, tmp_path):
    sqlnorm.load(write_sql(tmp_path, "CREATE TABLE t (id int, n int);"), into=postgres.url)
    postgres.query("CREATE VIEW v AS SELECT n FROM t")
    dump = write_sql(tmp_path, f"CREATE TABLE t ({columns});")
    with pytest.raises(sqlnorm.DatabaseError, match=f"uses `n` as integer.*{change}"):
        sqlnorm.load(dump, into=postgres.url, replace=True)
