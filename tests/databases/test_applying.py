"""Loading OLD and applying the diff must equal loading NEW, by every route."""

import itertools
import json
import random

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sqlnorm
from harness.paths import shared_files
from harness.programs import ProgramFailedError
from sqlnorm.changes.change_set import ChangeSet
from sqlnorm.changes.mysql import RECORDS_LOCK
from sqlnorm.changes.stored_header import METADATA_KEY
from sqlnorm.databases.applying.change_sets import apply_chains
from sqlnorm.sinks.parquet import ParquetWriter
from tests.databases.targets import SqliteFile
from tests.support import oracle
from tests.support.notes import notes
from tests.support.running import connected_to, converted, write_sql
from tests.support.stages import killed_at

FAILURES = (sqlnorm.SqlnormError, ProgramFailedError)
ROUTES = ["postgres", "postgres script", "mysql", "mysql script", "duckdb", "sqlite"]


class Route:
    def __init__(self, name, request, folder):
        self.name, self._folder, self._numbers = name, folder, itertools.count()
        if name == "duckdb":
            self.into = str(folder / "wiki.duckdb")
        elif name == "sqlite":
            self.into = str(folder / "wiki.sqlite")
            self.database = SqliteFile(self.into)
        else:
            self.database = request.getfixturevalue("postgres" if "postgres" in name else "mariadb")
            self.into = self.database.url

    def load(self, dump):
        sqlnorm.load(self._file(dump), into=self.into, replace=True)

    def _file(self, dump):
        return (
            write_sql(self._folder, dump, f"{next(self._numbers)}.sql")
            if isinstance(dump, str)
            else dump
        )

    def diff(self, old, new, **options):
        ending = {"postgres script": "pg.sql.gz", "mysql script": "mysql.sql"}.get(
            self.name, "parquet"
        )
        output = self._folder / f"{next(self._numbers)}.{ending}"
        sqlnorm.diff(self._file(old), self._file(new), output=output, **options)
        return output

    def apply(self, *changes):
        if "script" not in self.name:
            sqlnorm.apply(*changes, into=self.into)
            return
        for script in changes:
            (self.database.psql if "postgres" in self.name else self.database.restore)(script)

    def query(self, sql):
        if self.name != "duckdb":
            return self.database.query(sql)
        with duckdb.connect(self.into) as connection:
            if (found := connection.sql(sql)) is None:
                return []
            return [tuple(row.values()) for row in found.to_arrow_table().to_pylist()]

    def state(self, table):
        rows = (
            oracle.exact_rows(self.database, table)
            if "mysql" in self.name
            else self.query(f"SELECT * FROM {table}")
        )
        return sorted(map(repr, rows)), self.query(
            "SELECT fingerprint, row_count FROM sqlnorm_tables"
        )


@pytest.fixture(params=ROUTES)
def route(request, tmp_path):
    return Route(request.param, request, tmp_path)


def retype(route, table, column, new_type):
    """The statement that changes a column's type."""
    if "mysql" in route.name:
        return f"ALTER TABLE {table} MODIFY {column} {new_type}"
    return f"ALTER TABLE {table} ALTER {column} TYPE {new_type}"


def rewrite(changes, edit=lambda rows: rows, **header):
    """Edit a change set's rows or header, and leave it a sound Parquet file."""
    header = json.loads(pq.read_metadata(changes).metadata[METADATA_KEY]) | header
    table = pq.read_table(changes)
    edited = pa.RecordBatch.from_pylist(edit(table.to_pylist()), table.schema)
    with changes.open("wb") as file:
        writer = ParquetWriter(file, table.schema)
        writer.write(edited)
        writer.finish({METADATA_KEY: json.dumps(header)})


VALUES = {
    "bigint unsigned": ["0", "7", str(2**64 - 1)],
    "varchar(9) COLLATE utf8mb4_bin": ["''", "'a'", "'A'", r"'\\N'", r"'\n\0é'", "'NULL'"],
    "varbinary(9)": ["''", "0x00", "0x0000", "0xff27", "'a'"],
    "decimal(45,3)": ["0", "-0.001", "1" + "0" * 41],
    "double": ["0", "0.1", "-1e300"],
    "float": ["0", "0.1", "1234.5"],
    "datetime(6)": ["'1000-01-01'", "'2020-01-02 03:04:05.000006'"],
    "timestamp": ["'1970-01-02'", "'2020-03-29 01:30:00'"],
    "time": ["'-838:59:59'", "'0:00:00'"],
    "bit(9)": ["0", "511"],
    "enum('b','a')": ["'a'", "'b'"],
}


