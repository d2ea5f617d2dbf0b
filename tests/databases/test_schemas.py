"""Sources with several databases, each of which gets a schema, and names in another letter case."""

import uuid

import pytest

import sqlnorm
from harness.databases import HOST, USER, MariaDBDatabase
from sqlnorm.sources.sql import reader
from tests.databases.targets import DuckdbFile, unread

SACK = "CREATE TABLE sack (id int PRIMARY KEY, kg int); INSERT INTO sack VALUES {};\n"


def database(name, sql):
    quoted = name.replace("`", "``")
    return f"CREATE DATABASE `{quoted}`; USE `{quoted}`;\n{sql}"


def quoted(target, name):
    mark = "`" if isinstance(target, MariaDBDatabase) else '"'
    return mark + name.replace(mark, mark * 2) + mark


def rows(target, schema, table="sack"):
    return target.query(f"SELECT * FROM {quoted(target, schema)}.{table} ORDER BY 1")


def schemas_in(target):
    return {name for (name,) in target.query("SELECT schema_name FROM information_schema.schemata")}


def saved(folder, sql, name="mills.sql"):
    (folder / name).write_text(sql)
    return folder / name


@pytest.fixture
def names(request):
    """Two names that no other test has, since MariaDB's databases belong to the whole server."""
    mark = uuid.uuid4().hex[:8]
    yield f"east{mark}", f"west{mark}"
    server = request.node.funcargs.get("mariadb") or request.node.funcargs.get("target")
    if isinstance(server, MariaDBDatabase):
        with server.connect() as connection, connection.cursor() as cursor:
            cursor.execute("SET foreign_key_checks = 0")
            for name in (each for each in schemas_in(server) if mark in each):
                cursor.execute(f"DROP DATABASE {quoted(server, name)}")


@pytest.fixture
def mills(names, tmp_path):
    east, west = names
    sql = database(east, SACK.format("(1,25)")) + database(west, SACK.format("(1,50),(2,10)"))
    return saved(tmp_path, sql)


@pytest.fixture(params=["small", "large"])
def size(request, monkeypatch):
    """A peek at a large dump sees only its first table."""
    if request.param == "large":
        monkeypatch.setattr(reader, "PEEK_BYTES", 0)


def test_parquet_files_remember_their_databases(postgres, tmp_path):
    key = "ALTER TABLE sack ADD FOREIGN KEY (id) REFERENCES East.sack (id) ON DELETE CASCADE;"
    sql = database("East", SACK.format("(1,25)")) + database("West", SACK.format("(1,50)") + key)
    dump = saved(tmp_path, sql)
    sqlnorm.convert(dump, output=tmp_path / "files", to="parquet", lowercase=True)
    sqlnorm.load(tmp_path / "files", into=postgres.url)
    assert (rows(postgres, "east"), rows(postgres, "west")) == ([(1, 25)], [(1, 50)])
    postgres.query("DELETE FROM east.sack")
    assert rows(postgres, "west") == []


@pytest.mark.parametrize("target", ["postgres", "mariadb", "duckdb"], indirect=True)
def test_verify_finds_each_database_where_the_load_put_it(target, names, mills):
    east, west = names
    sqlnorm.load(mills, into=target.url)
    target.query(f"DELETE FROM {west}.sack")
    report = sqlnorm.verify(mills, against=target.url)
    found = [(table.found_as, table.missing) for table in report.tables]
    assert found == [(f"{east}.sack", 0), (f"{west}.sack", 2)]


@pytest.mark.parametrize(
    ("target", "size"),
    [("postgres", "large"), ("mariadb", "small"), ("duckdb", "large")],
    indirect=True,
)
def test_each_database_is_loaded_skipped_and_replaced_by_itself(target, names, mills, size):
    east, west = names
    target.query("CREATE TABLE sack (mine int)")
    report = sqlnorm.load(mills, into=target.url)
    assert [(each.db_schema, each.name) for each in report.tables] == [
        (east, "sack"),
        (west, "sack"),
    ]
    assert (rows(target, east), rows(target, west)) == ([(1, 25)], [(1, 50), (2, 10)])
    again = sqlnorm.load(mills, into=target.url, progress=unread())
    assert again.skipped == [f"{east}.sack", f"{west}.sack"]

    target.query(f"DELETE FROM {west}.sack")
    with pytest.raises(sqlnorm.DatabaseError, match=f"`sack` exists in .*{west}"):
        sqlnorm.load(mills, into=target.url)
    report = sqlnorm.load(mills, into=target.url, replace=True)
    assert (report.skipped, report.tables[0].db_schema) == ([f"{east}.sack"], west)
    assert rows(target, west) == [(1, 50), (2, 10)]
    assert target.query("SELECT mine FROM sack") == []


