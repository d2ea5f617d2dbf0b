"""--replace keeps what the user added to a loaded table, or refuses."""

import re

import pytest

import sqlnorm
from harness import programs
from harness.paths import FIXTURES
from harness.programs import is_oracle_mysql
from sqlnorm.databases.mysql.connection import MysqlSession
from tests.databases.targets import as_version_1, target_of, unread
from tests.support.notes import bodies
from tests.support.running import write_sql
from tests.support.stages import AtStage

COLUMNS = "id int PRIMARY KEY AUTO_INCREMENT, body varchar(50), parent int, KEY body (body)"
OLD, NEW = "(1, 'old', 1)", "(1, 'new', 2), (2, 'rows', 1)"

ADDITIONS = {
    "postgres": [
        "CREATE TABLE people (id int PRIMARY KEY); INSERT INTO people VALUES (1), (2)",
        "CREATE FUNCTION one() RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT 1'",
        # From Postgres 17 on, an index is built without the user's search path.
        """CREATE FUNCTION two() RETURNS int IMMUTABLE LANGUAGE plpgsql AS $$ BEGIN
            IF current_setting('server_version_num')::int >= 170000 THEN RETURN public.one(); END IF;
            RETURN one(); END $$""",
        'CREATE UNIQUE INDEX "my {%s} ON x" ON notes (lower(body)) INCLUDE (id) WHERE id > 0',
        "CREATE INDEX notes__mine ON notes ((id + two())) WITH (fillfactor = 70)",
        "ALTER TABLE notes ADD CONSTRAINT once UNIQUE (body, id) WITH (fillfactor = 60) DEFERRABLE",
        "ALTER TABLE notes ADD CONSTRAINT apart EXCLUDE (body WITH =), ADD CHECK (id > 0)",
        "ALTER TABLE notes ADD CONSTRAINT later CHECK (id < 0) NOT VALID",
        "ALTER TABLE notes ADD FOREIGN KEY (id) REFERENCES people ON DELETE CASCADE",
        "ALTER TABLE notes ADD CONSTRAINT tree FOREIGN KEY (parent) REFERENCES notes",
        "ALTER TABLE notes ALTER body SET NOT NULL, ALTER body SET DEFAULT 'it''s \\'",
        "ALTER TABLE notes ALTER body SET STATISTICS 7, ALTER body SET STORAGE MAIN",
        "ALTER TABLE notes ALTER body SET (n_distinct = -1), ALTER body SET COMPRESSION pglz",
        "ALTER TABLE notes SET (fillfactor = 80, toast.autovacuum_enabled = off)",
        "ALTER TABLE notes CLUSTER ON notes__body, REPLICA IDENTITY USING INDEX notes_pkey",
        'CREATE SCHEMA other; CREATE STATISTICS other."Both" (ndistinct) ON id, body FROM notes',
        'ALTER STATISTICS other."Both" SET STATISTICS 9; CREATE STATISTICS s ON (id + 1) FROM notes',
        "COMMENT ON TABLE notes IS 'a'; COMMENT ON COLUMN notes.body IS 'b''\\'",
        "COMMENT ON INDEX notes__body IS 'c'; COMMENT ON CONSTRAINT once ON notes IS 'd'",
        "COMMENT ON CONSTRAINT later ON notes IS 'e'; COMMENT ON STATISTICS s IS 'f'",
        "GRANT USAGE ON SEQUENCE notes_id_seq TO PUBLIC",
    ],
    "mariadb": [
        "CREATE TABLE people (id int PRIMARY KEY) SELECT 1 AS id UNION SELECT 2",
        "ALTER TABLE notes ADD UNIQUE KEY `my, (%s\n``x` (body(9), id DESC) COMMENT 'a, `b`)'",
        "ALTER TABLE notes ADD FULLTEXT words (body), ADD CONSTRAINT positive CHECK (parent > 0)",
        "ALTER TABLE notes ADD FOREIGN KEY (id) REFERENCES people (id) ON DELETE CASCADE",
        "ALTER TABLE notes ADD CONSTRAINT tree FOREIGN KEY (parent) REFERENCES notes (id)",
        "ALTER TABLE notes MODIFY body varchar(50) CHARSET utf8mb4 NOT NULL "
        "DEFAULT 'it''s NULL \\\\ é' COMMENT 'a DEFAULT, (b' CHECK (body <> '')",
        "ALTER TABLE notes ALTER parent SET DEFAULT (1 + 1)",
        "ALTER TABLE notes COMMENT 'it''s ENGINE=x', ROW_FORMAT=COMPACT, STATS_PERSISTENT=1",
    ],
    "duckdb": [
        "ALTER TABLE notes ADD PRIMARY KEY (id); ALTER TABLE notes ADD UNIQUE (body, id)",
        "ALTER TABLE notes ALTER body SET NOT NULL; ALTER TABLE notes ALTER body SET DEFAULT 'a''s'",
        "COMMENT ON TABLE notes IS 'a'; COMMENT ON COLUMN notes.body IS 'b''\\'",
        'CREATE UNIQUE INDEX "my {x}" ON notes (lower(body)); CREATE INDEX mine ON notes (parent)',
        "COMMENT ON INDEX mine IS 'c'",
    ],
}