def random_pair(seed):
    rng = random.Random(seed)
    kinds = rng.sample(list(VALUES), len(VALUES))
    key = rng.randint(1, 3)
    columns = [f"c{n} {kind} {'NOT NULL' if n < key else 'NULL'}" for n, kind in enumerate(kinds)]
    names = ", ".join(f"c{n}" for n in range(key))
    table = f"SET time_zone = '+00:00'; CREATE TABLE t (n int NOT NULL, {', '.join(columns)}, PRIMARY KEY ({names}, n)) CHARSET utf8mb4;"

    def value(kind, nullable=True):
        return rng.choice([*VALUES[kind], "NULL"] if nullable else VALUES[kind])

    def rows(count):
        return {
            (str(rng.randrange(9)), *(value(kind, False) for kind in kinds[:key])): list(
                map(value, kinds[key:])
            )
            for _ in range(count)
        }

    old = rows(rng.choice([0, 150, 150]))
    new = {key: list(rest) for key, rest in old.items() if rng.random() < 0.8} | rows(30)
    for rest in rng.sample(list(new.values()), len(new) // 2):
        place = rng.randrange(len(rest))
        rest[place] = value(kinds[key + place])
    return [
        table
        + "".join(
            f"INSERT INTO t VALUES ({', '.join([*key, *rest])});" for key, rest in version.items()
        )
        for version in (old, new)
    ]


def assert_applying_equals_loading(route, old, new, table, **options):
    route.load(new)
    expected = route.state(table)
    route.load(old)
    assert route.state(table) != expected
    route.apply(route.diff(old, new, **options))
    assert route.state(table) == expected


@pytest.mark.parametrize("seed", range(8))
def test_random_tables(seed, route):
    old, new = random_pair(seed)[:: -1 if seed % 2 else 1]
    assert_applying_equals_loading(route, old, new, "t", memory="100k")


@pytest.mark.parametrize("seed", range(8))
def test_random_tables_onto_a_file(seed, tmp_path):
    old, new = (write_sql(tmp_path, sql, f"{n}.sql") for n, sql in enumerate(random_pair(seed)))
    there, back = tmp_path / "there.parquet", tmp_path / "back.parquet"
    sqlnorm.diff(old, new, output=there)
    sqlnorm.diff(new, old, output=back)
    sqlnorm.apply(there, back, there, onto=old, output=tmp_path / "t.csv", memory="200k")
    assert (tmp_path / "t.csv").read_bytes() == converted(new, "csv")


@pytest.mark.parametrize(
    "old",
    [
        path
        for path in shared_files("corpus/wikimedia/chwiki-20240120-*")
        if "links" not in path.name
    ],
    ids=lambda path: path.name,
)
def test_real_tables_from_january_to_may(old, route):
    new = old.with_name(old.name.replace("0120", "0501"))
    assert_applying_equals_loading(route, old, new, old.name[16:-7])


TITLED = "id int PRIMARY KEY AUTO_INCREMENT, body varchar(9) UNIQUE"
FIRST, SECOND, THIRD = (notes(*rows, columns=TITLED) for rows in ("ab", "bac", "bacd"))


def test_rows_swap_under_a_unique_index_and_the_counter_moves_on(route):
    later = SECOND.replace("UNIQUE)", "UNIQUE) AUTO_INCREMENT=70")
    assert_applying_equals_loading(route, FIRST, later, "notes")
    if route.name != "duckdb":
        route.query("INSERT INTO notes (body) VALUES ('z')")
        assert route.query("SELECT id FROM notes WHERE body = 'z'") == [(70,)]


def test_a_chain_applies_in_order_and_only_once(route):
    one, two = route.diff(FIRST, SECOND), route.diff(SECOND, THIRD)
    route.load(FIRST)
    before = route.state("notes")
    for wrong in ([two], [two, one]):
        with pytest.raises(FAILURES, match=r"not the content|out of order"):
            route.apply(*wrong)
        assert route.state("notes") == before
    route.apply(one, two)
    after = route.state("notes")
    assert route.query("SELECT body FROM notes ORDER BY id") == [(body,) for body in "bacd"]
    with pytest.raises(FAILURES, match="already"):
        route.apply(two)
    assert route.state("notes") == after


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ("DELETE FROM notes WHERE id = 2", "changed since"),
        ("DELETE FROM sqlnorm_tables", "sqlnorm load"),
    ],
)
def test_a_table_that_is_not_as_loaded_is_left_alone(edit, message, route):
    route.load(FIRST)
    route.query(edit)
    before = route.state("notes")
    with pytest.raises(FAILURES, match=message):
        route.apply(route.diff(FIRST, SECOND))
    assert route.state("notes") == before


@pytest.mark.parametrize("route", ["postgres", "mysql", "duckdb", "sqlite"], indirect=True)
def test_killing_apply_in_mid_chain_leaves_the_table_as_it_was(route):
    one, two = route.diff(FIRST, SECOND), route.diff(SECOND, THIRD)
    route.load(FIRST)
    before = route.state("notes")
    killed_at(f"reading {two.name}", "apply", one, two, into=route.into)
    assert route.state("notes") == before
    route.apply(one, two)
    assert route.query("SELECT count(*) FROM notes") == [(4,)]


@pytest.mark.parametrize("route", ["mysql", "mysql script"], indirect=True)
def test_mysql_needs_innodb(route):
    route.load(FIRST)
    route.query("ALTER TABLE notes ENGINE=MyISAM")
    with pytest.raises(FAILURES, match="InnoDB"):
        route.apply(route.diff(FIRST, SECOND))