@pytest.mark.parametrize("target", ["duckdb"], indirect=True)
def test_one_database_loads_into_the_usual_place(target, names, mills, size):
    east, west = names
    assert sqlnorm.load(mills, into=target.url, database=west).tables[0].db_schema is None
    assert target.query("SELECT count(*) FROM sack") == [(2,)]
    assert sqlnorm.load(mills, into=target.url, database=west).skipped == ["sack"]
    with pytest.raises(sqlnorm.DatabaseError, match="`sack` exists"):
        sqlnorm.load(mills, into=target.url, table=f"{east}.sack")
    assert not schemas_in(target) & {east, west}
    assert len(sqlnorm.load(mills, into=target.url).tables) == 2


@pytest.mark.parametrize(("name", "options"), [("x.sqlite", {}), ("x.duckdb", {"db_schema": "s"})])
def test_in_one_schema_a_clash_is_refused(names, mills, tmp_path, size, name, options):
    sqlnorm.load(mills, into=tmp_path / name, database=names[0], **options)
    with pytest.raises(sqlnorm.UsageError, match="two tables are called `sack`"):
        sqlnorm.load(mills, into=tmp_path / name, replace=True, **options)


def test_dumps_that_each_state_a_database(tmp_path, size):
    target = DuckdbFile(str(tmp_path / "x.duckdb"))
    a, b = (saved(tmp_path, database(n, SACK.format("(1,1)")), f"{n}.sql") for n in ("a", "b"))
    plain = saved(tmp_path, SACK.format("(3,3)"))
    sqlnorm.load(a, plain, b, into=target.url)
    assert [rows(target, each) for each in ("a", "b", "main")] == [[(1, 1)], [(1, 1)], [(3, 3)]]
    assert sqlnorm.load(a, plain, b, into=target.url).skipped == ["a.sack", "sack", "b.sack"]


def test_a_second_database_that_shows_too_late_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "PEEK_BYTES", 0)
    first = saved(tmp_path, database("a", "CREATE TABLE bin (n int);"), "first.sql")
    both = saved(tmp_path, "".join(database(name, SACK.format("(1,1)")) for name in "ab"))
    with pytest.raises(sqlnorm.UsageError, match=r"mills\.sql first among the sources"):
        sqlnorm.load(first, both, into=tmp_path / "x.duckdb")
    report = sqlnorm.load(both, first, into=tmp_path / "x.duckdb")
    assert [each.db_schema for each in report.tables] == ["a", "b", "a"]


def test_a_hostile_name_stays_a_name(target, names, tmp_path):
    name = f"{names[0]}\"`'; %s \\ :x --"
    dump = saved(tmp_path, "".join(database(n, SACK.format("(1,1)")) for n in (name, names[1])))
    sqlnorm.load(dump, into=target.url)
    assert rows(target, name) == [(1, 1)]
    assert len(sqlnorm.load(dump, into=target.url).skipped) == 2


def test_reserved_names_are_refused_before_anything_is_written(target, names, tmp_path):
    dialect = target.url.partition(":")[0]
    reserved = {"postgresql": "pg_x", "mysql": "mysql"}.get(dialect, "information_schema")
    chosen = [names[0], reserved]
    dump = saved(tmp_path, "".join(database(name, SACK.format("(1,1)")) for name in chosen))
    with pytest.raises(sqlnorm.DatabaseError, match=f"`{reserved}`: .* keeps that name"):
        sqlnorm.load(dump, into=target.url, database=chosen, progress=unread())
    assert names[0] not in schemas_in(target)


def test_a_database_called_public_is_the_usual_schema(postgres, tmp_path):
    dump = saved(tmp_path, "".join(database(n, SACK.format("(1,1)")) for n in ("public", "b")))
    plain = saved(tmp_path, SACK.format("(3,3)"), "plain.sql")
    with pytest.raises(sqlnorm.UsageError, match="two tables are called `sack`"):
        sqlnorm.load(dump, plain, into=postgres.url)
    sqlnorm.load(dump, into=postgres.url)
    assert sqlnorm.load(dump, into=postgres.url).skipped == ["public.sack", "b.sack"]


