"""Every character set that sqlnorm decodes, held to MariaDB's own tables."""

import pytest

import sqlnorm
from sqlnorm.sources.sql import charsets
from tests.support.reading import assert_holds_the_tables_of, assert_reads_as_mariadb_does, refusal
from tests.support.running import rows_in

WIDE = ["ucs2", "utf16", "utf16le", "utf32"]
NARROW = [name for name in (*charsets._SINGLE_BYTE, *charsets._MULTI_BYTE) if name not in WIDE]
# MariaDB has characters for these, and sqlnorm refuses them.
UNREAD = {
    "big5": lambda code, _: b"\xf9\xd6" <= code <= b"\xf9\xdc",
    "ujis": lambda _, character: "\ue000" <= character <= "\uf8ff",
}


def characters(mariadb, charset):
    """Every code of one character, and MariaDB's reading of it, if it has one."""
    numbers = ["0_to_255"]
    if charset in charsets._MULTI_BYTE:
        numbers += ["33056_to_65535", *(["9412864_to_9436927"] if charset == "ujis" else [])]
    codes = " UNION ALL ".join(f"SELECT char(seq) AS code FROM seq_{span}" for span in numbers)
    read = f"CAST(CONVERT(CONVERT(code USING {charset}) USING utf8mb4) AS binary)"
    found = {}
    for code, text in mariadb.query(f"SELECT code, {read} FROM ({codes}) AS codes"):
        is_known = text and text.count(b"?") == code.count(b"?") and "\ufffd".encode() not in text
        found[code] = text.decode() if is_known else None
    return found


def decoded(code, charset):
    try:
        return charsets.decode(code, charset, "strict")
    except UnicodeDecodeError:
        return None


@pytest.mark.parametrize("charset", NARROW)
def test_each_code_is_read_as_mariadb_reads_it_or_refused(charset, mariadb):
    is_unread = UNREAD.get(charset, lambda *_: False)
    differing = {
        code.hex(): (ours, theirs)
        for code, theirs in characters(mariadb, charset).items()
        if (ours := decoded(code, charset)) != theirs
        and not (ours is None and is_unread(code, theirs))
    }
    assert differing == {}


@pytest.mark.parametrize(
    ("charset", "text"),
    [
        ("latin1", "é€\x81"),
        ("cp1251", "Жя"),
        ("sjis", "表ソ能ｱ"),  # The second byte of the first three is a backslash.
        ("cp932", "表①"),
        ("gbk", "乗中"),
        ("big5", "功許蓋"),
        ("ujis", "表丂"),
        ("euckr", "한똠"),
    ],
)
@pytest.mark.parametrize("written_in", ["own", "binary"])
def test_dumps_in_a_character_set(charset, text, written_in, mariadb):
    columns = f"id int PRIMARY KEY, v text, b blob, e enum('{text[0]}')"
    mariadb.query(f"CREATE TABLE t ({columns}) CHARSET={charset}")
    for number, value in enumerate([text, f"'{text}\n", f"{text}'", "", None]):
        blob = value and value.encode() + b"\x95\\\x95'\x95"
        mariadb.query("INSERT INTO t VALUES (%s, %s, %s, %s)", (number, value, blob, text[0]))
    option = f"--default-character-set={charset if written_in == 'own' else 'binary'}"
    assert assert_holds_the_tables_of(mariadb, mariadb.dump(option))["t"].rows[0][1] == text


@pytest.mark.parametrize("charset", WIDE)
def test_wide_columns_in_a_binary_dump(charset, mariadb):
    mariadb.query(f"CREATE TABLE t (v varchar(9), c char(5)) CHARSET={charset}")
    emoji = "" if charset == "ucs2" else "😀"
    mariadb.query("INSERT INTO t VALUES (%s, 'é')", ["'\\Ċ" + emoji])
    assert_holds_the_tables_of(mariadb, mariadb.dump("--default-character-set=binary"))


def test_each_spelling_has_its_own_character_set(mariadb):
    sql = (
        b"SET NAMES cp1251; CREATE TABLE t (l text CHARSET latin1, u text CHARSET utf8mb4);"
        b"INSERT INTO t VALUES (0xE9, '\xe9'), (_utf8'\xc3\xa9', _latin1'\xe9'), ('a', 0xC3A9),"
        b"(_binary'\xe9', N'\xc3\xa9'), (NULL, CONVERT(0xC3A9 USING utf8mb4)),"
        b"('', CONVERT('\xe9' USING utf8mb4));"
    )
    assert_reads_as_mariadb_does(mariadb, sql)


@pytest.mark.parametrize(
    "statements",
    [
        "SET NAMES 'latin1' COLLATE 'latin1_bin';",
        "set character set latin1;",
        "/*!40101 SET @@session.character_set_client = latin1 */;",
        "SET @x = 'latin1'; SET character_set_client = @x;",
        "SET NAMES latin1; SET @x = @@character_set_client; SET NAMES utf8;"
        "SET character_set_client := @X;",
    ],
)
def test_ways_to_declare_a_character_set(statements):
    sql = statements.encode() + b"CREATE TABLE t (v text); INSERT INTO t VALUES ('\xe9');"
    assert rows_in(sql) == [["é"]]


def test_a_character_set_may_change_between_statements():
    sql = b"CREATE TABLE t (v text); SET NAMES latin1; INSERT INTO t VALUES ('\xe9');"
    assert rows_in(sql + b"SET NAMES cp1251; INSERT INTO t VALUES ('\xe9');") == [["é"], ["й"]]


def test_undeclared_bytes_are_kept():
    ((value,),) = rows_in(b"CREATE TABLE t (v text); INSERT INTO t VALUES ('\xc3\xa9\xe9');")
    assert sqlnorm.original_bytes(value) == b"\xc3\xa9\xe9"


@pytest.mark.parametrize(
    ("start", "column", "cause"),
    [
        (b"SET NAMES gb18030;", b"", "cannot read 'gb18030'"),
        (b"SET NAMES binary;", b"CHARSET dec8", "row 1 of `t`, column `v` is in dec8"),
        (b"SET NAMES cp1251;", b"", "row 2 of `t`, column `v` holds '\\x98', which is not cp1251"),
        (b"\xef\xbb\xbfSET NAMES latin1;", b"", "an editor has saved it as UTF-8"),
        (b"SET character_set_client = lower('A');", b"", "not a constant"),
        (b"SET @x = lower('A'); SET character_set_client = @x;", b"", "not a constant"),
    ],
)
def test_text_that_cannot_be_read_exactly_is_refused(start, column, cause):
    sql = start + b"CREATE TABLE t (v text %b); INSERT INTO t VALUES ('a'),('\x98');" % column
    assert cause in refusal(sql)
