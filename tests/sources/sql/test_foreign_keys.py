"""Foreign keys are recorded as MariaDB understands them, and never get a dump refused."""

import pytest

from sqlnorm.model.table import ForeignKey
from tests.support.reading import read_chunks

PARENT = "CREATE TABLE p (id int PRIMARY KEY, n int, UNIQUE (id, n));"
KEYS = """
    SELECT group_concat(column_name ORDER BY ordinal_position), referenced_table_name,
        group_concat(referenced_column_name ORDER BY ordinal_position)
    FROM information_schema.key_column_usage
    WHERE table_schema = database() AND referenced_table_name IS NOT NULL
    GROUP BY constraint_name, referenced_table_name
"""


def child(sql):
    tables, _ = read_chunks([sql.encode() if isinstance(sql, str) else sql])
    return next(table for table in tables if table.name == "c")


@pytest.mark.parametrize(
    "sql",
    [
        "CREATE TABLE c (a int, FOREIGN KEY (a) REFERENCES p (id));",
        "CREATE TABLE c (CONSTRAINT FOREIGN KEY k (A) REFERENCES p (id) ON DELETE CASCADE, a int);",
        "CREATE TABLE c (a int, b int, CONSTRAINT `k` FOREIGN KEY (b, a) REFERENCES `p` (id, n));",
        "CREATE TABLE c (a int PRIMARY KEY, b int, FOREIGN KEY (b) REFERENCES c (a));",
        """CREATE TABLE c (a int REFERENCES p (id), b int CONSTRAINT k REFERENCES p (id),
            d int NOT NULL REFERENCES p (id) ON DELETE CASCADE);
        ALTER TABLE c DROP FOREIGN KEY c_ibfk_1, DROP FOREIGN KEY k;""",
        """CREATE TABLE c (a int, b int, FOREIGN KEY (a) REFERENCES p (id));
        ALTER TABLE c ADD KEY (b), ADD CONSTRAINT k FOREIGN KEY (b) REFERENCES p (id);""",
        """CREATE TABLE c (a int, b int, FOREIGN KEY (a) REFERENCES p (id),
            FOREIGN KEY (b) REFERENCES p (id), CONSTRAINT k FOREIGN KEY (a, b) REFERENCES p (id, n));
        ALTER TABLE c DROP FOREIGN KEY c_ibfk_2, DROP FOREIGN KEY IF EXISTS k;""",
    ],
)
def test_the_keys_are_those_that_mariadb_creates(sql, mariadb):
    mariadb.restore((PARENT + sql).encode())
    expected = sorted(mariadb.query(KEYS))
    assert expected
    for table in (child(PARENT + sql), child(mariadb.dump())):
        found = [
            (",".join(key.columns), key.parent_table, ",".join(key.parent_columns))
            for key in table.foreign_keys
        ]
        assert sorted(found) == expected


def test_a_parent_in_another_database():
    table = child("CREATE TABLE c (a int, FOREIGN KEY (a) REFERENCES shop.p (id));")
    assert table.foreign_keys == (ForeignKey(("a",), "p", ("id",), "shop", "c_ibfk_1"),)


@pytest.mark.parametrize(
    "items",
    [
        "a int REFERENCES p",
        "a int, FOREIGN KEY (a) REFERENCES p",
        "a int, FOREIGN KEY (missing) REFERENCES p (id)",
        "a int, FOREIGN KEY",
    ],
)
def test_other_forms_are_accepted_and_only_named(items):
    table = child(f"CREATE TABLE c ({items});")
    assert (table.foreign_keys, [each.kind for each in table.left_out]) == ((), ["foreign key"])
