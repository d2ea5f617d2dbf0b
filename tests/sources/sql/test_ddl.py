"""Each form of DDL, held to what MariaDB makes of it."""

import pytest

import sqlnorm
from tests.support import oracle
from tests.support.reading import read_chunks, refusal
from tests.support.running import converted, tables_in, write_sql

# What follows a column's name.
COLUMNS = r"""
tinyint
tinyint(1) unsigned NOT NULL DEFAULT '1'
SMALLINT(3) ZEROFILL DEFAULT 007
mediumint signed DEFAULT -8388608
integer DEFAULT +5
int DEFAULT 0x10
int DEFAULT b'11'
int(11) NOT NULL default '0' COMMENT 'a, b) ''c'''
bigint unsigned DEFAULT 18446744073709551615
int1
int2
int3
middleint
int4
int8
bool DEFAULT TRUE
boolean DEFAULT false
serial
int SERIAL DEFAULT VALUE
int NOT NULL AUTO_INCREMENT UNIQUE
bit
bit(9) DEFAULT b'100000001'
bit(8) DEFAULT 65
bit(8) DEFAULT 'A'
bit(64) DEFAULT 0xFFFFFFFFFFFFFFFF
year DEFAULT 2155
year(4) DEFAULT '0000'
year DEFAULT 0
decimal
decimal(5)
numeric(65,30) DEFAULT -.5
dec(4,4) unsigned DEFAULT '0.1234'
fixed(6,2) zerofill DEFAULT 1.5
decimal(6,2) DEFAULT 1e2
float DEFAULT 1.5e-3
float(24)
float(25)
float(7,2) unsigned DEFAULT 1.25
float4
float8
real unsigned
double precision DEFAULT -1E+20
double(16,4)
char
char(0)
character(5) DEFAULT 'a  '
char(3) binary
char(3) byte
char(3) ascii
char(3) unicode
char(3) CHARACTER SET binary DEFAULT 'a'
nchar(2)
national char(2)
national varchar(2)
nvarchar(2) DEFAULT N'é'
nchar varchar(2)
nchar varying(2)
character varying(5)
char varying(5)
varchar(40) DEFAULT 'it''s \'a\' \\ \n\r\t\0\Z\b\q\%\_'
varchar(40) DEFAULT "a ""b"" \"c\" 'd' ''"
varchar(40) DEFAULT 'a""b"\'"'
varchar(40) DEFAULT '; -- # /* */ {# x #} `'
varchar(5) DEFAULT _utf8mb4'é'
varchar(5) DEFAULT 1.50
varchar(5) DEFAULT 'NULL'
varchar(5) CHARSET latin1 DEFAULT 'é€'
varchar(5) CHARSET latin1 DEFAULT 0xE9
varchar(5) CHARSET latin1 DEFAULT x'E9'
varchar(5) DEFAULT _latin1 0xE9
varchar(5) CHARACTER SET utf16 DEFAULT 'é'
varchar(5) COLLATE latin1_german2_ci
varchar(5) COLLATE 'utf8mb4_bin'
varchar(5) COLLATE uca1400_ai_ci
varchar(5) COLLATE binary
varchar(5) NOT NULL DEFAULT '' COLLATE utf8mb3_bin
varchar(5) BINARY CHARACTER SET latin1
tinytext
text DEFAULT 'x'
text(100)
text DEFAULT ('x')
mediumtext CHARACTER SET binary
longtext
long
long varchar
long char varying
long varbinary
binary
binary(4) DEFAULT 'a\0'
varbinary(4) DEFAULT 0xFF00
varbinary(4) DEFAULT x''
varbinary(4) DEFAULT _binary'a'
tinyblob
blob(70000)
blob DEFAULT 0xFF
mediumblob
longblob
json
json DEFAULT '{}'
enum('a','b''c','d,e','\\','') DEFAULT 'b''c'
enum('a ','B') NOT NULL DEFAULT 'b'
enum('1','0') DEFAULT '0'
enum('é') CHARACTER SET latin1 DEFAULT 'é'
enum('page','file') CHARACTER SET binary NOT NULL DEFAULT 'page'
set('a','b','c') DEFAULT 'c,a'
set('a') DEFAULT ''
date DEFAULT '2015-06-01'
date DEFAULT DATE'2015-06-01'
date DEFAULT 20150601
date NOT NULL DEFAULT '0000-00-00'
datetime DEFAULT 0
datetime(6) DEFAULT '2015-06-01 12:00:00.5'
timestamp NULL DEFAULT NULL
timestamp NOT NULL DEFAULT '2015-06-01 12:00:00'
time(3) DEFAULT '-838:59:59'
time DEFAULT 0
uuid DEFAULT '123e4567-e89b-12d3-a456-426655440000'
inet4 DEFAULT '192.0.2.1'
inet6
geometry
point REF_SYSTEM_ID=4326
linestring
polygon
multipoint
multilinestring
multipolygon
geometrycollection
int CHECK (c > 0 AND c NOT IN (1, 2))
int /* c */ NOT /*!40101 NULL */ DEFAULT /*M!100100 3 */
""".strip().splitlines()

