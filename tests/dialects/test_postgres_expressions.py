"""An expression that is carried into Postgres means there what it means in MariaDB."""

import random
from decimal import Decimal

import psycopg
import pymysql
import pytest

from sqlnorm.dialects.expressions.parsing import UnsupportedExpression
from sqlnorm.dialects.expressions.postgres import Translator
from sqlnorm.dialects.postgres import PostgresTable
from sqlnorm.dialects.postgres_functions import Functions
from sqlnorm.model.description import Description
from sqlnorm.sources.sql import ddl
from sqlnorm.sources.sql.tokens import tokenize

TEXTS = [
    "", " ", "a", "A", "a ", " a", "á", "Å", "ab", "aB@x.ORG", "a@b@c", "ß", "ss", "é", "Жук", "ЖУК",
    "a\n", "a\nb", "50%", "a_b", "a\\b", "😀", "İ", "12", "[1]", '{"a": null}', "{a}", "null",
]  # fmt: skip
LATIN = [text for text in TEXTS if all(letter <= "ÿ" for letter in text)]
# Each column's type, and the values that it takes beside NULL.
COLUMNS = {
    "tiny": ("tinyint", [-128, -7, -1, 0, 1, 2, 127]),
    "small": ("smallint", [-32768, -3, 0, 3, 7, 32767]),
    "big": ("bigint", [-(2**63) + 1, -2, 0, 5, 2**63 - 1]),
    "nat": ("int unsigned", [0, 1, 6, 2**32 - 1]),
    "huge": ("bigint unsigned", [0, 4, 2**64 - 1]),
    "price": ("decimal(8,2)", list(map(Decimal, ["-2.50", "0", "0.05", "1.45", "999999.99"]))),
    "ratio": ("double", [-1.5, 0.0, 0.1, 3.0]),
    "rough": ("float", [-1.0, 0.0, 0.1, 0.5]),
    "word": ("varchar(20) COLLATE utf8mb4_general_ci", TEXTS),
    "other": ("varchar(20) COLLATE utf8mb4_general_ci", TEXTS),
    "uca": ("varchar(20) COLLATE utf8mb4_unicode_ci", TEXTS),
    "exact": ("varchar(20) COLLATE utf8mb4_bin", TEXTS),
    "nopad": ("varchar(20) COLLATE utf8mb4_nopad_bin", TEXTS),
    "latin": ("varchar(20) CHARACTER SET latin1", LATIN),
    "code": ("char(20) COLLATE utf8mb4_general_ci", TEXTS),
    "danish": ("varchar(20) COLLATE utf8mb4_danish_ci", TEXTS),
    "label": ("enum('low','High') COLLATE utf8mb4_general_ci", ["low", "High"]),
    "raw": ("varbinary(9)", [b"", b"a", b"\xc3\xa9\0"]),
    "born": ("date", ["2024-01-31", "2024-02-29", "1999-12-31"]),
    "seen": ("datetime", ["2024-01-31 00:00:00", "2024-02-29 23:59:59"]),
    "stamp": ("timestamp NULL", ["2024-01-31 00:00:00", "2024-06-01 12:00:00"]),
    "opens": ("time", ["-01:00:00", "09:00:00", "100:00:00"]),
}
DEFINITION = ", ".join(f"`{name}` {declared}" for name, (declared, _) in COLUMNS.items())
# By the type of the column that gets the result.
CARRIED = {
    "int": r"""
        tiny < small
        tiny <=> small
        nat >= tiny and not small
        tiny xor small or price
        !tiny = small
        (tiny > 0) + (small > 0) = 1
        (tiny > 0) = (small > 0)
        (tiny > 0) is not true
        tiny in (1, 2, NULL)
        tiny not in (1, small)
        price not between -2.5 and tiny
        huge > big
        ratio <= 0.1 or ratio = price
        rough > 0 and rough <= 0.5
        isnull(word) or raw is not null
        word = other
        word <> 'A'
        word in ('a', 'SS', 'жук')
        uca in ('a', 'SS', _utf8mb4'жук')
        exact = 'a'
        nopad = 'a'
        latin = 'A'
        label = 'HIGH '
        word like 'a%'
        word not like '_'
        word like '%\\%' or word like 'a\\_b' or word like 'a\\\\b'
        word like '%@%.org'
        uca like 's%' or uca like 'ж_к'
        exact like 'a'
        code like 'a'
        word regexp '^[a-z]+$'
        exact regexp '^(a|A).?b{1,2}'
        word not regexp '^[^@]+@[a-z]\\.org$'
        json_valid(exact)
        length(word) * 100 + char_length(word)
        octet_length(latin) + length(raw) + length(code)
        born < seen
        born = '2024-01-31 00:00:00' or seen > '2024-02-01'
        opens between '00:00:00' and '23:59:59'
        stamp <=> stamp
        year(born) + month(seen) + dayofmonth(born) + hour(seen) + minute(seen)
        datediff(seen, born)
        price
        tiny / small
    """,
    "decimal(40,4)": """
        small * small * small
        big + tiny
        big * 2
        nat - tiny
        nat * nat * nat
        huge + 1
        -nat
        -huge
        - -tiny - -1
        abs(small) + abs(price)
        small div tiny
        nat div tiny
        small % tiny
        mod(nat, tiny) - 1
        price mod 0.4
        tiny / small
        price - price * tiny / 100
        round(price / small, 2)
        round(price) + round(price, 1) + round(tiny)
        floor(price) + ceiling(price) + ceil(tiny)
        greatest(tiny, small, price)
        least(tiny, nat)
        coalesce(tiny, price, 0)
        ifnull(nat, huge) - 1
        nullif(tiny, 1)
        if(price, tiny, small)
        case when tiny > 0 then 1 when small then price end
        case word when 'A' then 1 when other then 2 else 3 end
    """,
    "double": """
        ratio * tiny + price
        price / ratio
        floor(ratio) + abs(ratio)
    """,
    "varchar(99) CHARACTER SET utf8mb4": """
        concat(word, '-', other, tiny, tiny > 0)
        concat(code, label)
        concat_ws(other, word, code, huge)
        concat(lower(word), ucase(word))
        concat(trim(word), ltrim(word), rtrim(word), reverse(word))
        concat(left(word, 2), right(word, 1), left(word, -1))
        concat(substr(word, 2), substring(word, -2, 1), substr(word, 0), substr(word, 1, -1))
        concat(substring_index(word, '@', -1), substring_index(word, '@', 2))
        substring_index(word, 'b', 0)
        replace(word, other, 'x')
        md5(word)
        nullif(word, other)
        coalesce(word, 'it''s \\\\ "$sqlnorm$"')
    """,
    "datetime": """
        born + interval 1 month
        date_sub(seen, interval 1 year)
        born - interval 90 minute
        cast(seen as date)
        greatest(date(seen), born)
    """,
}
REFUSED = {
    "sleep(1)": "calls sleep",
    "now() > seen": "calls now",
    "(select 1)": "SUBQUERY",
    "tiny in (select 1)": "IN",
    "@a": "PARAMETER",
    "1; drop table t": "semicolon",
    "1 /*!50000 + sleep(1) */": "comment",
    "missing > 0": "does not have",
    "t.tiny > 0": "does not have",
    "abs(tiny, 2)": "number of arguments",
    "word = 0": "mixes an integer with text",
    "label + 0": "uses text as",
    "word < 'b'": "sorts text",
    "word = exact": "two collations",
    "danish = 'aa'": "danish",
    "'a' = 'A'": "session",
    "word like other": "not a constant",
    r"word regexp '\\d'": "basic syntax",
    "word regexp '(a'": "basic syntax",
    "word regexp '(?i)a'": "basic syntax",
    "tiny / 3 > 1": "quotient",
    "1 div 0": "by zero",
    "replace(word, other, code) = ''": "no constant",
    "rough <= 0.1": "FLOAT",
    "round(ratio)": "DOUBLE",
    "concat(price) = word": "decimal as text",
    "born > '0000-00-00'": "text as a date",
    "stamp > seen": "TIMESTAMP",
    "year(stamp)": "TIMESTAMP",
    "tiny = small < 1": "without brackets",
    "trim(leading 'a' from word) = ''": "more options",
    "(" * 1000 + "1" + ")" * 1000: "too deeply",
    "not " * 3000 + "1": "too deeply|syntax",
    "1" + "+1" * 500: "too deeply",
    "1" * 100_000: "longer than",
    "greatest(1, " * 20 + "1" + ")" * 20: "too complex",
}


