"""Under INSERT IGNORE and REPLACE, a dump is refused exactly if the server would drop a row."""

from collections import defaultdict

import pyarrow as pa
import pytest

from harness.programs import ProgramFailedError
from sqlnorm.model.collations import collation_of
from sqlnorm.model.column_types import ColumnType
from tests.support.reading import assert_holds_the_tables_of, refusal
from tests.support.running import cli, converted, rows_in

CASES = """
varchar(9) UNIQUE | 'k' | 'k' | drops
varchar(9) UNIQUE | NULL | NULL | keeps
varchar(9) UNIQUE | 'k' | 'K ' | drops
varchar(9) PRIMARY KEY | 'é' | 'E' | drops
varchar(9) UNIQUE | 'ß' | 'ss' | keeps
varchar(9) UNIQUE | '🍎' | '🍐' | drops
varchar(2) UNIQUE | 'abc' | 'abd' | drops
varchar(9) COLLATE utf8mb4_unicode_ci UNIQUE | 'ß' | 'ss' | drops
varchar(9) COLLATE utf8mb4_unicode_ci UNIQUE | '🍎' | '🍐' | drops
varchar(9) COLLATE utf8mb4_unicode_ci UNIQUE | '🍎' | '\ufffd' | keeps
varchar(9) UNIQUE | '🍎' | '\ufffd' | drops
varchar(9) COLLATE utf8mb4_unicode_520_ci UNIQUE | '🍎' | '🍐' | keeps
varchar(9) COLLATE utf8mb4_danish_ci UNIQUE | 'ø' | 'Ø' | drops
varchar(9) COLLATE utf8mb4_bin UNIQUE | 'k' | 'K' | keeps
varchar(9) COLLATE utf8mb4_bin UNIQUE | 'k' | 'k ' | drops
varchar(9) COLLATE utf8mb4_general_nopad_ci UNIQUE | 'k' | 'K ' | keeps
varchar(9) CHARSET latin1 UNIQUE | 'a' | 'å' | keeps
varchar(9) CHARSET latin1 UNIQUE | 'y' | 'ü' | drops
varbinary(9) UNIQUE | 'k' | 'k ' | keeps
binary(2) UNIQUE | 'k' | 'k\\0' | drops
text, UNIQUE (v(2)) | 'жжa' | 'жжb' | drops
text, UNIQUE (v(2)) | 'жa' | 'жb' | keeps
blob, PRIMARY KEY (v(2)) | 'жa' | 'жb' | drops
int, UNIQUE (v, same) | 1 | 1 | drops
int, UNIQUE (v, n) | 1 | 1 | keeps
decimal(4,2) UNIQUE | 1.5 | 1.50 | drops
double UNIQUE | 1e0 | 1 | drops
date UNIQUE | '0000-00-00' | '0000-00-00' | drops
datetime UNIQUE | '2020-01-02' | '2020-01-02 00:00:00' | drops
enum('a','b') UNIQUE | 'a' | 'A' | drops
"""
TABLE = "CREATE TABLE t (id int PRIMARY KEY, code int, UNIQUE KEY by_code (code));"
MANY = ",".join(f"({n},{n * 37 % 1009})" for n in range(1, 1000))


@pytest.mark.parametrize("case", CASES.strip().splitlines())
def test_the_server_is_the_judge(case, mariadb):
    column, first, second, outcome = case.split(" | ")
    sql = f"""SET NAMES utf8mb4; CREATE TABLE t (n int, same int, v {column}) CHARSET=utf8mb4;
        INSERT IGNORE INTO t VALUES (1,0,{first}),(2,0,{second});"""
    mariadb.restore(sql.encode())
    if outcome == "drops":
        assert mariadb.query("SELECT count(*) FROM t") == [(1,)]
        assert "rows 1 and 2 of `t`" in refusal(sql)
    else:
        assert len(assert_holds_the_tables_of(mariadb, sql)["t"].rows) == 2


@pytest.mark.parametrize("memory", ["4k", None])
@pytest.mark.parametrize("options", [{}, {"columns": "id"}, {"where": "id > 1"}], ids=str)
@pytest.mark.parametrize("first", ["INSERT", "INSERT IGNORE"])
def test_all_rows_count(first, options, memory):
    sql = f"{TABLE} {first} INTO t VALUES {MANY}; REPLACE INTO t VALUES (1000,"
    message = refusal(f"{sql}37);", memory=memory, **options)
    assert (
        "rows 1 and 1,000 of `t` have the same key in the unique index `by_code`: code=37"
        in message
    )
    assert rows_in(f"{sql}0);", memory=memory, **options)[-1][0] == 1000


