"""Foreign keys in loads, replacements, change sets and appends, on real servers."""

import psycopg
import pymysql
import pytest

import sqlnorm
from harness.databases import USER, PostgresDatabase
from sqlnorm.errors import DatabaseError
from tests.databases.targets import unread
from tests.support.running import write_sql
from tests.support.stages import AtStage

# A child before its parent, a cycle, and a table that refers to itself.
SCHEMA = """
CREATE TABLE orders (id int PRIMARY KEY, buyer int,
    CONSTRAINT bought FOREIGN KEY (buyer) REFERENCES Users (ID) ON DELETE CASCADE);
CREATE TABLE Users (id int PRIMARY KEY, name varchar(9), boss int, favourite int,
    CONSTRAINT led FOREIGN KEY (boss) REFERENCES Users (id) ON DELETE SET NULL,
    CONSTRAINT liked FOREIGN KEY (favourite) REFERENCES orders (id) ON DELETE SET NULL);
"""
ORDERS = "(1, 1), (2, 2), (3, 3)"
USERS = "(1, 'ann', 2, 1), (2, 'bob', NULL, NULL), (3, 'cat', 1, NULL)"
ALL_KEYS = ["bought", "led", "liked"]
REFUSED = (psycopg.IntegrityError, pymysql.IntegrityError)


def shop(folder, orders=ORDERS, users=USERS, name="shop.sql"):
    rows = f"INSERT INTO orders VALUES {orders}; INSERT INTO Users VALUES {users};"
    return write_sql(folder, SCHEMA + rows, name)


@pytest.fixture(params=["postgres", "mariadb"])
def server(request):
    return request.getfixturevalue(request.param)


def is_postgres(server):
    return isinstance(server, PostgresDatabase)


def run(server, sql):
    return server.query(sql.replace("Users", '"Users"') if is_postgres(server) else sql)


def run_script(server, path):
    (server.psql if is_postgres(server) else server.restore)(path)


def keys_of(server):
    """The names of the keys. In Postgres, one that is NOT VALID has a question mark."""
    if is_postgres(server):
        sql = """SELECT conname || CASE WHEN convalidated THEN '' ELSE '?' END
            FROM pg_constraint WHERE contype = 'f'"""
    else:
        sql = """SELECT constraint_name FROM information_schema.referential_constraints
            WHERE constraint_schema = database() AND referenced_table_name NOT LIKE 'sqlnorm%'"""
    return sorted(name for (name,) in server.query(sql))


def notes_of(report):
    return [note for each in (*report.tables, *report.sources) for note in each.notes]


def keys_left_out(report):
    return {item.name: item.reason for item in report.left_out if item.kind == "foreign key"}


def assert_keys_act(server):
    assert keys_of(server) == ALL_KEYS
    with pytest.raises(REFUSED):
        run(server, "INSERT INTO orders VALUES (9, 99)")
    run(server, "DELETE FROM Users WHERE id = 2")
    assert run(server, "SELECT id FROM orders WHERE id <= 2") == [(1,)]
    assert run(server, "SELECT boss FROM Users WHERE id = 1") == [(None,)]


def test_keys_come_with_their_actions_from_parquet_too(server, tmp_path):
    sqlnorm.convert(shop(tmp_path), output=tmp_path / "files", to="parquet")
    report = sqlnorm.load(tmp_path / "files", into=server.url)
    assert not keys_left_out(report)
    assert_keys_act(server)


def test_orphans_are_kept_and_counted(server, tmp_path):
    report = sqlnorm.load(shop(tmp_path, "(1, 1), (2, 8), (3, 9), (4, NULL)"), into=server.url)
    (note,) = [note for note in notes_of(report) if "foreign key" in note]
    assert "`bought` of `orders`" in note
    assert note.endswith("has 2 orphan rows")
    assert keys_of(server) == ["bought?" if is_postgres(server) else "bought", "led", "liked"]


def test_a_key_arrives_with_the_second_of_its_tables(server, tmp_path):
    report = sqlnorm.load(shop(tmp_path), into=server.url, table="orders")
    assert "there is no table" in keys_left_out(report)["bought"]
    assert keys_of(server) == []
    sqlnorm.load(shop(tmp_path), into=server.url, table="Users")
    assert_keys_act(server)