@pytest.mark.parametrize("nullity", ["NULL", "NOT NULL"])
def test_zero_dates_reach_mysql_exactly_or_not_at_all(nullity, route):
    table = f"CREATE TABLE t (id int PRIMARY KEY, day date {nullity}); INSERT INTO t VALUES "
    was = "NULL" if nullity == "NULL" else "'2020-01-01'"
    old, new = f"{table} (1, {was});", f"{table} (1, '0000-00-00'), (2, '2020-01-02');"
    if route.name != "mysql":
        assert_applying_equals_loading(route, old, new, "t")
        return
    route.load(old)
    with pytest.raises(sqlnorm.DumpError, match="zero"):
        route.apply(route.diff(old, new))
    assert route.query("SELECT count(*) FROM t") == [(1,)]


@pytest.mark.parametrize("route", ["mysql", "mysql script"], indirect=True)
@pytest.mark.parametrize(
    ("was", "now", "value"),
    [("datetime", "datetime(6)", "'2020-01-01 00:00:00.5'"), ("float", "double", "0.123456789012")],
)
def test_mysql_does_not_round_into_a_narrower_type(was, now, value, route):
    table = "CREATE TABLE t (id int PRIMARY KEY, v {}); INSERT INTO t VALUES (1, {});"
    narrow, wide = table.format(was, "NULL"), table.format(now, value)
    route.load(narrow)
    with pytest.raises(sqlnorm.DumpError, match=r"`v` has become.*full load"):
        route.apply(route.diff(narrow, wide))
    assert_applying_equals_loading(route, wide, narrow, "t")


def test_a_row_whose_key_is_a_blank_enum_can_be_deleted(route):
    table = "CREATE TABLE t (k enum('a') PRIMARY KEY); INSERT INTO t VALUES "
    assert_applying_equals_loading(route, f"{table} ('');", f"{table} ('a');", "t")


@pytest.mark.parametrize("route", ROUTES[:4], indirect=True)
@pytest.mark.parametrize("action", ["CASCADE", "SET NULL"])
def test_an_update_does_not_cascade_as_a_delete(action, route):
    route.load(FIRST)
    route.query(
        f"CREATE TABLE child (id int, FOREIGN KEY (id) REFERENCES notes (id) ON DELETE {action})"
    )
    route.query("INSERT INTO child VALUES (1)")
    with pytest.raises(FAILURES, match="foreign key"):
        route.apply(route.diff(FIRST, SECOND))
    assert route.query("SELECT id FROM child") == [(1,)]


@pytest.mark.parametrize("route", ["mysql"], indirect=True)
def test_a_refusal_leaves_the_connection_fit_for_the_next_table(route):
    route.load(FIRST)
    chain = {"notes": [ChangeSet(route.diff(FIRST, SECOND))]}
    route.query("DELETE FROM notes WHERE id = 2")
    with connected_to(route.into) as database:
        with pytest.raises(sqlnorm.DatabaseError, match="changed since"):
            apply_chains(database, chain)
        assert route.query(f"SELECT is_free_lock({RECORDS_LOCK})") == [(1,)]
        route.query("INSERT INTO notes VALUES (2, 'b')")
        apply_chains(database, chain)
    assert route.query("SELECT count(*) FROM notes") == [(3,)]


@pytest.mark.parametrize("route", ["mysql"], indirect=True)
def test_a_failure_after_the_commit_says_that_the_changes_are_in(route, mariadb_server):
    route.load(FIRST)
    name, port = route.database.name, route.database.port
    rights = "SELECT, INSERT, UPDATE, DELETE, CREATE TEMPORARY TABLES"
    mariadb_server.grant(f"{rights} ON {name}.*", name, "p")
    changes = route.diff(FIRST, SECOND.replace("UNIQUE)", "UNIQUE) AUTO_INCREMENT=70"))
    with pytest.raises(sqlnorm.DatabaseError, match=r"changes are applied.*AUTO_INCREMENT = 70"):
        sqlnorm.apply(changes, into=f"mysql://{name}:p@127.0.0.1:{port}/{name}")
    assert route.query("SELECT count(*) FROM notes") == [(3,)]


@pytest.mark.parametrize("route", ["duckdb"], indirect=True)
@pytest.mark.parametrize(
    "wrong", [{"has_old_values": "yes"}, {"result": None}, {"date": []}, {"widened_columns": ["x"]}]
)
def test_a_wrong_header_is_damage(wrong, route):
    changes = route.diff(FIRST, SECOND)
    rewrite(changes, **wrong)
    with pytest.raises(sqlnorm.DumpError, match="is damaged: its metadata is not valid"):
        route.apply(changes)


@pytest.mark.parametrize("route", ["postgres", "mysql", "duckdb", "sqlite"], indirect=True)
def test_a_change_set_that_has_lost_rows_is_refused(route):
    route.load(FIRST)
    before, changes = route.state("notes"), route.diff(FIRST, SECOND)
    rewrite(changes, lambda rows: rows[:-1])
    with pytest.raises(sqlnorm.DumpError, match="do not match the counts"):
        route.apply(changes)
    assert route.state("notes") == before
