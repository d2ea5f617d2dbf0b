"""MySQL outputs keep a table's rules, as the server's own restore of the dump does."""

import gzip
import re

import pymysql
import pytest

import sqlnorm
from harness.mediawiki import MediaWiki
from harness.programs import ProgramFailedError
from sqlnorm.dialects.expressions.mysql import for_mysql
from sqlnorm.dialects.expressions.parsing import UnsupportedExpression
from sqlnorm.sources.sql.ddl import create_table
from sqlnorm.sources.sql.tokens import tokenize
from tests.support.running import converted, write_sql

SHOP = r"""
CREATE TABLE item (
    id int PRIMARY KEY AUTO_INCREMENT COMMENT 'it''s 100% \\ */ é',
    title varchar(40) NOT NULL,
    body text,
    price decimal(6,2) NOT NULL CHECK (price >= 0),
    gross decimal(8,2) AS (price * 1.2) STORED,
    initial varchar(1) AS (upper(left(title, 1))) VIRTUAL COMMENT 'computed',
    code varchar(50) DEFAULT (concat('c-', lower(title))),
    secret int DEFAULT 7 INVISIBLE,
    place point NOT NULL,
    KEY by_initial (initial),
    SPATIAL KEY near (place),
    FULLTEXT KEY titles (title),
    FULLTEXT KEY words (title, body),
    CONSTRAINT sane CHECK (title NOT LIKE '%\_\n;' AND price < 1000),
    CHECK (title <> body)
) COMMENT 'things' CHARSET utf8mb4;
INSERT INTO item (title, body, price, place)
VALUES ('anvil', 'heavy iron', 10, point(1, 2)), ('bell', 'loud brass', 5.5, point(3, 4));
"""
EXPRESSIONS = r"""
-a - -1
a--1
!a + 1
a DIV 2 MOD 3
~a & 6 | 1 << 2 ^ 3
a BETWEEN 1 AND 9 XOR NOT a IN (1, 2)
a <=> NULL
.5e1 + 1.50
CASE WHEN a > 1 THEN 'it''s' ELSE "\"\\\0\r\n\Z" END
s LIKE 'x\%' ESCAPE '|'
s REGEXP '^\\w+$'
_latin1'a' COLLATE latin1_bin
hex(_binary 0x41) + b'11' + x'0a'
cast(a AS char(3) CHARACTER SET ascii)
convert(s USING latin1)
cast(s AS binary)
trim(LEADING 'x' FROM s)
substring(s FROM 2 FOR 1)
replace(s, 'x', '/* -- #')
d + INTERVAL a DAY
extract(YEAR_MONTH FROM d)
timestampdiff(MONTH, d, DATE '2030-01-01')
json_unquote(json_extract('{"k": "v"}', '$.k'))
year + `odd ``name`
""".strip().splitlines()
COLUMNS = "a int, s varchar(9), d date, year int, `odd ``name` int"


def definitions(database):
    """Each table's lines, in any order since the indexes may be built in another."""
    tables = [name for name, kind in database.query("SHOW FULL TABLES") if kind == "BASE TABLE"]
    return {
        name: sorted(
            line.rstrip(",")
            for line in database.query(f"SHOW CREATE TABLE `{name}`")[0][1].splitlines()
        )
        for name in tables
        if name != "sqlnorm_tables"
    }


def named(report):
    return {(item.kind, item.name) for item in report.left_out}


@pytest.mark.parametrize("route", ["load", "script", "parquet", "ansi"])
def test_every_rule_arrives(route, mariadb, second_mariadb, tmp_path):
    mariadb.restore(SHOP.encode())
    source = write_sql(tmp_path, mariadb.dump("--hex-blob"))
    if route == "ansi":
        quoted = mariadb.dump("--hex-blob").replace(b"`", b'"')
        source = write_sql(tmp_path, quoted.replace(b"='NO_AUTO_VALUE_ON_ZERO", b"='ANSI_QUOTES"))
    if route == "parquet":
        sqlnorm.convert(source, output=(source := tmp_path / "item.parquet"))
    if route == "script":
        second_mariadb.restore(converted(source, "mysql"))
    else:
        assert not sqlnorm.load(source, into=second_mariadb.url).left_out
        assert sqlnorm.load(source, into=second_mariadb.url).skipped == ["item"]
    assert definitions(second_mariadb) == definitions(mariadb)
    query = "SELECT *, secret FROM item WHERE MATCH (title, body) AGAINST ('brass')"
    assert second_mariadb.query(query) == mariadb.query(query) != []