def load(target, folder, rows, columns=COLUMNS, **options):
    dump = f"CREATE TABLE notes ({columns}) CHARSET=utf8mb4; INSERT INTO notes VALUES {rows};"
    return sqlnorm.load(write_sql(folder, dump), into=target.url, replace=True, **options)


def definition_in(kind, target):
    """The table's definition in the words of the database's own tools."""
    if kind == "mariadb":
        return target.query("SHOW CREATE TABLE notes")[0][1].replace("=3 ", "=2 ")
    if kind == "postgres":
        dumped = programs.run("pg_dump", "--schema-only", "-T", "sqlnorm_tables", target.url)
        lines = dumped.decode().replace("START WITH 3", "START WITH 2").splitlines()
        return [line for line in lines if not line.startswith("\\")]
    return target.query("""
        SELECT sql, comment FROM duckdb_tables() WHERE table_name = 'notes'
        UNION SELECT sql, comment FROM duckdb_indexes()
        UNION SELECT column_name, comment FROM duckdb_columns() WHERE table_name = 'notes'
        ORDER BY 1""")


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("kind", ADDITIONS)
def test_everything_that_the_user_added_is_rebuilt(kind, version, request, tmp_path):
    target = target_of(kind, request)
    load(target, tmp_path, OLD)
    statements = ADDITIONS[kind]
    if version == 1:
        as_version_1(target)
        # Such a record does not tell who set these, so the dump decides: see test_version_1.py.
        statements = [each for each in statements if not re.search("NOT NULL|DEFAULT", each)]
    for statement in statements:
        target.query(statement)
    before = definition_in(kind, target)
    for rows, wanted in ((NEW, ["new", "rows"]), (OLD, ["old"])):
        report = load(target, tmp_path, rows)
        assert bodies(target) == wanted
        assert definition_in(kind, target) == before
        said = " ".join(report.tables[0].notes)
        assert "kept from the old table" in said
        assert ("NOT NULL on `body`" in said) == (version == 2)
    assert load(target, tmp_path, OLD).skipped == ["notes"]


@pytest.mark.parametrize("default", ["0xff00275c", "'😀'"])
def test_a_default_of_any_bytes_is_kept_in_mariadb(default, mariadb, tmp_path):
    columns = "id int, raw varbinary(9) DEFAULT 0xfe, body varchar(9)"
    load(mariadb, tmp_path, "(1, '', '')", columns)
    mariadb.query(f"ALTER TABLE notes ALTER raw SET DEFAULT {default}, ALTER body SET DEFAULT '😀'")
    before = mariadb.query("SELECT DEFAULT(raw), DEFAULT(body) FROM notes")
    load(mariadb, tmp_path, "(2, '', '')", columns)
    assert mariadb.query("SELECT DEFAULT(raw), DEFAULT(body) FROM notes") == before