# These give a row no constant.
COMPUTED_DEFAULTS = """
timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP ON UPDATE CURRENT_TIMESTAMP
timestamp(3) NULL DEFAULT current_timestamp(3) ON UPDATE now(3)
datetime DEFAULT NOW()
datetime DEFAULT LOCALTIME
datetime(6) DEFAULT (localtimestamp(6))
""".strip().splitlines()

# A table's name and what follows, where `{}` stands for two plain columns.
TABLES = """
t (a int PRIMARY KEY, b int UNIQUE KEY)
t (a int KEY)
t ({}, PRIMARY KEY (b, A))
t (PRIMARY KEY USING BTREE (a), {})
t ({}, CONSTRAINT PRIMARY KEY (a) USING BTREE COMMENT 'x')
t ({}, CONSTRAINT `pk` PRIMARY KEY (a DESC, b ASC))
t ({}, PRIMARY KEY (a), CONSTRAINT u UNIQUE (b))
t ({}, PRIMARY KEY (a), CONSTRAINT u UNIQUE INDEX v (b))
t ({}, PRIMARY KEY (a), KEY (b), KEY (b, a), INDEX i USING BTREE (b(3)) KEY_BLOCK_SIZE=8)
t (a int PRIMARY KEY, b text, KEY `k``ey` (b(10), a))
t (a int, id int AUTO_INCREMENT, PRIMARY KEY (a), KEY (id)) AUTO_INCREMENT=77
t (a int, id int AUTO_INCREMENT, PRIMARY KEY (a, id), KEY (id)) AUTO_INCREMENT 5
t ({}) ENGINE InnoDB, DEFAULT CHARACTER SET = latin1, ROW_FORMAT=COMPACT
t ({}) COLLATE=latin1_bin
t ({}) DEFAULT CHARSET=binary
t (a char(1) CHARSET latin1, b char(1) BINARY) CHARSET=latin1 COLLATE=latin1_german1_ci
t (period int, vector int, 2fa int, é int, $a int, date date, text text, timestamp int, e1 int)
`t` (`a b` int, `key` int, `a\\` int, `)` int)
IF NOT EXISTS t ({})
t ({}); ALTER TABLE t ADD PRIMARY KEY (a), ADD UNIQUE KEY u (b), ADD INDEX (b, a)
t ({}); ALTER TABLE t ADD KEY (a); ALTER TABLE t MODIFY a int NOT NULL AUTO_INCREMENT
t ({}); ALTER TABLE t ADD CONSTRAINT p PRIMARY KEY (a), CHANGE a a int AUTO_INCREMENT
t ({}); CREATE UNIQUE INDEX u ON t (b); CREATE INDEX i USING BTREE ON t (a, b(2))
t ({}); CREATE OR REPLACE TABLE t (c date)
t ({}); DROP TABLE IF EXISTS u, t; CREATE TABLE t (c date)
t ({}); CREATE TABLE IF NOT EXISTS t (c date)
""".strip().splitlines()

LEFT_OUT = [
    ("(a int REFERENCES u (b) ON UPDATE CASCADE)", "foreign key"),
    ("(a int, CONSTRAINT `c` CHECK ((`a` > 0)) /*!80016 NOT ENFORCED */)", "check"),
    ("(a text, FULLTEXT KEY f (a) /*!50100 WITH PARSER `ngram` */ )", "FULLTEXT"),
    ("(a point NOT NULL /*!80003 SRID 4326 */, SPATIAL KEY s (a))", "SPATIAL"),
    ("(a vector(3) NOT NULL, VECTOR KEY `v` (`a`) `M`=8)", "VECTOR"),
    (
        "(a json, KEY k ((cast(json_extract(a,_utf8mb4'$.x') as unsigned array))))",
        "expression index",
    ),
    ("(a binary(16) DEFAULT (uuid_to_bin(uuid())))", "default expression"),
    ("(a int DEFAULT nextval(`db`.`s`))", "default expression"),
    ("(a date DEFAULT curdate())", "default expression"),
    ("(a int DEFAULT (1 + 2))", "default expression"),
    ("(a int GENERATED ALWAYS AS (1) VIRTUAL NOT NULL)", "generation"),
    ("(a int AS (1) PERSISTENT)", "generation"),
    ("(a int) COMMENT='select'", "comment"),
    ("(a int) /*!50100 PARTITION BY RANGE (a) (PARTITION p VALUES LESS THAN (1)) */", "partition"),
    ("(a int) WITH SYSTEM VERSIONING", "versioning"),
    ("(a int) ENGINE=FEDERATED CONNECTION='server'", "engine"),
    ("(a int) TYPE=MRG_MyISAM UNION=(u,v)", "engine"),
]