def test_an_index_counts_from_when_it_is_declared():
    sql = """CREATE TABLE t (a int); INSERT IGNORE INTO t VALUES (1); CREATE UNIQUE INDEX u ON t (a);
        INSERT IGNORE INTO t VALUES (1);"""
    assert "unique index `u`" in refusal(sql)


def test_a_late_unique_index_that_the_rows_break_loses_no_row(mariadb):
    sql = """CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1,5),(2,5);
        ALTER TABLE t ADD UNIQUE KEY u (n);"""
    assert rows_in(sql) == [[1, 5], [2, 5]]
    with pytest.raises(ProgramFailedError, match="Duplicate entry"):
        mariadb.restore(converted(sql, "mysql"))
    assert "ALTER IGNORE" in refusal(sql.replace("ALTER", "ALTER IGNORE"))


def test_a_repeated_key_is_found_though_where_hides_one_row():
    assert "`PRIMARY`" in refusal(f"{TABLE} INSERT IGNORE t VALUES (1,1),(1,2);", where="code = 2")


def test_no_sort_keeps_both_rows():
    assert rows_in(f"{TABLE} REPLACE t VALUES (1,5),(2,5);", sort=False) == [[1, 5], [2, 5]]


def test_a_pipe_is_checked_or_refused():
    def check(first):
        return cli(
            "check", "-", stdin=f"{TABLE} {first} t VALUES (1,5); REPLACE t VALUES (2,5);".encode()
        )

    assert "`by_code`" in check("REPLACE").stderr
    assert "Save the dump to a file" in check("INSERT").stderr


@pytest.mark.parametrize("option", ["--insert-ignore", "--replace --compact"])
def test_a_servers_own_dump_converts(option, mariadb):
    collations = ["general_ci", "unicode_ci", "bin", "nopad_bin", "turkish_ci", "danish_ci"]
    words = [*"aAåäÅiIıİßйи🍎🍐", "ss", "a ", "aa", "", " "]
    for name in collations:
        mariadb.query(f"CREATE TABLE t_{name} (v varchar(9) COLLATE utf8mb4_{name} PRIMARY KEY)")
        mariadb.query(f"INSERT IGNORE t_{name} VALUES {','.join(['(%s)'] * len(words))}", words)
    assert_holds_the_tables_of(mariadb, mariadb.dump(*option.split()))


@pytest.mark.parametrize(
    "name",
    [
        "utf8mb4_general_ci",
        "utf8mb4_unicode_ci",
        "utf8mb4_unicode_520_ci",
        "utf8mb4_uca1400_ai_ci",
        "latin1_swedish_ci",
    ],
)
def test_each_character_folds_as_the_server_has_it(name, mariadb):
    """No two that the server tells apart are folded, and all of Latin-1 that it folds is."""
    charset = name.partition("_")[0]
    codes = [*range(0x100)] if charset == "latin1" else [*range(0x3100), *range(0xFB00, 0xFF60)]
    weights = mariadb.query(
        f"""SELECT CONVERT(c USING utf8mb4), WEIGHT_STRING(CONCAT(c, 'x') COLLATE {name}) FROM
        (SELECT CONVERT(CHAR(seq USING {"latin1" if charset == "latin1" else "utf32"})
        USING {charset}) AS c FROM seq_0_to_65535 WHERE seq IN %s) AS characters""",
        [codes],
    )
    collation = collation_of(
        ColumnType("text", charset=charset, collation=name), None, may_guess=False
    )
    folded = collation.folded(pa.array([f"{character}x" for character, _ in weights])).to_pylist()
    ours, theirs = defaultdict(dict), defaultdict(dict)
    for (character, weight), fold in zip(weights, folded, strict=True):
        ours[fold][weight] = character
        if character < "\u0100" and character.isalpha():
            theirs[weight][fold] = character
    assert [list(alike.values()) for alike in ours.values() if len(alike) > 1] == []
    assert [list(alike.values()) for alike in theirs.values() if len(alike) > 1] == []