def test_partitioning_is_kept_in_mariadb(mariadb, tmp_path):
    load(mariadb, tmp_path, OLD)
    mariadb.query("ALTER TABLE notes PARTITION BY HASH (id) PARTITIONS 4")
    before = definition_in("mariadb", mariadb)
    load(mariadb, tmp_path, NEW)
    assert definition_in("mariadb", mariadb) == before


def set_not_null(target):
    if target.url.startswith("mysql"):
        target.query("ALTER TABLE notes MODIFY parent int NOT NULL")
    else:
        target.query("ALTER TABLE notes ALTER parent SET NOT NULL")


def test_rows_that_break_an_addition_leave_the_old_table(target, tmp_path):
    load(target, tmp_path, OLD)
    set_not_null(target)
    target.query("CREATE UNIQUE INDEX mine ON notes (parent)")
    for rows, named in (("(1, 'a', 5), (2, 'b', 5)", "`mine`"), ("(1, 'a', NULL)", "NOT NULL")):
        with pytest.raises(sqlnorm.DatabaseError, match=f"could not rebuild.*{named}"):
            load(target, tmp_path, rows)
        assert bodies(target) == ["old"]


def test_a_blank_enum_does_not_let_a_null_become_zero(mariadb, tmp_path):
    columns = "id int, body enum('old'), parent int"
    load(mariadb, tmp_path, OLD, columns)
    set_not_null(mariadb)
    with pytest.raises(sqlnorm.DatabaseError, match="NOT NULL"):
        load(mariadb, tmp_path, "(1, '', NULL)", columns)
    load(mariadb, tmp_path, "(1, '', 1)", columns)
    assert bodies(mariadb) == [""]


@pytest.mark.parametrize("kind", ["postgres", "mariadb"])
def test_a_foreign_key_checks_the_new_rows(kind, request, tmp_path):
    target = target_of(kind, request)
    load(target, tmp_path, OLD)
    target.query("ALTER TABLE notes ADD CONSTRAINT tree FOREIGN KEY (parent) REFERENCES notes (id)")
    with pytest.raises(sqlnorm.DatabaseError, match="foreign key `tree`"):
        load(target, tmp_path, "(2, 'new', 1)")
    assert bodies(target) == ["old"]


def test_an_engine_without_foreign_keys_is_refused(mariadb, tmp_path):
    load(mariadb, tmp_path, OLD)
    mariadb.query("ALTER TABLE notes ADD FOREIGN KEY (parent) REFERENCES notes (id)")
    with pytest.raises(sqlnorm.DatabaseError, match="foreign key"):
        load(mariadb, tmp_path, NEW, engine="MyISAM", progress=unread())


@pytest.mark.parametrize("version", [1, 2])
def test_an_added_column_is_refused_before_rows_are_read(version, target, tmp_path):
    load(target, tmp_path, OLD)
    if version == 1:
        as_version_1(target)
    target.query("ALTER TABLE notes ADD COLUMN mine int DEFAULT 7")
    with pytest.raises(sqlnorm.DatabaseError, match="would lose column `mine`"):
        load(target, tmp_path, NEW, progress=unread())
    assert target.query("SELECT body, mine FROM notes") == [("old", 7)]


def test_an_added_column_is_not_overwritten_by_the_dumps_of_that_name(target, tmp_path):
    load(target, tmp_path, OLD)
    target.query("ALTER TABLE notes ADD COLUMN mine int")
    sqlnorm.load(
        write_sql(tmp_path, "CREATE TABLE notes (id int); INSERT INTO notes VALUES (9);"),
        into=target.url,
        data_only=True,
    )
    with pytest.raises(sqlnorm.DatabaseError, match="would lose column `mine`"):
        load(target, tmp_path, "(1, 2)", "id int, mine int", progress=unread())


