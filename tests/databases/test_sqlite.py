"""What is particular to loading into a SQLite file. The standard library reads the results."""

import os
import resource
import sqlite3
import stat
import threading
from concurrent.futures import Future
from contextlib import closing
from decimal import Decimal
from pathlib import Path

import pytest

import sqlnorm
from sqlnorm.databases.sqlite import connection
from tests.databases.targets import DuckdbFile, opened, target_of, unread
from tests.support.notes import bodies, notes
from tests.support.running import cli, connected_to, write_sql
from tests.support.stages import AtStage, killed_at

SHOP = """
CREATE TABLE orders (id int PRIMARY KEY, buyer int, town varchar(9),
  CONSTRAINT bought FOREIGN KEY (buyer) REFERENCES buyers (id) ON DELETE CASCADE ON UPDATE SET NULL,
  CONSTRAINT loose FOREIGN KEY (town) REFERENCES buyers (town));
INSERT INTO orders VALUES (1, 1, NULL), (2, 2, NULL), (3, 9, NULL);
CREATE TABLE buyers (id int PRIMARY KEY, town varchar(9), KEY town (town));
INSERT INTO buyers VALUES (1, 'a'), (2, 'a');
"""
LARGE = notes(*["x" * 50] * 20_000)  # More than the cache of a small --memory holds.


@pytest.fixture
def file(request):
    return target_of("sqlite", request)


@pytest.fixture
def load(file, tmp_path):
    return lambda sql, **options: sqlnorm.load(write_sql(tmp_path, sql), into=file.url, **options)


@pytest.fixture
def apply(file, tmp_path):
    """Bring the file from the last dump to a new one, and check that it then equals that."""

    def apply(sql):
        later = write_sql(tmp_path, sql, "later.sql")
        sqlnorm.diff(tmp_path / "dump.sql", later, output=tmp_path / "c.parquet", force=True)
        report = sqlnorm.apply(tmp_path / "c.parquet", into=file.url)
        assert sqlnorm.verify(later, against=file.url).problems == []
        later.replace(tmp_path / "dump.sql")
        return report

    return apply


def column(file, sql):
    return [value for (value,) in file.query(sql)]


def notes_of(report):
    return "\n".join(note for each in (*report.tables, *report.sources) for note in each.notes)


def one_column(declared, values):
    rows = ", ".join(f"({number}, {value})" for number, value in enumerate(values))
    return f"CREATE TABLE t (id int PRIMARY KEY, v {declared}); INSERT INTO t VALUES {rows};"