REFUSED = [
    ("LIKE u", "another table"),
    ("(LIKE u)", "another table"),
    ("AS SELECT 1", "a query"),
    ("(a int) SELECT 1 AS a", "a query"),
    ("(a int) ENGINE=InnoDB ((SELECT 1))", "a query"),
    ("(a int) TABLE u", "a query"),
    ("(a int) VALUES (1)", "a query"),
    ("()", "too early"),
    ("(a int,)", "too early"),
    ("(a int", "not closed"),
    ("(a int))", "no opening bracket"),
    ("(a int, A int)", "two columns"),
    ("(a money)", "not a MySQL column type"),
    ("(a int WIBBLE)", "WIBBLE"),
    ("(a decimal(66))", "larger than"),
    ("(a char(4294967296) byte)", "larger than"),
    ("(a decimal(2,3))", "more decimals"),
    ("(a timestamp(3), b datetime(7))", "larger than"),
    ("(a enum('0','1') DEFAULT 1)", "needs quotes"),
    ("(a text DEFAULT 007)", "needs quotes"),
    ("(a int, KEY (b))", "no column `b`"),
    ("(a int PRIMARY KEY, b int PRIMARY KEY)", "two indexes"),
    ("(a text CHARSET `x; y`)", "not a valid name for a character set"),
    ("(`` int)", "empty"),
]


def described(mariadb):
    """SHOW CREATE TABLE, less what no output carries, and with the indexes in one order."""
    columns = mariadb.query(
        "SELECT column_name, column_type, is_nullable, column_default, extra, collation_name "
        "FROM information_schema.columns WHERE table_schema = database() ORDER BY ordinal_position"
    )
    indexes = sorted((*part[1:6], part[7]) for part in mariadb.query("SHOW INDEX FROM t"))
    status = mariadb.query("SHOW TABLE STATUS")[0]
    return columns, indexes, status[10], status[14]


def assert_recreated(sql, mariadb, copy):
    mariadb.restore(sql.encode())
    copy.restore(converted(sql, "mysql"))
    assert described(copy) == described(mariadb)


def one_table(columns):
    lines = ",\n".join(f"{name} {form}" for name, form in columns.items())
    return f"SET time_zone='+00:00'; CREATE TABLE t (id int PRIMARY KEY,\n{lines});\n"


def in_groups(forms):
    """A table takes one counter, and as many other columns as fit in a row."""
    alone = [form for form in forms if "serial" in form.lower() or "AUTO_INC" in form]
    rest = [form for form in forms if form not in alone]
    return [[form] for form in alone] + [rest[start::4] for start in range(4)]


@pytest.mark.parametrize("forms", in_groups(COLUMNS + COMPUTED_DEFAULTS), ids=lambda f: f[0])
def test_our_mysql_output_recreates_each_column(forms, mariadb, second_mariadb):
    columns = {f"c{number}": form for number, form in enumerate(forms)}
    sql = one_table(columns).replace("(c > 0 AND c ", "(id > 0 AND id ")
    assert_recreated(sql, mariadb, second_mariadb)


def test_a_row_that_gives_no_values_gets_each_default(mariadb, postgres):
    forms = [form for form in COLUMNS if "default" in form.lower() and "SERIAL" not in form]
    sql = one_table({f"c{number}": form for number, form in enumerate(forms)})
    sql += "INSERT INTO t (id) VALUES (1);"
    mariadb.restore(sql.encode())
    names = ["id", *forms]
    expected = dict(zip(names, oracle.portable_rows(mariadb, "t")[0], strict=True))
    assert dict(zip(names, tables_in(sql)["t"].rows[0], strict=True)) == expected
    postgres.psql(converted(sql, "postgres"))
    postgres.query("DELETE FROM t; INSERT INTO t (id) VALUES (1)")
    assert dict(zip(names, oracle.postgres_rows(postgres, "t").rows[0], strict=True)) == expected


@pytest.mark.parametrize("form", TABLES)
def test_our_mysql_output_recreates_each_table(form, mariadb, second_mariadb):
    sql = f"CREATE TABLE {form.format('a int NOT NULL, b varchar(9)')};"
    assert_recreated(sql, mariadb, second_mariadb)


