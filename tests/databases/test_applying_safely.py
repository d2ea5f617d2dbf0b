"""Applying changes keeps what is the user's, and records only what is true."""

import json
from contextlib import suppress

import pytest

import sqlnorm
from harness.paths import ROOT
from tests.databases.test_applying import (
    FAILURES,
    FIRST,
    ROUTES,
    SECOND,
    THIRD,
    Route,
    retype,
    rewrite,
)
from tests.support.notes import notes
from tests.support.running import cli, rows_in, write_sql

DIRECT = pytest.mark.parametrize("route", ["postgres", "mysql", "duckdb", "sqlite"], indirect=True)
SERVERS = pytest.mark.parametrize("route", ROUTES[:4], indirect=True)


@pytest.fixture(params=ROUTES)
def route(request, tmp_path):
    return Route(request.param, request, tmp_path)


def quoted(route, name):
    mark = "`" if "mysql" in route.name else '"'
    return mark + name.replace(mark, 2 * mark) + mark


@pytest.mark.parametrize("name", ["mine", "op", "added", "bódy", "a'`\"\\ %s; --é"])
def test_added_columns_keep_their_values_while_rows_swap(name, route):
    route.load(FIRST)
    column = quoted(route, name)
    route.query(f"ALTER TABLE notes ADD COLUMN {column} varchar(9) DEFAULT 'default'")
    route.query("ALTER TABLE notes ADD COLUMN score int DEFAULT 5")
    route.query(f"UPDATE notes SET {column} = body, score = nullif(id, 2)")
    if route.name == "duckdb":
        route.query("CREATE UNIQUE INDEX mine ON notes (body)")
    route.apply(route.diff(FIRST, SECOND), route.diff(SECOND, THIRD))
    assert route.query("SELECT * FROM notes ORDER BY id") == [
        (1, "b", "a", 1),
        (2, "a", "b", None),
        (3, "c", "default", 5),
        (4, "d", "default", 5),
    ]


def test_required_counted_and_generated_columns_keep_their_values(route):
    old, new = (
        notes(*rows, columns="id int PRIMARY KEY, body varchar(9)") for rows in ("abc", "ba")
    )
    route.load(old)
    if route.name in ("duckdb", "sqlite"):  # They cannot add such columns to a table.
        route.query("ALTER TABLE notes RENAME TO loaded")
        route.query(
            "CREATE TABLE notes (id int, body text, must int NOT NULL, serial int, "
            "loud text AS (upper(body)))"
        )
        route.query("INSERT INTO notes SELECT *, 0, id FROM loaded")
    else:
        counted = (
            "AUTO_INCREMENT UNIQUE" if "mysql" in route.name else "GENERATED ALWAYS AS IDENTITY"
        )
        route.query(
            f"ALTER TABLE notes ADD must int NOT NULL DEFAULT 0, ADD serial int {counted}, "
            "ADD loud varchar(9) GENERATED ALWAYS AS (upper(body)) STORED"
        )
        route.query("ALTER TABLE notes ALTER must DROP DEFAULT")
    route.query("UPDATE notes SET must = 10 * id")
    route.apply(route.diff(old, new))
    assert route.query("SELECT * FROM notes ORDER BY id") == [
        (1, "b", 10, 1, "B"),
        (2, "a", 20, 2, "A"),
    ]


@pytest.mark.parametrize("route", ["mysql script"], indirect=True)
def test_a_script_that_goes_on_after_a_refused_row_changes_nothing(route):
    route.load(FIRST)
    route.query("ALTER TABLE notes ADD must int NOT NULL")
    before = route.state("notes")
    with suppress(*FAILURES):
        route.database._run("mariadb", "--force", stdin=route.diff(FIRST, SECOND).read_bytes())
    assert route.state("notes") == before


def test_records_of_version_1(route):
    route.load(FIRST)
    for column in ("description", "structure"):
        route.query(f"ALTER TABLE sqlnorm_tables DROP COLUMN {column}")
    route.query("UPDATE sqlnorm_tables SET format_version = 1")
    route.query("ALTER TABLE notes ADD COLUMN mine int")
    route.query("UPDATE notes SET mine = id")
    route.apply(route.diff(FIRST, SECOND))
    assert route.query("SELECT body, mine FROM notes ORDER BY id") == [
        ("b", 1),
        ("a", 2),
        ("c", None),
    ]
    assert route.query("SELECT format_version, row_count FROM sqlnorm_tables") == [(1, 3)]