@pytest.mark.parametrize("lowercase", [False, True])
def test_databases_that_would_be_one_are_refused(tmp_path, lowercase):
    dump = saved(tmp_path, "USE Ab; CREATE TABLE s (n int); USE AB; CREATE TABLE t (n int);")
    with pytest.raises(sqlnorm.UsageError, match="databases `Ab` and `AB`"):
        sqlnorm.load(dump, into=tmp_path / "x.duckdb", lowercase=lowercase)


def test_a_user_who_may_not_create_schemas(postgres, postgres_server, names, mills):
    postgres.query(f"CREATE SCHEMA {names[0]}")
    postgres.query(f'REVOKE CREATE ON DATABASE "{postgres.name}" FROM CURRENT_USER')
    with pytest.raises(sqlnorm.DatabaseError, match=f"cannot create the schema `{names[1]}`"):
        sqlnorm.load(mills, into=postgres.url, progress=unread())
    postgres_server.as_superuser(f"CREATE SCHEMA {names[1]} AUTHORIZATION {USER}", postgres.name)
    assert len(sqlnorm.load(mills, into=postgres.url).tables) == 2


def test_lowercase_skips_by_the_sources_spelling(tmp_path):
    dump = saved(
        tmp_path, "".join(database(n, SACK.format("(1,1)").replace("sack", "Sack")) for n in "AB")
    )
    options = {"into": tmp_path / "x.duckdb", "lowercase": True, "table": "Sack"}
    assert [each.db_schema for each in sqlnorm.load(dump, **options).tables] == ["a", "b"]
    assert sqlnorm.load(dump, progress=unread(), **options).skipped == ["a.sack", "b.sack"]


def linked(names):
    """A child whose parent comes later, in another database, all in mixed case."""
    east, west = (name.title() for name in names)
    child = (
        "CREATE TABLE Users (Id int PRIMARY KEY, Email text, "
        f"FOREIGN KEY (Id) REFERENCES {west}.Users (Id)); INSERT INTO Users VALUES (1, 'a@x');"
    )
    parent = (
        "CREATE TABLE Users (Id int PRIMARY KEY, Email text); INSERT INTO Users VALUES (1, 'b@x');"
    )
    return database(east, child) + database(west, parent)


@pytest.mark.parametrize("target", ["postgres", "mariadb"], indirect=True)
def test_keys_across_databases(target, names, tmp_path):
    dump = saved(tmp_path, linked(names))
    assert not sqlnorm.load(dump, into=target.url, lowercase=True).left_out
    for _ in range(2):
        with pytest.raises(Exception, match="foreign key"):
            target.query(f"INSERT INTO {names[0]}.users VALUES (2, '')")
        dump.write_text(dump.read_text().replace("@x", "@xx"))
        sqlnorm.load(dump, into=target.url, lowercase=True, replace=True)


def test_data_only_finds_names_in_any_case(target, names, tmp_path):
    east, west = names
    dump = saved(tmp_path, linked(names))
    with pytest.raises(sqlnorm.DatabaseError, match=f"there is no .* `{east.title()}`"):
        sqlnorm.load(dump, into=target.url, data_only=True)
    key = (
        "" if isinstance(target, DuckdbFile) else f", FOREIGN KEY (id) REFERENCES {west}.users (id)"
    )
    for schema, more in ((west, ""), (east, key)):
        target.query(f"CREATE SCHEMA {schema}")
        target.query(f"CREATE TABLE {schema}.users (email text, id int PRIMARY KEY{more})")
    sqlnorm.load(dump, into=target.url, data_only=True)
    assert len(sqlnorm.load(dump, into=target.url, data_only=True, table="Users").skipped) == 2
    assert [rows(target, each, "users") for each in names] == [[("a@x", 1)], [("b@x", 1)]]


def test_an_exact_name_wins_and_two_candidates_are_refused(postgres, tmp_path):
    dump = saved(tmp_path, "CREATE TABLE Users (Email text); INSERT INTO Users VALUES ('a');")
    postgres.query('CREATE TABLE users (email text); CREATE TABLE "USERS" (email text)')
    with pytest.raises(sqlnorm.DatabaseError, match="`Users` could mean `USERS` or `users`"):
        sqlnorm.load(dump, into=postgres.url, data_only=True)
    postgres.query('CREATE TABLE "Users" (email text, "EMAIL" text)')
    with pytest.raises(sqlnorm.DatabaseError, match="`Email` could mean `EMAIL` or `email`"):
        sqlnorm.load(dump, into=postgres.url, data_only=True)
    postgres.query('ALTER TABLE "Users" ADD "Email" text')
    sqlnorm.load(dump, into=postgres.url, data_only=True)
    assert postgres.query('TABLE "Users"') == [(None, None, "a")]