def test_a_rerun_that_skips_all_tables_adds_the_keys(server, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("sqlnorm.databases.loading.sources.complete_keys", lambda *_: None)
        sqlnorm.load(shop(tmp_path), into=server.url)
    assert keys_of(server) == []
    assert len(sqlnorm.load(shop(tmp_path), into=server.url, progress=unread()).skipped) == 2
    assert_keys_act(server)


def test_no_constraints_names_the_keys(server, tmp_path):
    report = sqlnorm.load(shop(tmp_path), into=server.url, constraints=False)
    assert sorted(keys_left_out(report)) == ALL_KEYS
    assert keys_of(server) == []


ODD_KEYS = f"""
CREATE TABLE p (id int PRIMARY KEY, kind int, code varchar(3) UNIQUE, KEY (kind), KEY (id, kind));
CREATE TABLE c (id int PRIMARY KEY, kind int, code varchar(3), big bigint unsigned, xmin int,
    CONSTRAINT not_unique FOREIGN KEY (kind) REFERENCES p (kind),
    CONSTRAINT wider FOREIGN KEY (id, kind) REFERENCES p (id, kind),
    CONSTRAINT other_type FOREIGN KEY (big) REFERENCES p (id),
    CONSTRAINT {"é" * 60} FOREIGN KEY (xmin) REFERENCES p (id),
    CONSTRAINT any_case FOREIGN KEY (code) REFERENCES p (code));
INSERT INTO p VALUES (1, 5, 'US'), (2, 5, 'FR');
INSERT INTO c VALUES (1, 5, 'us', 1, 1), (2, 5, 'xx', 1, 1);
"""


def test_what_innodb_allows_and_postgres_does_not(postgres, tmp_path):
    report = sqlnorm.load(write_sql(tmp_path, ODD_KEYS), into=postgres.url)
    assert sorted(keys_left_out(report)) == ["not_unique", "other_type"]
    assert [name[:9] for name in keys_of(postgres)] == ["any_case?", "wider", "é" * 9]
    assert any("2 orphan rows. For 1 of them a parent differs" in n for n in notes_of(report))


def test_a_name_that_is_taken_in_mysql(mariadb, tmp_path):
    mariadb.query(
        "CREATE TABLE t (a int PRIMARY KEY, b int, "
        "CONSTRAINT bought FOREIGN KEY (b) REFERENCES t (a))"
    )
    sqlnorm.load(shop(tmp_path), into=mariadb.url)
    sqlnorm.load(shop(tmp_path, "(1, 1)"), into=mariadb.url, replace=True)
    assert [name[:10] for name in keys_of(mariadb)] == [*ALL_KEYS, "sqlnorm_fk"]


def test_an_engine_without_keys(mariadb, tmp_path):
    report = sqlnorm.load(shop(tmp_path), into=mariadb.url, engine="MyISAM")
    assert sorted(keys_left_out(report)) == ALL_KEYS


@pytest.mark.parametrize("tables", [(), "Users", "orders"])
def test_replacing_keeps_the_keys(server, tmp_path, tables):
    sqlnorm.load(shop(tmp_path), into=server.url)
    newer = shop(tmp_path, users=USERS.replace("ann", "amy"))
    report = sqlnorm.load(newer, into=server.url, replace=True, table=tables)
    assert not [note for note in notes_of(report) if "kept from" in note or "dropped" in note]
    assert len(run(server, "SELECT * FROM orders")) == 3
    assert_keys_act(server)


def test_keys_stay_if_a_replacement_stops_between_tables(server, tmp_path):
    def stop():
        raise DatabaseError("stopped")

    sqlnorm.load(shop(tmp_path), into=server.url)
    progress = AtStage("checking foreign keys", stop)
    with pytest.raises(DatabaseError, match="stopped"):
        sqlnorm.load(shop(tmp_path, "(1, 1)"), into=server.url, replace=True, progress=progress)
    assert [name.rstrip("?") for name in keys_of(server)] == ALL_KEYS


def changes(folder, table, ending, **new):
    old, output = shop(folder), folder / f"{table}{ending}"
    sqlnorm.diff(old, shop(folder, name="new.sql", **new), table=table, output=output)
    return output


def apply(server, folder, table, as_script, **new):
    if not as_script:
        return sqlnorm.apply(changes(folder, table, ".parquet", **new), into=server.url)
    ending = ".pg.sql" if is_postgres(server) else ".mysql.sql"
    return run_script(server, changes(folder, table, ending, **new))


@pytest.mark.parametrize("as_script", [False, True])
@pytest.mark.parametrize("first, second", [("Users", "orders"), ("orders", "Users")])
def test_changes_never_cascade(server, tmp_path, first, second, as_script):
    """One user is renamed, one goes and one comes, each with their order."""
    new = {
        "users": "(1, 'amy', 2, 1), (2, 'bob', NULL, NULL), (4, 'dan', 1, NULL)",
        "orders": "(1, 1), (2, 2), (4, 4)",
    }
    sqlnorm.load(shop(tmp_path), into=server.url)
    untouched = run(server, f"SELECT * FROM {second} ORDER BY id")
    report = apply(server, tmp_path, first, as_script, **new)
    assert run(server, f"SELECT * FROM {second} ORDER BY id") == untouched
    assert as_script or notes_of(report)[0].endswith("has 1 orphan row")
    apply(server, tmp_path, second, as_script, **new)
    assert run(server, "SELECT * FROM orders ORDER BY id") == [(1, 1), (2, 2), (4, 4)]
    assert_keys_act(server)


@pytest.mark.parametrize("as_script", [False, True])
@pytest.mark.parametrize("action", ["CASCADE", "RESTRICT"])
def test_a_users_key_still_guards_its_rows(server, tmp_path, action, as_script):
    sqlnorm.load(shop(tmp_path), into=server.url)
    run(server, f"CREATE TABLE t (a int, FOREIGN KEY (a) REFERENCES Users (id) ON DELETE {action})")
    run(server, "INSERT INTO t VALUES (3)")
    with pytest.raises(Exception, match="foreign key"):
        apply(server, tmp_path, "Users", as_script, users="(1, 'ann', NULL, 1)")
    assert run(server, "SELECT count(*) FROM Users, t") == [(3,)]
    assert keys_of(server)[:3] == ALL_KEYS
    with pytest.raises(DatabaseError, match="would lose or break"):
        sqlnorm.load(shop(tmp_path, "(1, 1)"), into=server.url, replace=True)


def create_as_an_orm_does(server):
    run(server, "CREATE TABLE orders (id int PRIMARY KEY, buyer int NOT NULL)")
    run(server, "CREATE TABLE Users (id int PRIMARY KEY, name text, boss int, favourite int)")
    for name, table, column, parent in (
        ("bought", "orders", "buyer", "Users"),
        ("led", "Users", "boss", "Users"),
        ("liked", "Users", "favourite", "orders"),
    ):
        key = f"FOREIGN KEY ({column}) REFERENCES {parent} (id)"
        run(server, f"ALTER TABLE {table} ADD CONSTRAINT {name} {key}")


def test_data_only_fills_a_cycle_or_nothing(server, tmp_path):
    create_as_an_orm_does(server)
    with pytest.raises(DatabaseError, match="foreign key"):
        sqlnorm.load(shop(tmp_path, "(1, 1), (2, 9)"), into=server.url, data_only=True)
    assert run(server, "SELECT id FROM orders UNION SELECT id FROM Users") == []
    sqlnorm.load(shop(tmp_path), into=server.url, data_only=True)
    assert run(server, "SELECT count(*) FROM orders JOIN Users ON Users.id = buyer") == [(3,)]
    assert len(sqlnorm.load(shop(tmp_path), into=server.url, data_only=True).skipped) == 2
    assert keys_of(server) == ALL_KEYS


@pytest.mark.unpooled("logs in as another role")
def test_data_only_fills_a_cycle_without_owning_the_tables(postgres, postgres_server, tmp_path):
    create_as_an_orm_does(postgres)
    user = f"inserter_{postgres.name}"
    postgres_server.as_superuser(f"CREATE ROLE {user} LOGIN PASSWORD '{postgres.password}'")
    postgres.query(f"GRANT SELECT, INSERT ON ALL TABLES IN SCHEMA public TO {user}")
    sqlnorm.load(shop(tmp_path), into=postgres.url.replace(USER, user, 1), data_only=True)
    assert postgres.query("SELECT count(*) FROM orders") == [(3,)]


def test_a_change_that_no_key_is_in_the_way_of_waits_for_no_reader(postgres, tmp_path, monkeypatch):
    monkeypatch.setattr("sqlnorm.databases.base.target.SWAP_PATIENCE_SECONDS", 0)
    sqlnorm.load(shop(tmp_path), into=postgres.url)
    with postgres.connect(autocommit=False) as reader:
        reader.execute('SELECT FROM orders, "Users"')
        apply(postgres, tmp_path, "orders", False, orders="(1, 1), (2, 3), (4, 1)")
    assert keys_of(postgres) == ALL_KEYS


def test_sync_works_across_keys(server, tmp_path, serve, in_process):
    parent = "CREATE TABLE p (id int PRIMARY KEY, n int); INSERT INTO p VALUES (1, {});"
    child = """CREATE TABLE c (id int PRIMARY KEY,
        CONSTRAINT k FOREIGN KEY (id) REFERENCES p (id) ON DELETE CASCADE);
        INSERT INTO c VALUES (1);"""
    for day in (1, 2):
        dumps = tmp_path / f"dumps{day}"
        dumps.mkdir()
        write_sql(dumps, parent.format(day), f"xxwiki-2026010{day}-p.sql")
        write_sql(dumps, child, f"xxwiki-2026010{day}-c.sql")
        sqlnorm.publish(dumps, output=tmp_path / "site", tables=["p", "c"], compress="none")
    sqlnorm.load(tmp_path / "dumps1", into=server.url)
    report = sqlnorm.sync("xxwiki", "p", into=server.url, mirror=serve(tmp_path / "site").url)
    assert [each.updated for each in report.applied] == [1]
    assert server.query("SELECT n FROM p JOIN c USING (id)") == [(2,)]
    assert keys_of(server) == ["k"]


def test_chinook(server, shared):
    sqlnorm.load(shared / "corpus/other/Chinook_MySql.sql.gz", into=server.url)
    assert len([name for name in keys_of(server) if not name.endswith("?")]) == 11


def test_a_parent_in_another_schema_can_be_replaced(postgres, tmp_path):
    users = "CREATE TABLE users (id int PRIMARY KEY); INSERT INTO users VALUES ({});"
    orders = """CREATE TABLE orders (buyer int,
        CONSTRAINT k FOREIGN KEY (buyer) REFERENCES crm.users (id));
        INSERT INTO orders VALUES (1);"""
    sqlnorm.load(write_sql(tmp_path, users.format(1)), into=postgres.url, db_schema="crm")
    sqlnorm.load(write_sql(tmp_path, orders), into=postgres.url)
    assert keys_of(postgres) == ["k"]
    newer = write_sql(tmp_path, users.format(2))
    sqlnorm.load(newer, into=postgres.url, db_schema="crm", replace=True)
    assert keys_of(postgres) == ["k?"]


def test_a_parent_in_another_mysql_database_never_cascades(mariadb, second_mariadb, tmp_path):
    users = "CREATE TABLE users (id int PRIMARY KEY, n int); INSERT INTO users VALUES (1, {});"
    orders = f"""CREATE TABLE orders (buyer int, FOREIGN KEY (buyer)
        REFERENCES {second_mariadb.name}.users (id) ON DELETE CASCADE);
        INSERT INTO orders VALUES (1);"""
    old, new = (write_sql(tmp_path, users.format(n), f"{n}.sql") for n in (1, 2))
    sqlnorm.load(old, into=second_mariadb.url)
    sqlnorm.load(write_sql(tmp_path, orders), into=mariadb.url)
    try:
        sqlnorm.diff(old, new, output=tmp_path / "changes.parquet")
        sqlnorm.apply(tmp_path / "changes.parquet", into=second_mariadb.url)
        sqlnorm.load(old, into=second_mariadb.url, replace=True)
        assert mariadb.query("SELECT * FROM orders") == [(1,)]
        second_mariadb.query("DELETE FROM users")
        assert mariadb.query("SELECT * FROM orders") == []
    finally:
        mariadb.query("DROP TABLE orders")  # Or the other database could not be dropped.