@SERVERS
@pytest.mark.parametrize("kind", ["int", "bigint unsigned"])
def test_the_counter_never_moves_back(kind, route):
    old, new = (dump.replace("id int", f"id {kind}") for dump in (FIRST, SECOND))
    route.load(old.replace("body varchar(9) UNIQUE)", "body varchar(9) UNIQUE) AUTO_INCREMENT=90"))

    def next_id():
        route.query("INSERT INTO notes (body) VALUES ('z')")
        return route.query("SELECT id FROM notes WHERE body = 'z'")[0][0]

    route.apply(route.diff(old, new))
    assert next_id() == 90
    route.query("DELETE FROM notes WHERE id = 90")
    route.apply(route.diff(new, old.replace("UNIQUE)", "UNIQUE) AUTO_INCREMENT=90")))
    assert next_id() == 91


@DIRECT
@pytest.mark.parametrize("edit", [{"body": "x"}, {"id": 9}])
@pytest.mark.parametrize("row", [0, 2], ids=["update", "insert"])
def test_a_change_set_with_edited_values_is_damaged(row, edit, route):
    route.load(FIRST)
    before, changes = route.state("notes"), route.diff(FIRST, SECOND)
    rewrite(changes, lambda rows: [*rows[:row], rows[row] | edit, *rows[row + 1 :]])
    with pytest.raises(sqlnorm.DumpError, match=f"{changes.name} is damaged"):
        route.apply(changes)
    assert route.state("notes") == before


@DIRECT
@pytest.mark.parametrize(
    "edits",
    [
        ["UPDATE notes SET body = 'x' WHERE id = 3"],
        ["UPDATE notes SET body = 'x' WHERE id = 1"],  # The changes would overwrite this one.
        ["INSERT INTO notes VALUES (9, 'x')"],
        ["INSERT INTO notes VALUES (4, 'x')"],  # This one is in the way of an insert.
        ["DELETE FROM notes WHERE id = 3"],
        ["ALTER TABLE notes DROP COLUMN body"],
        ["DROP TABLE notes", "CREATE TABLE notes (id int, body text)"],
    ],
    ids=str,
)
def test_a_table_that_was_edited_is_left_alone(edits, route):
    route.load(SECOND)
    if route.name == "sqlite":  # It drops no column that has an index.
        route.query("DROP INDEX notes__body")
        route.query("DROP INDEX notes__body_folded")
    for edit in edits:
        route.query(edit)
    before = route.state("notes")
    with pytest.raises(sqlnorm.DatabaseError, match="has been changed since it was loaded"):
        route.apply(route.diff(SECOND, THIRD.replace("(1, 'b')", "(1, 'e')")))
    assert route.state("notes") == before


@pytest.mark.parametrize("route", ["mysql"], indirect=True)
def test_a_trigger_that_rewrites_rows_is_not_taken_for_damage(route):
    route.load(SECOND)
    route.query(
        "CREATE TRIGGER loud BEFORE INSERT ON notes FOR EACH ROW SET NEW.body = upper(NEW.body)"
    )
    before = route.state("notes")
    with pytest.raises(sqlnorm.DatabaseError, match="a trigger changed them"):
        route.apply(route.diff(SECOND, THIRD))
    assert route.state("notes") == before


def add_trigger(route, event):
    """Make `event` on notes empty the user's table `mine`."""
    route.query("CREATE TABLE mine AS SELECT 7 AS id")
    action = "FOR EACH ROW DELETE FROM mine"
    if route.name == "duckdb":
        action = "FOR EACH STATEMENT DELETE FROM mine"
    elif route.name == "sqlite":
        action = "BEGIN DELETE FROM mine; END"
    elif "postgres" in route.name:
        body = "BEGIN DELETE FROM mine; RETURN NULL; END"
        route.query(f"CREATE FUNCTION wipe() RETURNS trigger LANGUAGE plpgsql AS '{body}'")
        action = "FOR EACH ROW EXECUTE FUNCTION wipe()"
    route.query(f"CREATE TRIGGER wipe AFTER {event} ON notes {action}")