@pytest.mark.parametrize(
    ("declared", "stored"),
    [
        ("bigint unsigned", {"9": 9, 2**63 - 1: 2**63 - 1, 2**63: b"09223372036854775808", 2**64 - 1: b"18446744073709551615"}),
        ("decimal(15,2)", {"-9999999999999.99": -9999999999999.99, "0": 0.0, "9.1": 9.1, "10": 10.0}),
        ("decimal(19,4)", {"-2.5": -2.5, "10": 10.0, "9999999999999.9999": 1e13, "100000000000000.0001": 1e14}),
        ("decimal(36,18)", {"-12345678901234.56": -12345678901234.56, "0.30000000000000004": 0.1 + 0.2, "0.3333333333333333": 1 / 3, "1": 1.0}),
        ("decimal(22,0)", {-(2**64) - 1: -(2.0**64), -(2**63): -(2**63), "7": 7, 2**63: b"0009223372036854775808"}),
        ("double", {"-1e308": -1e308, "5e-324": 5e-324, "3": 3.0}),
        ("time(6)", {"'-838:59:59'": -3020399, "'-00:00:00.000001'": -1e-6, "'09:00:00'": "09:00:00", "'09:00:00.5'": "09:00:00.500000", "'99:00:00'": "99:00:00", "'100:00:00'": b"100:00:00"}),
        ("datetime(3)", {"'0001-01-01 00:00:00'": "0001-01-01 00:00:00", "'0001-01-01 00:00:00.010'": "0001-01-01 00:00:00.010000"}),
        ("date", {"'0999-12-31'": "0999-12-31", "'2020-01-01'": "2020-01-01"}),
        ("varchar(9)", {"''": "", "'007'": "007", "'1e3'": "1e3", "'9'": "9"}),
        ("varbinary(9)", {"''": b"", "0x00": b"\0", "'12'": b"12", "0xff": b"\xff"}),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)  # fmt: skip
def test_values_are_exact_and_sort_in_order(declared, stored, file, load):
    dump = one_column(declared, ["NULL", *stored])
    load(dump)
    assert repr(column(file, "SELECT v FROM t ORDER BY v")) == repr([None, *stored.values()])
    assert load(dump, progress=unread()).skipped == ["t"]


WIDE = ["-7.00000000000000000001", "0.12345678901234567891", "9.5", "10.25"]


def exact_decimals(file):
    digits = column(file, "SELECT coalesce(v__exact, v || '') FROM t ORDER BY v")
    return list(map(Decimal, digits))


def test_wide_decimals_compare_as_numbers_and_keep_their_digits(file, load, tmp_path):
    report = load(one_column("decimal(65,30)", WIDE))
    assert "their digits are kept in `v__exact`" in notes_of(report)
    assert column(file, "SELECT id FROM t WHERE v < 1") == [0, 1]
    assert column(file, "SELECT id FROM t WHERE v > 9.6") == [3]
    assert file.query("SELECT max(v), round(sum(v), 3) FROM t") == [(10.25, 12.873)]
    assert exact_decimals(file) == list(map(Decimal, WIDE))

    def compared():
        return sqlnorm.verify(tmp_path / "dump.sql", against=file.url).tables[0]

    assert compared().is_equal and not compared().extra_columns
    file.query("UPDATE t SET v = 0.5 WHERE id = 1")  # Its digits are now stale.
    assert compared().changed == 1
    load(one_column("decimal(65,30)", ["1"]), replace=True)
    assert file.query("SELECT * FROM t") == [(0, 1.0)]


def test_apply_adds_changes_and_removes_digits(file, load, apply):
    load(one_column("decimal(65,30)", ["1", "2"]))
    for values in (WIDE[:3], ["-8", "0.12345678901234567892"], ["3", "4"]):
        apply(one_column("decimal(65,30)", values))
        assert exact_decimals(file) == list(map(Decimal, values))


def test_the_digits_get_a_free_name(file, load, apply):
    table = "CREATE TABLE t (id int PRIMARY KEY, V decimal(30,20), v__EXACT int, w decimal(30,20));"
    load(f"{table} INSERT INTO t VALUES (1, {WIDE[0]}, 5, 0);")
    file.query("ALTER TABLE t ADD w__exact DEFAULT 'mine'")
    apply(f"{table} INSERT INTO t VALUES (1, {WIDE[1]}, 6, {WIDE[0]});")
    assert file.query("SELECT v__exact, v__exact_, w__exact, w__exact_ FROM t") == [
        (6, WIDE[1], "mine", WIDE[0])
    ]


@pytest.mark.parametrize(("declared", "holder"), [("NUMERIC", "v__exact"), ("VARCHAR(70)", "v")])
def test_appending_keeps_all_digits(declared, holder, file, load):
    file.query(f"CREATE TABLE t (id int, V {declared})")
    dump = one_column("decimal(21,20)", WIDE[:2])
    load(dump, data_only=True)
    assert load(dump, data_only=True).skipped == ["t"]
    assert column(file, f"SELECT {holder} FROM t") == WIDE[:2]


@pytest.mark.parametrize("first_rows", [1, 3], ids=["by apply", "by load"])
@pytest.mark.parametrize(
    "keys", ["PRIMARY KEY (v)", "PRIMARY KEY (id), UNIQUE KEY v (v), UNIQUE KEY w (w, v)"]
)
def test_unique_decimals_may_round_to_the_same_double(keys, first_rows, file, load, apply):
    def dump(rows):
        columns = f"id int, v decimal(21,20), w varchar(3) DEFAULT 'a', {keys}"
        return f"CREATE TABLE t ({columns}); INSERT INTO t (id, v) VALUES {', '.join(rows)};"

    rows = [f"({number}, 1.0000000000000000000{number})" for number in range(3)]
    report = load(dump(rows[:first_rows]))
    if first_rows < len(rows):
        report = apply(dump(rows))
    assert "includes `v__exact`" in notes_of(report) and not report.left_out
    apply(dump([rows[0], rows[2].replace("(2", "(7")]))
    assert column(file, "SELECT id FROM t WHERE v < 2 ORDER BY id") == [0, 7]
    with pytest.raises(sqlite3.IntegrityError):
        file.query("INSERT INTO t (id, v) VALUES (9, 1)")
    assert "kept from" not in notes_of(load(dump(rows[:1]), replace=True))


def test_negative_zero_keeps_its_sign(file, load):
    report = load(one_column("double", ["-1e0", "'-1e-400'", "2e0"]))
    assert repr(column(file, "SELECT v FROM t ORDER BY v")) == "[-1.0, -0.0, 2.0]"
    assert "`v` has no type" in notes_of(report)


def test_times_suit_sqlites_functions(file, load):
    load("SET time_zone = '+02:00';" + one_column("timestamp NULL", ["'2020-01-01 01:30:00'"]))
    assert file.query("SELECT v = datetime(v), date(v), v > '2019' FROM t") == [
        (1, "2019-12-31", 1)
    ]


def test_an_application_gets_its_counter_defaults_and_rules(file, load):
    report = load(
        "CREATE TABLE t (id bigint unsigned PRIMARY KEY AUTO_INCREMENT, name varchar(9) NOT NULL, "
        "flag tinyint(1) DEFAULT 1, word varchar(9) DEFAULT 'it''s', raw binary(1) DEFAULT 0xff, "
        "price decimal(5,2) DEFAULT 1.5, made datetime NOT NULL DEFAULT CURRENT_TIMESTAMP, "
        "born date NOT NULL DEFAULT '0000-00-00', UNIQUE KEY name (name), CHECK (price > 0)) "
        "AUTO_INCREMENT=70;",
        booleans=True,
    )
    file.query("INSERT INTO t (name) VALUES ('a')")
    assert file.query("SELECT id, flag, word, raw, price, made = datetime(made), born FROM t") == [
        (70, 1, "it's", b"\xff", 1.5, 1, None)
    ]
    for values in ("'a', 0", "'A ', 0", "NULL, 0", "'b', NULL", "'far too long', 0"):
        with pytest.raises(sqlite3.IntegrityError):
            file.query(f"INSERT INTO t (name, made) VALUES ({values})")
    with pytest.raises(sqlite3.IntegrityError, match="t_check"):
        file.query("UPDATE t SET price = 0")
    assert [(each.kind, each.name) for each in report.left_out] == [("NOT NULL", "born")]


def test_only_the_rules_that_rows_break_are_left_out(file, load):
    dump = (
        "CREATE TABLE t (id int PRIMARY KEY AUTO_INCREMENT, e enum('a'), w varchar(3), "
        "UNIQUE KEY w (w(1)), CONSTRAINT big CHECK (id > 1), CONSTRAINT small CHECK (id < 9)) "
        "AUTO_INCREMENT=8; INSERT INTO t VALUES (1, '', 'ab'), (2, 'a', 'ac');"
    )
    report = load(dump)
    assert [each.name for each in report.left_out] == ["e", "big", "w"]
    assert column(file, "PRAGMA integrity_check") == ["ok"]
    file.query("INSERT INTO t (e) VALUES ('x')")
    assert column(file, "SELECT id FROM t ORDER BY id") == [1, 2, 8]
    with pytest.raises(sqlite3.IntegrityError, match="small"):
        file.query("INSERT INTO t (e) VALUES ('x')")
    assert load(dump, replace=True).skipped == []


def test_apply_loosens_only_the_rules_that_new_rows_break(file, load, apply):
    def dump(labels, row):
        return (
            f"CREATE TABLE t (id int PRIMARY KEY AUTO_INCREMENT, e enum({labels}) NOT NULL, "
            "day date NOT NULL, CONSTRAINT small CHECK (id < 99)) AUTO_INCREMENT=50; "
            f"INSERT INTO t VALUES (1, 'a', '2020-01-01'){row};"
        )

    load(dump("'a'", ""))
    mine = {
        "mine": "CREATE INDEX mine ON t (day)",
        "seen": "CREATE VIEW seen AS SELECT * FROM t",
        "watch": "CREATE TRIGGER watch AFTER UPDATE ON t BEGIN SELECT 1; END",
    }
    for statement in mine.values():
        file.query(statement)
    notes = notes_of(apply(dump("'a', 'b'", ", (2, 'b', '0000-00-00')")))
    assert 't_e_labels" now has the new' in notes and "`day` now allows NULL" in notes
    assert mine.items() <= set(file.query("SELECT name, sql FROM sqlite_master"))
    with pytest.raises(sqlite3.IntegrityError, match="t_e_labels"):
        file.query("INSERT INTO t (e) VALUES ('c')")

    file.query("DROP TRIGGER watch")
    assert "dropped check" in notes_of(apply(dump("'a', 'b'", ", (2, '', '0000-00-00')")))
    file.query("INSERT INTO t (e) VALUES ('c')")
    assert column(file, "SELECT id FROM seen ORDER BY id") == [1, 2, 50]
    with pytest.raises(sqlite3.IntegrityError, match="small"):
        file.query("UPDATE t SET id = 99 WHERE id = 1")
    assert "kept from the old table: index `mine`" in notes_of(load(dump("'a'", ""), replace=True))


def test_appending_loosens_our_checks_but_not_the_users(file, load):
    load("CREATE TABLE t (id int PRIMARY KEY, v enum('a'));")
    file.query('ALTER TABLE t ADD mine CONSTRAINT "own" CHECK (id < 2)')
    with pytest.raises(sqlnorm.DatabaseError, match="own"):
        load(one_column("enum('a')", ["''"] * 3), data_only=True)
    assert file.query("SELECT * FROM t") == []
    assert "dropped check" in notes_of(load(one_column("enum('a')", ["''"]), data_only=True))
    assert column(file, "SELECT v FROM t") == [""]
    assert column(file, "PRAGMA integrity_check") == ["ok"]


@pytest.mark.parametrize(
    ("columns", "lookup"),
    [
        ("a int PRIMARY KEY, b int", "INTEGER PRIMARY KEY"),
        ("a bigint unsigned PRIMARY KEY, b int", "USING PRIMARY KEY"),
        ("a int, b int, PRIMARY KEY (a, b)", "USING PRIMARY KEY"),
        ("a varchar(9) PRIMARY KEY, b longtext", "USING INDEX sqlite_autoindex"),
        ("a int, b int, KEY k (a DESC)", "USING INDEX t__k"),
    ],
)
def test_rows_are_found_by_key(columns, lookup, file, load):
    load(f"CREATE TABLE t ({columns});")
    assert lookup in file.query("EXPLAIN QUERY PLAN SELECT * FROM t WHERE a = 1")[0][-1]


def test_a_counter_past_63_bits_is_left_out(file, load):
    table = "CREATE TABLE t (id bigint unsigned PRIMARY KEY AUTO_INCREMENT);"
    report = load(f"{table} INSERT INTO t VALUES (1), ({2**63});")
    assert list(map(int, column(file, "SELECT id FROM t"))) == [1, 2**63]
    assert [each.kind for each in report.left_out] == ["AUTO_INCREMENT"]


def test_foreign_keys_act_and_survive_a_new_parent(file, load):
    report = load(SHOP)
    assert "a foreign key to `buyers` is broken by 1 row" in notes_of(report)
    assert [each.name for each in report.left_out if each.kind == "foreign key"] == ["loose"]
    load(SHOP.replace("'a'", "'b'"), table="buyers", replace=True)
    with closing(sqlite3.connect(file.url)) as application:
        application.executescript(
            "PRAGMA foreign_keys = ON; DELETE FROM buyers WHERE id = 1; UPDATE buyers SET id = 5"
        )
    assert file.query("SELECT id, buyer FROM orders") == [(2, None), (3, 9)]


def test_apply_counts_the_orphans_that_it_makes_and_cascades_nothing(file, load, tmp_path):
    load(SHOP)
    later = write_sql(tmp_path, SHOP.replace("(1, 'a'), (2, 'a')", "(2, 'b')"), "later.sql")
    sqlnorm.diff(tmp_path / "dump.sql", later, table="buyers", output=tmp_path / "c.parquet")
    report = sqlnorm.apply(tmp_path / "c.parquet", into=file.url)
    assert "`orders`: a foreign key to `buyers` is broken by 2 rows" in notes_of(report)
    assert column(file, "SELECT buyer FROM orders") == [1, 2, 9]


def test_no_constraints_and_no_indexes(file, load):
    load(SHOP, constraints=False, indexes=False)
    assert file.query("PRAGMA foreign_key_list(orders)") == []
    assert file.query("PRAGMA index_list(buyers)") == []


@pytest.mark.parametrize("name", ["a\"'; DROP TABLE x; --", "?1 (,", "SQLite_x", "json_each"])
def test_any_name_can_be_loaded_skipped_and_replaced(name, file, load):
    def dump(value):
        return (
            f"CREATE TABLE `{name}` (rowid int PRIMARY KEY AUTO_INCREMENT, `{name}` int, "
            f"KEY `{name}` (`{name}`)); INSERT INTO `{name}` VALUES (1, {value});"
        )

    load(dump(1))
    assert load(dump(1)).skipped == [name]
    load(dump(2), replace=True)
    stored = "_SQLite_x" if name == "SQLite_x" else name.replace('"', '""')
    assert file.query(f'SELECT * FROM "{stored}"') == [(1, 2)]


@pytest.mark.parametrize("names", [("t", "T"), ("`sqlite_t`", "_sqlite_t")])
def test_two_names_that_sqlite_holds_equal_are_refused(names, file, load):
    with pytest.raises(sqlnorm.UsageError, match="would be one table"):
        load("".join(notes("a", name=name) for name in names), replace=True)
    assert not Path(file.url).exists()


def test_an_index_gets_a_free_name(file, load):
    load(notes("a", name="notes__body") + notes("b"))
    assert column(file, "SELECT name FROM pragma_index_list('notes')") == ["notes__body_"]


def test_replace_keeps_the_users_indexes_and_views(file, load):
    load(notes("a"))
    file.query("CREATE UNIQUE INDEX mine ON notes (upper(body)) WHERE id > 0")
    file.query("CREATE VIEW loud AS SELECT id, upper(body) AS body FROM notes")
    for rows in ("bc", "de"):
        assert "kept from the old table: index `mine`" in notes_of(load(notes(*rows), replace=True))
    with pytest.raises(sqlnorm.DatabaseError, match="could not rebuild index `mine`"):
        load(notes("x", "X"), replace=True)
    assert bodies(file, "loud") == ["D", "E"]


@pytest.mark.parametrize(
    ("addition", "refusal"),
    [
        ("ALTER TABLE notes ADD mine int", "would lose column `mine`"),
        ("CREATE TRIGGER t AFTER INSERT ON NOTES BEGIN SELECT 1; END", "would lose the trigger `t`"),
        ("CREATE INDEX mine ON notes (body)", "would lose index `mine`"),
        ("CREATE VIEW mine AS SELECT body FROM notes", "would break the view `mine`"),
        ("ALTER TABLE notes RENAME TO old; CREATE TABLE notes (id INTEGER CHECK (id > 0), body TEXT); INSERT INTO notes SELECT * FROM old", "definition was changed"),
        ("ALTER TABLE notes RENAME TO old; CREATE VIEW notes AS SELECT * FROM old", "the view of that name"),
    ],
)  # fmt: skip
def test_replace_refuses_to_lose_anything(addition, refusal, file, load):
    load(notes("a"))
    with closing(sqlite3.connect(file.url)) as user:
        user.executescript(addition)
    with pytest.raises(sqlnorm.DatabaseError, match=refusal):
        load(notes("b", columns="id int PRIMARY KEY, other text"), replace=True)
    assert bodies(file) == ["a"]


def test_appending_is_done_once_and_drops_no_row(file, load):
    file.query("CREATE TABLE NOTES (mine DEFAULT 5, BODY TEXT UNIQUE ON CONFLICT REPLACE, id INT)")
    load(notes("a", "b"), data_only=True)
    assert load(notes("a", "b"), data_only=True).skipped == ["notes"]
    with pytest.raises(sqlnorm.DatabaseError, match="UNIQUE constraint failed"):
        load(notes("c", "a"), data_only=True)
    assert file.query("SELECT * FROM notes") == [(5, "a", 1), (5, "b", 2)]


@pytest.mark.parametrize("value", ["1.5", "'x'", "x'78'", 2**40, "CAST(x'ff' AS TEXT)"])
def test_a_value_of_another_type_is_noticed(value, file, load):
    dump = one_column("int", [1])
    load(dump, constraints=False)
    file.query(f"UPDATE t SET v = {value}")
    assert load(dump, constraints=False, replace=True).skipped == []


@pytest.mark.parametrize("content", [b"x", b"id,name\n" * 200, b"SQLite format 3\0" + bytes(999)])
def test_a_file_that_is_no_database_is_left_alone(content, file, load):
    Path(file.url).write_bytes(content)
    with pytest.raises(sqlnorm.DatabaseError, match="is not a SQLite or DuckDB database"):
        load(notes("a"))
    assert Path(file.url).read_bytes() == content


def test_a_file_is_known_by_its_content(file, load, tmp_path):
    duck = DuckdbFile(str(tmp_path / "duck?#%41.db"))
    duck.query("CREATE TABLE mine (id int)")
    sqlnorm.load(write_sql(tmp_path, notes("a")), into=duck.url)
    assert bodies(duck) == ["a"]
    load(notes("b"))
    misnamed = Path(file.url).rename(tmp_path / "lite.duckdb")
    sqlnorm.load(write_sql(tmp_path, notes("c")), into=misnamed, replace=True)
    misnamed.rename(file.url)
    assert bodies(file) == ["c"]


def test_a_new_file_and_its_journal_are_as_private_as_the_source(file, tmp_path):
    dump, modes = write_sql(tmp_path, notes("a")), []
    dump.chmod(0o600)

    def look():
        modes.extend(stat.S_IMODE(each.stat().st_mode) for each in tmp_path.glob("target.*"))

    sqlnorm.load(dump, into=file.url, progress=AtStage("indexing", look))
    assert modes == [0o600, 0o600]


def test_a_killed_load_leaves_the_old_table(file, load, tmp_path):
    load(notes("a"))
    size, dump = Path(file.url).stat().st_size, write_sql(tmp_path, LARGE)
    killed_at("indexing", "load", dump, into=file.url, replace=True, memory="16M")
    assert Path(file.url).stat().st_size > size
    assert load(notes("a")).skipped == ["notes"]
    assert column(file, "PRAGMA integrity_check") == ["ok"]


def test_a_full_disk_is_named_and_leaves_the_old_table(file, load, tmp_path):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))

    load(notes("a"))
    dump = write_sql(tmp_path, LARGE)
    done = cli("load", dump, "--into", file.url, "--replace", preexec_fn=limit_files)
    assert done.returncode == 1 and "Make room on its disk" in done.stderr
    assert bodies(file) == ["a"]