def test_apply_finds_the_schema_of_its_database(target, names, mills, tmp_path):
    east, west = names
    new = saved(tmp_path, mills.read_text().replace("(1,", "(7,"), "new.sql")
    changes = [tmp_path / f"{name}.parquet" for name in names]
    for name, path in zip(names, changes, strict=True):
        sqlnorm.diff(mills, new, database=name, output=path)
    sqlnorm.load(mills, into=target.url)
    with pytest.raises(sqlnorm.UsageError, match="command of its own"):
        sqlnorm.apply(*changes, into=target.url)
    sqlnorm.apply(changes[1], into=target.url)
    assert (rows(target, east), rows(target, west)) == ([(1, 25)], [(2, 10), (7, 50)])


@pytest.mark.parametrize("target", ["postgres", "mariadb"], indirect=True)
def test_scripts_put_tables_into_their_schemas(target, names, tmp_path):
    is_mysql = isinstance(target, MariaDBDatabase)
    run = target.restore if is_mysql else target.psql
    east, west = f"{names[0]}\"`'; :x", names[1]
    dump = saved(tmp_path, linked((east, west)))
    script = tmp_path / ("all.mysql.sql" if is_mysql else "all.pg.sql")
    for data_only in (False, True):
        sqlnorm.convert(dump, output=script, lowercase=True, data_only=data_only, force=True)
        run(script)
        with pytest.raises(Exception, match="foreign key"):
            target.query(f"DELETE FROM {west}.users")
        for schema, email in ((east, "a@x"), (west, "b@x")):
            assert rows(target, schema, "users") == [(1, email)]
            target.query(f"DELETE FROM {quoted(target, schema)}.users")


@pytest.mark.parametrize(("name", "to"), [("pg_x", "postgres"), ("mysql", "mysql")])
def test_no_script_writes_into_a_reserved_name(tmp_path, name, to):
    dump = saved(tmp_path, "".join(database(each, SACK.format("(1,1)")) for each in ("a", name)))
    with pytest.raises(sqlnorm.OutputError, match="keeps that name"):
        sqlnorm.convert(dump, output=tmp_path / "out", to=to, database=["a", name])


def test_one_mysql_script_cannot_leave_a_database_again(mills, tmp_path):
    plain = saved(tmp_path, SACK.format("(3,3)"), "plain.sql")
    with pytest.raises(sqlnorm.UsageError, match="states no database"):
        sqlnorm.convert(mills, plain, output=tmp_path / "all.mysql.sql")


def test_lowercase_keeps_a_key_between_databases_in_one_schema(postgres, tmp_path):
    parent = database("A", "CREATE TABLE P (n int PRIMARY KEY);")
    child = database("B", "CREATE TABLE C (n int, FOREIGN KEY (n) REFERENCES A.P (n));")
    dump = saved(tmp_path, parent + child)
    sqlnorm.load(dump, into=postgres.url, db_schema="public", lowercase=True)
    with pytest.raises(Exception, match="foreign key"):
        postgres.query("INSERT INTO c VALUES (1)")


def test_a_live_server(mariadb, names, mills, tmp_path):
    mariadb.restore(mills)
    target = DuckdbFile(str(tmp_path / "x.duckdb"))
    sqlnorm.load(mariadb.url.removesuffix(mariadb.name), into=target.url, database=names)
    assert [rows(target, name) for name in names] == [[(1, 25)], [(1, 50), (2, 10)]]


def test_a_mysql_user_who_may_create_only_one_database(mariadb, mariadb_server, names, mills):
    user = f"{names[0]}@'{HOST}'"
    mariadb_server.as_superuser(f"CREATE USER {user} IDENTIFIED BY '{mariadb.password}'")
    for name in (mariadb.name, names[0]):
        mariadb_server.as_superuser(f"GRANT ALL ON `{name}`.* TO {user}")
    with pytest.raises(sqlnorm.DatabaseError, match=f"cannot create the database `{names[1]}`"):
        sqlnorm.load(mills, into=mariadb.url.replace(USER, names[0], 1), progress=unread())
    assert not schemas_in(mariadb) & set(names)


def test_an_error_names_the_chosen_schema(tmp_path):
    dump, into = tmp_path / "sack.sql", tmp_path / "farm.duckdb"
    dump.write_text(SACK.format("(1, 5)"))
    sqlnorm.load(dump, into=into)
    with pytest.raises(sqlnorm.DatabaseError, match="no `sack` in the schema `barn` of "):
        sqlnorm.load(dump, into=into, db_schema="barn", data_only=True)