def test_the_server_reads_each_expression_as_it_read_the_original(mariadb):
    table = create_table("t", tokenize(f"({COLUMNS})"))
    mariadb.query(f"CREATE TABLE t ({COLUMNS})")
    mariadb.query("INSERT INTO t VALUES (5, 'xyz', '2020-02-29', 3, 4), (0, 'x%', NULL, 1, 1)")
    ours = [for_mysql(tokenize(text).rest_as_sql(), table).sql for text in EXPRESSIONS]
    views = []
    for texts in (EXPRESSIONS, ours):
        columns = ", ".join(f"{text} AS c{number}" for number, text in enumerate(texts))
        mariadb.query(f"CREATE OR REPLACE VIEW v AS SELECT {columns} FROM t")
        views.append((mariadb.query("SHOW CREATE VIEW v"), mariadb.query("SELECT * FROM v")))
    assert views[0] == views[1]


@pytest.mark.parametrize(
    "text",
    [
        "load_file('notes.txt')",
        "sleep(1)",
        "benchmark(9, a)",
        "(SELECT 1)",
        "a IN (TABLE u)",
        "@a",
        "@@version",
        "current_user",
        "mine(a)",
        "`abs`(a)",
        "db.abs(a)",
        "nextval(s)",
        "missing + 1",
        "a), b int AS (1",
        "a /*! + 1 */",
        "a # b",
        "a; DO 1",
        "s || s",
        "s COLLATE `x) y`",
        "'open",
    ],
)
def test_anything_else_is_not_carried(text):
    with pytest.raises(UnsupportedExpression):
        for_mysql(text, create_table("t", tokenize(f"({COLUMNS})")))


def test_what_cannot_be_carried_is_named_and_its_values_stay(mariadb, tmp_path):
    sql = f"""
        CREATE TABLE t (id int PRIMARY KEY COMMENT '{"long" * 300}', a int DEFAULT (sleep(1)),
            wrong int AS (id + 1), right_ int AS (id + 2), age int AS (year(now())), KEY (a) COMMENT 'x',
            CONSTRAINT kept CHECK (id > 0)) ROW_FORMAT=COMPACT;
        INSERT INTO t VALUES (1, 0, 99, 3, 2001);
    """
    report = sqlnorm.load(write_sql(tmp_path, sql), into=mariadb.url)
    assert named(report) == {
        ("comment", "id"),
        ("default expression", "a"),
        ("generation expression", "wrong"),
        ("generation expression", "age"),
        ("option", "ROW_FORMAT"),
        ("option", "COMMENT of index"),
    }
    mariadb.query("UPDATE t SET id = 5")
    assert mariadb.query("SELECT * FROM t") == [(5, 0, 99, 7, 2001)]
    with pytest.raises(pymysql.Error, match="kept"):
        mariadb.query("UPDATE t SET id = 0")


BROKEN = """
    CREATE TABLE t (a int CHECK (a > 0), b int, CONSTRAINT small CHECK (b < 9));
    INSERT INTO t VALUES (0, 1), (-1, NULL), (1, 1);
"""


def test_rows_that_break_a_check_arrive_without_that_check(mariadb, tmp_path):
    report = sqlnorm.load(write_sql(tmp_path, BROKEN), into=mariadb.url)
    assert [(each.name, each.reason) for each in report.left_out] == [
        ("a", "it fails for 2 rows of the source")
    ]
    assert mariadb.query("SELECT count(*) FROM t") == [(3,)]
    with pytest.raises(pymysql.Error, match="small"):
        mariadb.query("INSERT INTO t VALUES (1, 9)")