def test_our_own_columns_and_indexes_may_go(target, tmp_path):
    load(target, tmp_path, OLD, COLUMNS.replace("parent int", "parent int NOT NULL DEFAULT 4"))
    report = load(target, tmp_path, "(1, NULL)", "id int PRIMARY KEY, parent int")
    assert target.query("SELECT * FROM notes") == [(1, None)]
    assert not [note for note in report.tables[0].notes if "old table" in note]


def test_an_index_whose_column_is_gone_is_refused_before_rows_are_read(target, tmp_path):
    load(target, tmp_path, OLD)
    target.query("CREATE INDEX mine ON notes (parent)")
    with pytest.raises(sqlnorm.DatabaseError, match=r"(?s)index `mine`.*parent"):
        load(target, tmp_path, "(1, 'new')", "id int, body text", progress=unread())


def test_what_is_not_kept_is_named(target, tmp_path):
    load(target, tmp_path, OLD)
    target.query("ALTER TABLE notes ALTER parent SET DEFAULT 3")
    report = load(target, tmp_path, "(1, 'new')", "id int NOT NULL, body text")
    said = " ".join(report.tables[0].notes).lower()
    assert "dropped the default of `parent`" in said


def change_type(target, column, new_type):
    if target.url.startswith("mysql"):
        target.query(f"ALTER TABLE notes MODIFY {column} {new_type}")
    else:
        target.query(f"ALTER TABLE notes ALTER {column} TYPE {new_type}")


def test_a_type_that_the_user_changed_is_kept(target, tmp_path):
    load(target, tmp_path, OLD)
    change_type(target, "parent", "bigint")
    for rows in (NEW, OLD):
        report = load(target, tmp_path, rows)
        assert "kept from the old table: the type of `parent`" in report.tables[0].notes
        target.query("UPDATE notes SET parent = 1099511627776")


def test_a_changed_type_that_would_round_a_value_is_refused(target, tmp_path):
    columns = "id int, body text, price decimal(9,2)"
    load(target, tmp_path, "(1, 'old', 1.50)", columns)
    change_type(target, "price", "decimal(9,1)")
    with pytest.raises(sqlnorm.DatabaseError, match=r"`price`.*cannot hold the new values"):
        load(target, tmp_path, "(1, 'new', 1.55)", columns)
    assert bodies(target) == ["old"]


@pytest.mark.mariadb_only("the Aria engine")
def test_the_users_engine_is_kept_unless_another_is_asked_for(mariadb, tmp_path):
    load(mariadb, tmp_path, OLD)
    mariadb.query("ALTER TABLE notes ENGINE=Aria")
    for rows in (NEW, OLD):
        load(mariadb, tmp_path, rows)
        assert "ENGINE=Aria" in definition_in("mariadb", mariadb)
    report = load(mariadb, tmp_path, NEW, engine="InnoDB")
    assert "ENGINE=InnoDB" in definition_in("mariadb", mariadb)
    assert "the storage engine is no longer Aria" in report.tables[0].notes


@pytest.mark.parametrize(
    ("kind", "change"),
    [
        ("postgres", "ALTER TABLE notes DROP CONSTRAINT notes_pkey, ADD PRIMARY KEY (id, parent)"),
        ("postgres", "DROP INDEX notes__body; CREATE INDEX notes__body ON notes (body, id)"),
        ("postgres", "ALTER TABLE notes ALTER id SET INCREMENT BY 10 SET CACHE 5 SET CYCLE"),
        ("postgres", "ALTER TABLE notes ALTER id TYPE bigint"),
        ("postgres", 'ALTER TABLE notes ALTER body TYPE varchar(9) COLLATE "POSIX"'),
        ("mariadb", "ALTER TABLE notes DROP PRIMARY KEY, ADD PRIMARY KEY (id, parent)"),
        (
            "mariadb",
            f"ALTER TABLE notes ALTER INDEX body {'INVISIBLE' if is_oracle_mysql() else 'IGNORED'}",
        ),
        ("mariadb", "ALTER TABLE notes MODIFY id bigint NOT NULL AUTO_INCREMENT"),
        ("mariadb", "ALTER TABLE notes MODIFY body varchar(9) COLLATE latin1_bin DEFAULT 'a'"),
        ("duckdb", "ALTER TABLE notes ALTER body TYPE varchar COLLATE NOCASE"),
    ],
)
def test_the_users_version_of_what_we_made_is_kept(kind, change, request, tmp_path):
    target = target_of(kind, request)
    load(target, tmp_path, OLD)
    target.query(change)
    before = definition_in(kind, target)
    for rows in (NEW, OLD):
        load(target, tmp_path, rows)
        assert definition_in(kind, target) == before