@pytest.mark.parametrize(("form", "note"), LEFT_OUT)
def test_what_is_left_out_is_named(form, note, tmp_path):
    dump = write_sql(tmp_path, f"CREATE TABLE t {form};")
    (table,) = sqlnorm.convert(dump, output=tmp_path, to="mysql", constraints=False).tables
    assert [column.name for column in table.columns] == ["a"]
    assert table.key == []
    assert note in " ".join(each.kind for each in table.left_out)


@pytest.mark.parametrize(("form", "cause"), REFUSED)
def test_refused(form, cause):
    assert cause in refusal(f"CREATE TABLE t {form};")


def test_a_table_inherits_the_character_set_of_its_database():
    sql = b"CREATE DATABASE d /*!40100 DEFAULT CHARACTER SET latin1 */; CREATE TABLE d.t (a text);"
    (table,), _ = read_chunks([sql])
    assert table["a"].type.charset == "latin1"


@pytest.mark.parametrize("name", ["", "d", "`d`"])
def test_alter_database_changes_what_later_tables_inherit(name):
    sql = f"""CREATE DATABASE d CHARSET latin1; USE d; CREATE TABLE t (a text);
        ALTER DATABASE {name} COLLATE cp1251_bin; ALTER DATABASE d COMMENT 'x';
        CREATE TABLE u (a text);"""
    tables, _ = read_chunks([sql.encode()])
    found = [(table["a"].type.charset, table["a"].type.collation) for table in tables]
    assert found == [("latin1", None), ("cp1251", "cp1251_bin")]


@pytest.mark.parametrize(
    ("before", "options", "expected"),
    [
        ("ALTER DATABASE COLLATE DEFAULT", "", ("latin1", None)),
        ("ALTER DATABASE d CHARACTER SET DEFAULT", "", (None, None)),
        ("ALTER DATABASE COMMENT = 'x' CHARSET cp1251", "", ("cp1251", None)),
        (
            "ALTER SCHEMA CHARSET utf8; ALTER SCHEMA COLLATE uca1400_ai_ci",
            "",
            ("utf8", "uca1400_ai_ci"),
        ),
        ("ALTER DATABASE CHARSET utf8", "COLLATE uca1400_ai_ci", ("utf8", "uca1400_ai_ci")),
        ("CREATE DATABASE IF NOT EXISTS d CHARSET cp1251", "", ("latin1", "latin1_bin")),
        ("DROP DATABASE d; CREATE DATABASE IF NOT EXISTS d CHARSET cp1251", "", ("cp1251", None)),
        ("ALTER DATABASE CHARSET cp1251", "CHARSET=DEFAULT", ("cp1251", None)),
        ("", "CHARSET=cp1251 COLLATE=DEFAULT", ("cp1251", None)),
    ],
)
def test_what_a_table_inherits(before, options, expected):
    sql = (
        f"CREATE DATABASE d COLLATE latin1_bin; USE d; {before}; CREATE TABLE t (a text) {options};"
    )
    (table,), _ = read_chunks([sql.encode()])
    assert (table.charset, table.collation) == expected


@pytest.mark.parametrize(
    ("collation", "ours", "theirs"),
    [
        ("DEFAULT", None, "utf16_general_ci"),
        ("uca1400_ai_ci", "uca1400_ai_ci", "utf16_uca1400_ai_ci"),
    ],
)
def test_a_collation_that_names_no_character_set_takes_the_tables(mariadb, collation, ours, theirs):
    sql = f"CREATE TABLE t (a text COLLATE {collation}) COLLATE utf16_bin;"
    mariadb.restore(sql.encode())
    assert mariadb.query("SHOW FULL COLUMNS FROM t")[0][2] == theirs
    (table,), _ = read_chunks([sql.encode()])
    assert (table.columns[0].type.charset, table.columns[0].type.collation) == ("utf16", ours)


@pytest.mark.parametrize(
    "sql",
    [
        r"""SET sql_mode='ANSI_QUOTES'; CREATE TABLE "t" ("a\b" int, "c""d" int);""",
        r"SET sql_mode='NO_BACKSLASH_ESCAPES'; CREATE TABLE t (a text DEFAULT '\n\', b int);",
        "SET time_zone='+07:00'; CREATE TABLE t (a timestamp NULL DEFAULT '2020-01-01 00:00:00');",
    ],
)
def test_ddl_is_read_under_the_settings_in_force(sql, mariadb, second_mariadb):
    assert_recreated(sql, mariadb, second_mariadb)
