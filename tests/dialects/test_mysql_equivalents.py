"""Tables that cross between MySQL and MariaDB, and defaults that every server takes."""

import datetime
import re

import pytest

import sqlnorm
from harness.programs import ProgramFailedError, is_oracle_mysql
from sqlnorm.dialects.mysql_equivalents import Flavor, Term, equivalents_of
from sqlnorm.sources.sql.stream import SqlStream
from tests.support.running import converted, write_sql

# A column's collation in the dump, in MySQL and in MariaDB.
COLLATIONS = [
    ("utf8mb4_0900_ai_ci", "utf8mb4_0900_ai_ci", "utf8mb4_uca1400_nopad_ai_ci"),
    ("utf8mb4_0900_bin", "utf8mb4_0900_bin", "utf8mb4_nopad_bin"),
    ("utf8mb4_nb_0900_as_cs", "utf8mb4_nb_0900_as_cs", "utf8mb4_uca1400_danish_nopad_as_cs"),
    ("utf8mb4_ja_0900_as_cs_ks", "utf8mb4_ja_0900_as_cs_ks", "utf8mb4_uca1400_nopad_as_cs"),
    ("gb18030_bin", "gb18030_bin", "utf8mb4_bin"),
    ("utf8mb4_uca1400_ai_ci", "utf8mb4_0900_ai_ci", "utf8mb4_uca1400_ai_ci"),
    ("uca1400_ai_cs", "utf8mb4_0900_as_cs", "utf8mb4_uca1400_ai_cs"),
    ("utf8mb4_uca1400_german2_ai_ci", "utf8mb4_de_pb_0900_ai_ci", "utf8mb4_uca1400_german2_ai_ci"),
    ("utf8mb3_uca1400_nopad_as_ci", "utf8mb3_bin", "utf8mb3_uca1400_nopad_as_ci"),
    ("latin1_swedish_nopad_ci", "latin1_swedish_ci", "latin1_swedish_nopad_ci"),
]
COLUMNS = ", ".join(f"c{n} varchar(5) COLLATE {name}" for n, (name, _, _) in enumerate(COLLATIONS))
MIXED = f"""
    CREATE TABLE t (id int PRIMARY KEY, u uuid, address inet6, v vector(2), {COLUMNS})
        DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_as_cs;
    INSERT INTO t (id, u, address, v, c0)
        VALUES (1, '123e4567-e89b-12d3-a456-426614174000', '::1', 0x0000803f00000040, 'é');
"""
NOW = """
    CREATE TABLE t (id int PRIMARY KEY, at time(3) NOT NULL DEFAULT current_timestamp(3),
        day date NOT NULL DEFAULT current_timestamp(), moment datetime(3) DEFAULT now(3),
        place point DEFAULT 0x00000000010100000000000000000000000000000000000000);
"""


def columns_in(database):
    """The type and the collation of each column of `t`."""
    return {row[0]: row[1:3] for row in database.query("SHOW FULL COLUMNS FROM t")}


def has(database, collation):
    return bool(database.query("SHOW COLLATION LIKE %s", [collation]))


@pytest.mark.parametrize("way", ["load", "script"])
def test_a_table_gets_the_nearest_that_the_server_has(way, mariadb, tmp_path):
    dump = write_sql(tmp_path, MIXED)
    if way == "load":
        (table,) = sqlnorm.load(dump, into=mariadb.url).tables
        assert sqlnorm.load(dump, into=mariadb.url).skipped == ["t"]
    else:
        (table,) = sqlnorm.convert(dump, to="mysql", output=tmp_path / "t.mysql.sql").tables
        mariadb.restore(tmp_path / "t.mysql.sql")
    columns = columns_in(mariadb)
    for n, (declared, in_mysql, in_mariadb) in enumerate(COLLATIONS):
        expected = in_mysql if is_oracle_mysql() else in_mariadb
        if way == "load" and "0900" in declared and has(mariadb, declared):
            expected = declared  # MariaDB has most of these names from 11.4 on.
        assert columns[f"c{n}"][1] == expected
        if not expected.endswith(declared):
            assert any(note.endswith(f"{declared}` becomes `{expected}`") for note in table.notes)
    version = tuple(map(int, re.findall(r"\d+", mariadb.query("SELECT version()")[0][0])))
    has_vectors = is_oracle_mysql() or version >= (11, 7)
    assert columns["v"][0] == ("vector(2)" if has_vectors else "varbinary(8)")
    assert mariadb.query("SELECT u, address, hex(v), c0 FROM t") == [
        ("123e4567-e89b-12d3-a456-426614174000", "::1", "0000803F00000040", "é")
    ]