def test_a_locked_file_is_named(file, load, monkeypatch):
    monkeypatch.setattr(connection, "LOCK_PATIENCE_SECONDS", 0)
    load(notes("a"))
    with closing(sqlite3.connect(file.url)) as reader:
        reader.executescript("BEGIN; SELECT * FROM notes")
        with pytest.raises(sqlnorm.DatabaseError, match="another connection keeps it locked"):
            load(notes("b"), replace=True)
    assert bodies(file) == ["a"]


def test_ctrl_c_stops_a_statement(file, monkeypatch):
    counted, started = [], threading.Event()

    def count(number):
        counted[:] = [number]
        started.set()
        return number + 1

    def press_ctrl_c(_future):
        started.wait()
        raise KeyboardInterrupt

    long = "WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT next(i) FROM n WHERE i < 1e7) SELECT sum(i) FROM n"
    with opened(file) as target, monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        target.connection.driver.create_function("next", 1, count)
        patch.setattr(Future, "result", press_ctrl_c)
        target.execute(long)
    assert counted[0] < 9e6


@pytest.mark.skipif(not os.path.isdir("/proc/self/fd"), reason="needs /proc")  # noqa: PTH112
def test_sqlite_spills_into_the_temp_dir(file, tmp_path):
    (spill := tmp_path / "spill").mkdir()
    with connected_to(file.url, temp_dir=spill) as target:
        target.execute("CREATE TEMP TABLE t AS SELECT zeroblob(9000000)")
        assert spill in [each.resolve().parent for each in Path("/proc/self/fd").iterdir()]
    assert file.query("PRAGMA temp_store_directory") == []


def test_a_trigger_cannot_break_the_check_of_another_table(file, load):
    load("CREATE TABLE t (id int PRIMARY KEY, v enum('a'));")
    file.query("CREATE TABLE log (id CONSTRAINT own CHECK (id < 2))")
    file.query("CREATE TRIGGER logged AFTER INSERT ON t BEGIN INSERT INTO log VALUES (new.id); END")
    with pytest.raises(sqlnorm.DatabaseError, match="own"):
        load(one_column("enum('a')", ["''"] * 3), data_only=True)
    load(one_column("enum('a')", ["''"] * 2), data_only=True)
    assert column(file, "SELECT id FROM log") == [0, 1]


def test_a_new_condition_need_not_fit_the_rows_that_apply_removes(file, load, apply):
    load(one_column("enum('a')", ["'a'"]))
    assert "now has the new" in notes_of(apply(one_column("enum('b')", ["'b'"])))
    assert column(file, "PRAGMA integrity_check") == ["ok"]