@pytest.mark.parametrize("has_stale_record", [False, True])
def test_a_table_that_we_did_not_make_is_replaced_whole(has_stale_record, target, tmp_path):
    if has_stale_record:
        load(target, tmp_path, OLD)
        target.query("DROP TABLE notes")
    target.query("CREATE TABLE notes (mine int UNIQUE)")
    load(target, tmp_path, OLD)
    assert target.query("SELECT * FROM notes") == [(1, "old", 1)]


@pytest.mark.parametrize("table", ["page", "pagelinks", "categorylinks"])
def test_a_wiki_table_with_a_record_of_version_1_follows_mediawiki(table, target):
    sqlnorm.load(FIXTURES / f"examplewiki-20150601-{table}.sql.gz", into=target.url)
    as_version_1(target)
    new = FIXTURES / f"examplewiki-20261201-{table}.sql.gz"
    (loaded,) = sqlnorm.load(new, into=target.url, replace=True).tables
    assert not [note for note in loaded.notes if "old table" in note]


@pytest.mark.parametrize("kind", ["postgres", "mariadb"])
@pytest.mark.parametrize("stage", ["reading", "swapping"])
def test_a_column_added_during_the_load_is_not_lost(stage, kind, request, tmp_path):
    target = target_of(kind, request)
    load(target, tmp_path, OLD)
    progress = AtStage(stage, lambda: target.query("ALTER TABLE notes ADD COLUMN mine int"))
    with pytest.raises(sqlnorm.DatabaseError, match=r"`mine`|was altered"):
        load(target, tmp_path, NEW, progress=progress)
    assert target.query("SELECT body, mine FROM notes") == [("old", None)]


def test_a_column_added_just_before_the_rename_is_not_lost(mariadb, tmp_path, monkeypatch):
    load(mariadb, tmp_path, OLD)
    rename = MysqlSession.execute_unless_locked

    def alter_and_rename(session, sql):
        mariadb.query("ALTER TABLE notes ADD COLUMN mine int")
        return rename(session, sql)

    monkeypatch.setattr(MysqlSession, "execute_unless_locked", alter_and_rename)
    with pytest.raises(sqlnorm.DatabaseError, match="was altered"):
        load(mariadb, tmp_path, NEW)
    assert mariadb.query("SELECT body, mine FROM notes") == [("old", None)]
    assert mariadb.query("SELECT row_count FROM sqlnorm_tables") == [(1,)]


def test_the_users_identity_is_refused_in_postgres(postgres, tmp_path):
    load(postgres, tmp_path, OLD)
    set_not_null(postgres)
    postgres.query("ALTER TABLE notes ALTER parent ADD GENERATED BY DEFAULT AS IDENTITY")
    with pytest.raises(sqlnorm.DatabaseError, match="automatic numbering of `parent`"):
        load(postgres, tmp_path, NEW, progress=unread())


def test_a_trigger_is_refused_in_duckdb(request, tmp_path):
    target = target_of("duckdb", request)
    load(target, tmp_path, OLD)
    target.query(
        "CREATE TABLE log (n int); "
        "CREATE TRIGGER watch AFTER INSERT ON notes FOR EACH STATEMENT INSERT INTO log VALUES (1)"
    )
    with pytest.raises(sqlnorm.DatabaseError, match="trigger `watch`"):
        load(target, tmp_path, NEW, progress=unread())