def test_every_equivalent_that_is_meant_for_this_server_exists(mariadb):
    column = "collation_name" if is_oracle_mysql() else "full_collation_name"
    rows = mariadb.query(
        f"SELECT {column} FROM information_schema.collation_character_set_applicability"
    )
    known = {name for (name,) in rows}
    flavor = Flavor.MySQL if is_oracle_mysql() else Flavor.MariaDB
    # The equivalents of this server's collations are the other's, and theirs lead back here.
    foreign = {each.words[0] for name in known if (each := equivalents_of(Term.COLLATION, name))}
    back = [each for name in foreign if (each := equivalents_of(Term.COLLATION, name))]
    wanted = {word for each in back if each.lacking is flavor for word in each.words}
    assert len(wanted) > 30
    assert wanted <= known


def test_a_script_reads_back_as_the_table_that_it_was_made_from():
    script = converted(MIXED.replace("COLLATE uca1400", "COLLATE utf8mb4_uca1400"), "mysql")
    assert converted(script, "mysql") == script


def test_a_substitute_is_skipped_wherever_a_chunk_ends():
    sql = b"/* sqlnorm substitute: */ /*M!110700 ALTER TABLE t MODIFY v vector(2) */;\nCOMMIT;"
    for cut in range(1, len(sql)):
        stream = SqlStream("", iter([sql[:cut], sql[cut:]]))
        list(stream.comment_lines())
        assert stream.statement() == b"COMMIT"


def test_a_name_cannot_end_a_comment(mariadb):
    mariadb.restore(converted("CREATE TABLE t (`a */ b` vector(2));", "mysql"))
    assert list(columns_in(mariadb)) == ["a */ b"]


@pytest.mark.parametrize("key", ["PRIMARY KEY", "UNIQUE"])
def test_values_that_only_the_equivalent_holds_equal_are_refused(key, mariadb, tmp_path):
    if is_oracle_mysql():
        collation, other, values = "latin1_nopad_bin", "latin1_bin", "('a'), ('a ')"
    else:
        collation, other, values = (
            "gb18030_chinese_ci",
            "utf8mb4_uca1400_as_ci",
            "('a'), ('\uff41')",
        )
    dump = (
        f"CREATE TABLE t (c varchar(5) COLLATE {collation} {key}); INSERT INTO t VALUES {values};"
    )
    with pytest.raises(sqlnorm.DatabaseError, match=f"two values.*becomes `{other}`.*--data-only"):
        sqlnorm.load(write_sql(tmp_path, dump), into=mariadb.url)
    assert mariadb.query("SHOW TABLES") == []
    with pytest.raises(ProgramFailedError, match="Duplicate entry"):
        mariadb.restore(converted(dump, "mysql"))


@pytest.mark.parametrize("way", ["load", "script"])
@pytest.mark.parametrize("kind", ["mariadb", "postgres"])
def test_a_date_or_a_time_may_default_to_now(kind, way, request, tmp_path):
    database = request.getfixturevalue(kind)
    if way == "load":
        sqlnorm.load(write_sql(tmp_path, NOW), into=database.url)
    elif kind == "postgres":
        database.psql(converted(NOW, "postgres"))
    else:
        database.restore(converted(NOW, "mysql"))
    database.query("INSERT INTO t (id) VALUES (1)")
    ((at, day, moment),) = database.query("SELECT at, day, moment FROM t")
    assert datetime.datetime.combine(day, datetime.time()) + at == moment


@pytest.mark.parametrize("name", ["time-default", "mysql-9.7"])
def test_the_scripts_of_reported_dumps_run(name, shared, mariadb, postgres, tmp_path):
    dump = shared / "reported" / f"{name}.sql"
    report = sqlnorm.convert(dump, to=["mysql", "postgres"], output=tmp_path)
    for table in report.tables:
        mysql_script, postgres_script = (file.path for file in table.files)
        mariadb.restore(tmp_path / mysql_script)
        postgres.psql(tmp_path / postgres_script)
        for database in (mariadb, postgres):
            assert database.query(f"SELECT count(*) FROM {table.name}") == [(table.rows,)]