def translator_of(definition, functions):
    table = ddl.create_table("t", tokenize(f"({definition})"))
    postgres_table = PostgresTable(Description(table))
    return table, postgres_table, Translator(Description(table), postgres_table.columns, functions)


def outcome(cursor, error, sql):
    try:
        cursor.execute(sql)
    except error:
        return "refused"
    return [value for (value,) in cursor.fetchall()]


def compare(my, pg, expression, sql, rows):
    """Compare the results for all rows at once or, if a server refuses that, for each."""

    def results(condition):
        source = f"FROM t WHERE {condition} ORDER BY id"
        stored = f"INSERT INTO r SELECT {expression} {source} RETURNING result"
        expected = outcome(my, pymysql.MySQLError, stored)
        return outcome(pg, psycopg.DataError, f"SELECT {sql} {source}"), expected

    found, expected = results("true")
    if found == expected != "refused":
        return
    each = [results(f"id = {row[0]}") for row in rows]
    for row, (found, expected) in zip(rows, each, strict=True):
        used = {
            name: value for name, value in zip(COLUMNS, row[1:], strict=True) if name in expression
        }
        assert found == expected, (expression, used)
    assert any(found != "refused" for found, _ in each), expression


@pytest.mark.mariadb_only("INSERT ... RETURNING")
def test_both_servers_compute_or_refuse_the_same(mariadb, postgres, rows=60, seed=1):
    """Each result is stored, since MariaDB refuses a division by zero only then."""
    chance, functions = random.Random(seed), Functions("public")
    shuffled = [chance.sample([None, *values], len(values) + 1) for _, values in COLUMNS.values()]
    table_rows = [
        (
            number,
            *(each[number] if number < len(each) else chance.choice(each) for each in shuffled),
        )
        for number in range(rows)
    ]
    insert = f"INSERT INTO t VALUES ({', '.join(['%s'] * len(table_rows[0]))})"
    with mariadb.connect() as my_connection, postgres.connect() as pg_connection:
        my, pg = my_connection.cursor(), pg_connection.cursor()
        my.execute(f"CREATE TABLE t (id int PRIMARY KEY, {DEFINITION}) ENGINE=MEMORY")
        pg.execute(translator_of(f"id int, {DEFINITION}", functions)[1].create("t"))
        my.executemany(insert, table_rows)
        pg.executemany(insert, table_rows)
        for result_type, lines in CARRIED.items():
            my.execute(f"CREATE OR REPLACE TABLE r (result {result_type}) ENGINE=MEMORY")
            table, bare, translator = translator_of(
                f"{DEFINITION}, result {result_type}", functions
            )
            result, postgres_type = table["result"], bare.type_of(table["result"])
            for expression in map(str.strip, lines.strip().splitlines()):
                sql = translator.generation(result, expression, postgres_type)
                # Postgres takes only an immutable expression for an index.
                index = f"CREATE INDEX ON t (({sql})) WHERE id < 0"
                pg.execute("; ".join([*functions.create_for([sql]), index]))
                compare(my, pg, expression, sql, table_rows)


@pytest.mark.parametrize("expression", REFUSED, ids=lambda expression: expression[:30])
def test_anything_else_is_refused_with_the_reason(expression):
    _, _, translator = translator_of(DEFINITION, Functions(None))
    with pytest.raises(UnsupportedExpression, match=REFUSED[expression]):
        translator.check(expression)