def assert_updates_are_refused(route):
    before = route.state("notes")
    with pytest.raises(FAILURES, match="DELETE or INSERT trigger"):
        route.apply(route.diff(SECOND, SECOND.replace("'c'", "'x'")))
    assert route.state("notes") == before
    assert route.query("SELECT id FROM mine") == [(7,)]


@pytest.mark.parametrize("event", ["DELETE", "INSERT"])
def test_an_update_fires_no_delete_or_insert_trigger(event, route):
    route.load(SECOND)
    add_trigger(route, event)
    assert_updates_are_refused(route)
    route.apply(route.diff(SECOND, SECOND.replace("(3, ", "(4, ")))  # A real delete and insert.
    assert route.query("SELECT id FROM mine") == []


def test_an_update_trigger_is_not_in_the_way(route):
    route.load(FIRST)
    add_trigger(route, "UPDATE")
    route.apply(route.diff(FIRST, SECOND))
    assert route.query("SELECT count(*) FROM notes") == [(3,)]


@pytest.mark.parametrize("route", ["postgres", "postgres script"], indirect=True)
def test_rules_count_as_triggers_and_disabled_ones_do_not(route):
    route.load(SECOND)
    add_trigger(route, "DELETE")
    route.query("ALTER TABLE notes DISABLE TRIGGER wipe")
    route.query("CREATE RULE clear AS ON DELETE TO notes DO ALSO DELETE FROM mine")
    assert_updates_are_refused(route)
    route.query("ALTER TABLE notes DISABLE RULE clear")
    route.apply(route.diff(SECOND, FIRST))
    assert route.query("SELECT id FROM mine") == [(7,)]


@pytest.mark.parametrize("route", ["mysql"], indirect=True)
@pytest.mark.mariadb_only("MySQL hides triggers from such a user")
def test_a_trigger_is_seen_without_the_trigger_privilege(route, mariadb_server):
    route.load(SECOND)
    add_trigger(route, "DELETE")
    name, rights = route.database.name, "SELECT, INSERT, UPDATE, DELETE, CREATE TEMPORARY TABLES"
    mariadb_server.grant(f"{rights} ON {name}.*", name, "p")
    route.into = f"mysql://{name}:p@127.0.0.1:{route.database.port}/{name}"
    assert_updates_are_refused(route)


@pytest.mark.parametrize("route", [name for name in ROUTES if name != "sqlite"], indirect=True)
def test_columns_that_the_user_widened_take_the_changes(route):
    table = "CREATE TABLE t (id int PRIMARY KEY, n int, v varchar(9)); INSERT INTO t VALUES "
    old, new = f"{table} (1, 1, 'a'), (2, 2, 'b');", f"{table} (2, 5, 'c'), (3, NULL, 'd');"
    route.load(old)
    for column, wider in {"id": "bigint", "n": "bigint", "v": "varchar(20)"}.items():
        route.query(retype(route, "t", column, wider))
    route.apply(route.diff(old, new))
    assert route.query("SELECT * FROM t ORDER BY id") == [(2, 5, "c"), (3, None, "d")]


@pytest.mark.parametrize("route", ["mysql"], indirect=True)
def test_a_float_is_read_back_with_all_that_the_server_stores(route):
    old = notes("3.14159265", columns="id int PRIMARY KEY, body float")
    new = f"{old} INSERT INTO notes VALUES (2, 1234567), (3, 0.1), (4, NULL);"
    route.load(old)
    route.apply(route.diff(old, new))
    assert route.query("SELECT body + 0e0 FROM notes WHERE id = 2") == [(1234567,)]
    route.query("UPDATE notes SET body = 1234568 WHERE id = 2")  # It prints as before.
    with pytest.raises(sqlnorm.DatabaseError, match=r"or the server rounded.* in \(body\)"):
        route.apply(route.diff(new, f"{new} INSERT INTO notes VALUES (5, 1);"))


def test_a_stored_change_set_of_version_2(tmp_path):
    stored, new = ROOT / "tests/stored", tmp_path / "new.parquet"
    sqlnorm.apply(stored / "changes-2.parquet", onto=stored / "table-1.parquet", output=new)
    assert [row[0] for row in rows_in(new)] == [4, 8, 9, 30]