@pytest.mark.mariadb_only("MySQL cannot switch its checks off")
def test_a_script_gives_mariadb_the_rows_that_break_a_check(mariadb, tmp_path):
    script = tmp_path / "t.mysql.sql"
    sqlnorm.convert(write_sql(tmp_path, BROKEN), output=script)
    with pytest.raises(ProgramFailedError, match="small"):
        mariadb.restore(script.read_bytes() + b"INSERT INTO t VALUES (1, 9);")
    assert mariadb.query("SELECT count(*) FROM t") == [(3,)]
    assert sqlnorm.check(script).tables[0].rows == 3


@pytest.mark.parametrize("route", ["load", "script"])
def test_the_forms_of_mysql_run_on_either_server(route, mariadb, tmp_path):
    sql = """
        CREATE TABLE t (id int PRIMARY KEY, s varchar(9), p point NOT NULL /*!80003 SRID 0 */,
            twice int GENERATED ALWAYS AS ((`id` * 2)) STORED NOT NULL,
            u binary(16) DEFAULT (uuid_to_bin(uuid())), KEY (twice), KEY folded ((lower(`s`))),
            FULLTEXT KEY f (s) /*!50100 WITH PARSER `ngram` */,
            CONSTRAINT `t_chk_1` CHECK (regexp_like(`s`,_utf8mb4'^a')),
            CONSTRAINT `off` CHECK ((`id` < 0)) /*!80016 NOT ENFORCED */) CHARSET utf8mb4;
        INSERT INTO t (id, s, p, u) VALUES (4, 'abc', ST_GeomFromText('POINT(1 2)'), NULL);
    """
    dump = write_sql(tmp_path, sql)
    if route == "load":
        report = sqlnorm.load(dump, into=mariadb.url)
    else:
        report = sqlnorm.convert(dump, output=tmp_path / "t.mysql.sql")
        mariadb.restore(tmp_path / "t.mysql.sql")
        assert sqlnorm.check(tmp_path / "t.mysql.sql").tables[0].rows == 1
    assert mariadb.query("SELECT twice FROM t FORCE INDEX (twice)") == [(8,)]
    is_mariadb = "MariaDB" in mariadb.query("SELECT version()")[0][0]
    if is_mariadb or route == "script":
        assert named(report) == {
            ("NOT NULL", "twice"),
            ("default expression", "u"),
            ("expression index", "folded"),
            ("FULLTEXT parser", "f"),
            ("check", "t_chk_1"),
            ("check", "off"),
        }
    if not is_mariadb:
        shown = mariadb.query("SHOW CREATE TABLE t")[0][1]
        for text in ("STORED NOT NULL", "SRID 0", "uuid_to_bin", "folded", "ngram", "`t_chk_1`"):
            assert text in shown


def test_replace_drops_our_rules_and_keeps_the_users(mariadb, tmp_path):
    table = """CREATE TABLE t (id int PRIMARY KEY, s varchar(9) CHECK (s <> ''), n int AS (id + 1),
        CONSTRAINT stays CHECK (id > 0) {}); INSERT INTO t VALUES (1, 'a', 2);"""
    first = table.format(", CONSTRAINT goes CHECK (id < 9), FULLTEXT KEY words (s)")
    sqlnorm.load(write_sql(tmp_path, first), into=mariadb.url)
    mariadb.query("ALTER TABLE t MODIFY n int AS (id + 1) COMMENT 'mine', ADD KEY own (n)")
    for _ in range(2):
        table += "INSERT INTO t VALUES (2, 'b', 3);" if "'b'" not in table else "\n"
        report = sqlnorm.load(write_sql(tmp_path, table.format("")), into=mariadb.url, replace=True)
        shown = mariadb.query("SHOW CREATE TABLE t")[0][1]
        found = re.findall("stays|goes|words|mine|own|GENERATED|<> ", shown)
        assert sorted(found) == ["<> ", "GENERATED", "mine", "own", "stays"]
        assert "kept from the old table: the comment on `n`, index `own`" in report.tables[0].notes


COUNTED = "CREATE TABLE t (id int PRIMARY KEY, a int CHECK (a > 0), b int AS (a * 2) STORED);"


@pytest.mark.parametrize("constraints", [True, False])
@pytest.mark.parametrize("ending", ["parquet", "mysql.sql"])
def test_changes_apply_whether_or_not_a_column_is_generated(ending, constraints, mariadb, tmp_path):
    old = write_sql(tmp_path, f"{COUNTED} INSERT INTO t VALUES (1,1,2), (2,2,4);", "old.sql")
    new = write_sql(tmp_path, f"{COUNTED} INSERT INTO t VALUES (2,5,10), (3,3,6);", "new.sql")
    sqlnorm.load(old, into=mariadb.url, constraints=constraints)
    mariadb.query("ALTER TABLE t ADD own int")
    mariadb.query("UPDATE t SET own = id")
    changes = tmp_path / f"changes.{ending}"
    sqlnorm.diff(old, new, output=changes)
    if ending == "parquet":
        sqlnorm.apply(changes, into=mariadb.url)
    else:
        mariadb.restore(changes)
    assert mariadb.query("SELECT * FROM t ORDER BY id") == [(2, 5, 10, 2), (3, 3, 6, None)]


def test_appending_loses_no_generated_value(mariadb, tmp_path):
    dump = write_sql(tmp_path, f"{COUNTED} INSERT INTO t VALUES (1,1,2);")
    script = converted(dump, "mysql", data_only=True)
    mariadb.query("CREATE TABLE t (id int, a int, b int)")
    with pytest.raises(ProgramFailedError, match="not generated"):
        mariadb.restore(script)
    sqlnorm.load(dump, into=mariadb.url, data_only=True)
    assert mariadb.query("SELECT * FROM t") == [(1, 1, 2)]
    mariadb.restore(f"DROP TABLE t; {COUNTED}".encode() + script)
    other = write_sql(tmp_path, f"{COUNTED} INSERT INTO t VALUES (2,2,4);")
    sqlnorm.load(other, into=mariadb.url, data_only=True)
    assert mariadb.query("SELECT * FROM t") == [(1, 1, 2), (2, 2, 4)]


@pytest.mark.parametrize(
    "name",
    [
        "reported/application.sql",
        "corpus/other/Chinook_MySql.sql.gz",
        "corpus/other/world.sql.gz",
        "corpus/other/world-phpmyadmin.sql",
    ],
)
@pytest.mark.mariadb_only("the server must restore types that only MariaDB has")
def test_real_applications(name, shared, mariadb, second_mariadb, tmp_path):
    sql = (shared / name).read_bytes()
    sql = gzip.decompress(sql) if name.endswith(".gz") else sql
    sql = re.sub(rb"(?im)^(USE|(DROP|CREATE) (DATABASE|SCHEMA)) [^;]*;", b"", sql)
    mariadb.restore(sql)
    sqlnorm.load(write_sql(tmp_path, mariadb.dump()), into=second_mariadb.url)
    assert definitions(second_mariadb) == definitions(mariadb)


def test_mediawiki_runs_on_our_load_of_its_backup(mariadb, second_mariadb, tmp_path):
    moved = f"if (file_exists(__DIR__ . '/moved')) $wgDBname = '{second_mariadb.name}';"
    with MediaWiki(mariadb, settings=moved) as wiki:
        wiki.run("edit.php", "Template:Fruit", stdin=b"a ripe quince")
        wiki.run("edit.php", "Orchard", stdin=b"Here grows {{Fruit}} and a medlar.")
        sqlnorm.load(write_sql(tmp_path, mariadb.dump()), into=second_mariadb.url)
        (wiki.folder / "moved").touch()
        assert b"a ripe quince" in wiki.run("parse.php", stdin=b"{{:Orchard}}")
        wiki.run("edit.php", "Garden", stdin=b"Another medlar.")
        search = (
            b"foreach (MediaWiki\\MediaWikiServices::getInstance()->newSearchEngine()"
            b"->searchText('medlar') as $hit) echo $hit->getTitle(), ' ';"
        )
        assert sorted(wiki.run("eval.php", stdin=search).split()) == [b"Garden", b"Orchard"]
    assert not mariadb.query("SELECT 1 FROM page WHERE page_title = 'Garden'")