CUT = THIRD[: THIRD.index("'d'")]


def test_changes_from_a_cut_dump_leave_a_record_that_says_so(route):
    route.load(FIRST)
    changes = route.diff(FIRST, CUT, allow_incomplete=True)
    if "script" in route.name:
        route.apply(changes)
    else:
        with pytest.raises(FAILURES, match="--allow-incomplete"):
            route.apply(changes)
        sqlnorm.apply(changes, into=route.into, allow_incomplete=True)
    ((rows, options),) = route.query("SELECT row_count, options FROM sqlnorm_tables")
    assert (rows, json.loads(options)) == (3, {"allow_incomplete": True})


@pytest.mark.parametrize("new", [THIRD, CUT], ids=["whole", "cut"])
def test_onto_writes_the_parquet_that_converting_would(new, tmp_path):
    old = write_sql(tmp_path, FIRST, "xxwiki-20260101-notes.sql")
    dump = write_sql(tmp_path, new, "xxwiki-20260201-notes.sql")
    changes, patched, direct = (tmp_path / f"{name}.parquet" for name in "cpd")
    sqlnorm.diff(old, dump, output=changes, allow_incomplete=True)
    if new == CUT:
        with pytest.raises(sqlnorm.IncompleteDump, match="--allow-incomplete"):
            sqlnorm.apply(changes, onto=old, output=patched)
    sqlnorm.apply(changes, onto=old, output=patched, allow_incomplete=True)
    sqlnorm.convert(dump, output=direct, allow_incomplete=True)
    assert patched.read_bytes() == direct.read_bytes()


@pytest.mark.parametrize(
    ("option", "flag"),
    [
        ({"where": "id = 1"}, "--where"),
        ({"columns": "id"}, "--columns"),
        ({"table": ["other"]}, "--table"),
        ({"text": "id"}, "--text"),
        ({"release": "1.25"}, "--release"),
        ({"indexes": False}, "--no-indexes"),
        ({"data_only": True}, "--data-only"),
        ({"to": "csv"}, "--to"),
        ({"level": 0}, "--level"),
        ({"force": True}, "--force"),
    ],
)
def test_into_refuses_options_that_it_would_ignore(option, flag, tmp_path):
    with pytest.raises(sqlnorm.UsageError, match=f"^{flag} has no effect with --into"):
        sqlnorm.apply("changes.parquet", into=tmp_path / "a.duckdb", **option)


@DIRECT
def test_resource_options_are_only_for_files(route):
    route.load(FIRST)
    arguments = ("apply", route.diff(FIRST, SECOND), "--into", route.into)
    refused = cli(*arguments, "--where", "id = 1", "--columns", "id")
    assert refused.returncode == 2 and "--columns, --where have no effect" in refused.stderr
    if route.name != "sqlite":
        with pytest.raises(sqlnorm.UsageError, match=r"^--temp-dir has no effect with --into"):
            sqlnorm.apply(arguments[1], into=route.into, temp_dir=".")
    status = 0 if route.name in ("duckdb", "sqlite") else 2
    assert cli(*arguments, "--threads", "1").returncode == status


def test_onto_refuses_an_option_that_it_would_ignore():
    with pytest.raises(sqlnorm.UsageError, match="no effect with --onto"):
        sqlnorm.apply("changes.parquet", onto="old.sql", output="new.csv", db_schema="a")


@pytest.mark.parametrize(
    ("command", "option"),
    [("apply", "key"), ("apply", "sort"), ("diff", "indexes"), ("diff", "data_only")],
)
def test_options_that_could_never_have_an_effect_do_not_exist(command, option):
    with pytest.raises(TypeError, match=rf"{command}\(\) got an unexpected keyword"):
        getattr(sqlnorm, command)("one", "two", **{option: False})


@pytest.mark.parametrize(
    "option",
    [
        {"old_values": True},
        {"force": True},
        {"level": 0},
        {"level": 3, "output": "-"},
    ],
)
def test_diff_refuses_options_that_it_would_ignore(option):
    with pytest.raises(sqlnorm.UsageError, match="no effect"):
        sqlnorm.diff("old.sql", "new.sql", **option)
