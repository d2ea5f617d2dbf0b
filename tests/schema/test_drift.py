"""Each finding, and what conversion does about it."""

import itertools
import json

import pytest

import sqlnorm
from sqlnorm.schema import releases
from sqlnorm.schema.drift import DriftCheck
from sqlnorm.sources.sql.ddl import create_table
from sqlnorm.sources.sql.tokens import tokenize
from tests.support.running import checked, converted, rows_in, tables_in, write_sql

FROM, NAMESPACE, TARGET = (
    "pl_from int unsigned NOT NULL",
    "pl_from_namespace int NOT NULL",
    "pl_target_id bigint unsigned NOT NULL",
)
KEY = "PRIMARY KEY (pl_from, pl_target_id)"
BY_TARGET = "KEY pl_target_id (pl_target_id, pl_from)"
BACKLINKS = "KEY pl_backlinks_namespace_target_id (pl_from_namespace, pl_target_id, pl_from)"
CURRENT = [FROM, NAMESPACE, TARGET, KEY, BY_TARGET, BACKLINKS]
COLUMNS = "(pl_from, pl_from_namespace, pl_target_id)"


def pagelinks(lines, rows=f"{COLUMNS} VALUES (1,0,1)", name="pagelinks"):
    insert = f"INSERT INTO {name} {rows};" if rows else ""
    return f"CREATE TABLE {name} ({', '.join(lines)});{insert}"


def instead(old, *new):
    return [line for own in CURRENT for line in (new if own == old else [own])]


def found_in(sql, **options):
    return [(f.kind, f.subject, f.drift) for f in checked(sql, **options).findings]


@pytest.mark.parametrize(
    ("dump", "findings"),
    [
        (pagelinks(CURRENT), []),
        (pagelinks(instead(FROM, "pl_from INTEGER(8) UNSIGNED DEFAULT '7'")), []),
        (pagelinks([FROM, TARGET, NAMESPACE, *CURRENT[3:]]), [("column-order", None, True)]),
        (pagelinks(instead(KEY, "weight int", KEY)), [("extra-column", "weight", False)]),
        (pagelinks(instead(FROM, "pl_from smallint unsigned")), [("column-type", "pl_from", True)]),
        (pagelinks(instead(FROM, "pl_from int")), [("column-type", "pl_from", False)]),
        (pagelinks(instead(BY_TARGET)), [("index", "pl_target_id", True)]),
        (
            pagelinks(instead(BY_TARGET, "KEY other (pl_target_id, pl_from)")),
            [("index", "other", False)],
        ),
        (pagelinks([*CURRENT, "KEY mine (pl_from_namespace)"]), [("index", "mine", False)]),
        (pagelinks([*CURRENT, "KEY same (pl_from, pl_target_id)"]), [("index", "same", True)]),
        (pagelinks(instead(KEY)), [("no-primary-key", None, True)]),
        (pagelinks(CURRENT, f"{COLUMNS} VALUES (2,0,1),(1,0,1)"), [("row-order", None, True)]),
        (pagelinks(CURRENT, "VALUES (1,0,1)"), [("no-column-list", None, True)]),
        (pagelinks(CURRENT, None), [("empty-table", None, False)]),
    ],
)
def test_findings(dump, findings):
    assert found_in(dump) == findings
    assert [finding for finding in found_in(converted(dump, "mysql")) if finding[2]] == []


def test_a_missing_column_is_added_only_if_it_can_be_null():
    dump = """CREATE TABLE redirect (rd_from int unsigned PRIMARY KEY, rd_title varbinary(255) NOT NULL,
        rd_fragment varbinary(255)); INSERT INTO redirect VALUES (1, 'A', 'b');"""
    columns = ["rd_from", "rd_title", "rd_interwiki", "rd_fragment"]
    assert tables_in(dump)["redirect"] == (columns, [[1, "A", None, "b"]])
    assert ("missing-column", "rd_namespace", False) in found_in(dump)


def test_an_index_of_the_same_name_takes_the_references_order():
    dump = pagelinks(
        instead(
            BACKLINKS,
            "KEY pl_backlinks_namespace_target_id (pl_target_id, pl_from, pl_from_namespace)",
        )
    )
    assert b"(`pl_from_namespace`, `pl_target_id`, `pl_from`)" in converted(dump, "mysql")


def test_a_missing_unique_index_is_added_as_a_plain_one():
    dump = """CREATE TABLE linktarget (lt_id bigint unsigned PRIMARY KEY, lt_namespace int NOT NULL,
        lt_title varbinary(255) NOT NULL);"""
    assert b"ADD KEY `lt_namespace_title`" in converted(dump, "mysql")


@pytest.mark.parametrize(
    ("policy", "kept"),
    [(None, ["mine"]), ("keep", ["ss_total_views", "mine"]), ("drop", [])],
)
def test_extra_columns(policy, kept):
    dump = """CREATE TABLE site_stats (ss_row_id int unsigned PRIMARY KEY, ss_total_views bigint,
        mine int, ss_total_edits bigint unsigned, ss_users bigint, ss_total_pages bigint,
        ss_images int, KEY views (ss_total_views));"""
    columns = tables_in(dump, extra_columns=policy)["site_stats"].columns
    assert columns[7:] == kept


@pytest.mark.parametrize(
    ("lines", "key"),
    [
        ("a int NOT NULL, b int NOT NULL, UNIQUE (a), PRIMARY KEY (b)", ["b"]),
        ("a int, b int NOT NULL, UNIQUE (a), UNIQUE (b)", ["b"]),
        ("a int, b int NOT NULL, UNIQUE (a, b), KEY (b)", []),
    ],
)
def test_the_key_of_a_table_with_no_reference(lines, key):
    assert checked(f"CREATE TABLE t ({lines});").key == key


def test_a_table_with_no_key_keeps_its_order_and_its_twins():
    assert rows_in("CREATE TABLE t (a int); INSERT INTO t VALUES (2),(1),(2);") == [[2], [1], [2]]


def test_a_key_declared_after_the_rows_wins_over_the_references():
    rows = "VALUES (1,4,1),(1,0,1)"
    late = "ALTER TABLE pagelinks ADD PRIMARY KEY (pl_from_namespace);"
    assert rows_in(pagelinks(CURRENT[:3], rows) + late) == [[1, 0, 1], [1, 4, 1]]


def test_row_order_is_judged_by_the_key_that_comes_last():
    rows = ",".join(f"({n},{n * 7919 % 5003})" for n in range(5000))
    dump = f"CREATE TABLE t (a int NOT NULL, b int NOT NULL UNIQUE); INSERT INTO t (a, b) VALUES {rows};"
    assert found_in(f"{dump} ALTER TABLE t ADD PRIMARY KEY (a);", memory="100k") == []


@pytest.mark.parametrize(
    ("own", "wanted", "result"),
    [
        ("tinyint", "int", "int"),
        ("int unsigned", "bigint", "bigint"),
        ("int", "bigint unsigned", None),
        ("decimal(5,2)", "decimal(7,3)", "decimal(7,3)"),
        ("decimal(5,2)", "decimal(5,3)", None),
        ("float", "double", "double"),
        ("double", "double unsigned", None),
        ("varchar(16)", "varbinary(255)", "varchar(255)"),
        ("varchar(255) CHARSET utf8mb4", "tinyblob", None),
        ("binary(14)", "varbinary(14)", "varbinary(14)"),
        ("varbinary(14)", "binary(14)", None),
        ("enum('a','b')", "enum('a','c','b')", "enum('a','c','b')"),
        ("enum('a','b')", "enum('a')", None),
        ("int", "varchar(20)", None),
        ("date", "datetime", None),
    ],
)
def test_only_a_wider_type_is_taken(own, wanted, result):
    own, wanted = (create_table("t", tokenize(f"(a {kind})"))["a"].type for kind in (own, wanted))
    wider = own.widened_to(wanted)
    assert (wider and str(wider)) == result


def test_a_table_is_mediawikis_only_if_most_of_its_columns_are():
    assert checked("CREATE TABLE page (page_id int, body blob, owner int);").reference is None
    assert checked(pagelinks(CURRENT, name="wiki_pagelinks")).reference == "1.43"


def test_a_release_can_be_chosen():
    table = checked(pagelinks(CURRENT), release="1.25.1")
    assert table.reference == "1.25"
    assert {"pl_title", "pl_target_id"} <= {finding.subject for finding in table.findings}
    with pytest.raises(sqlnorm.UsageError, match=r"1\.25 to 1\.46"):
        checked(pagelinks(CURRENT), release="1.9")


@pytest.mark.parametrize("name", releases.table_names())
def test_normalizing_twice_changes_nothing(name):
    tables = [reference.table for reference in releases.history(name)]
    for dump, reference in itertools.product(tables, repeat=2):
        once = DriftCheck(dump, reference, None).table
        assert DriftCheck(once, reference, None).table == once


def test_the_shipped_definitions_are_the_published_facts(shared):
    facts = json.loads((shared / "reference/mediawiki-tables.json").read_text())
    facts["1.25"] |= facts.pop("extensions_1.25")
    facts["1.46"] |= facts.pop("extensions")
    del facts["1.24"], facts["1.47-dev"]
    for release, tables in facts.items():
        for name, known in tables.items():
            table = releases.as_of(release, name).table
            names = [column["name"] for column in known["columns"]]
            assert table.column_names == known.get("tables_json_order", names)
            assert list(table.key) == known["primary_key"]
            assert {i.name: list(i.columns) for i in table.indexes} == {
                index["name"]: index["columns"] for index in known["indexes"]
            }
            for column in known["columns"]:
                declared = create_table("t", tokenize(f"(a {column['type']})"))["a"].type
                assert table[column["name"]].type == declared
                assert table[column["name"]].nullable == column["nullable"]


def test_the_shipped_private_tables_are_the_published_facts(shared):
    facts = json.loads((shared / "reference/mediawiki-private-tables.json").read_text())
    tables = {}
    for release, changes in facts.items():
        tables = {name: known for name, known in tables.items() if name not in changes["removed"]}
        tables |= changes["changed"]
        for name, known in tables.items():
            table = releases.as_of(release, name).table
            assert [(each.name, str(each.type), each.nullable) for each in table.columns] == [
                (each["name"], each["type"], each["nullable"]) for each in known["columns"]
            ]
            assert list(table.key) == known["primary_key"]
            assert {index.name for index in table.indexes} >= {
                index["name"] for index in known["indexes"] if not index.get("fulltext")
            }


HAND_WRITTEN = """
-- A comment with an apostrophe: it's here.
CREATE TABLE /*_*/note (
  -- The owner; see "user".
  n_id int signed NOT NULL PRIMARY KEY AUTO_INCREMENT,
  n_title varchar(255) binary NOT NULL default '', -- (another)
  n_kind ENUM("a", "b") default NULL,
  n_seen binary(14) NOT NULL,
  n_more blob
) /*$wgDBTableOptions*/;
CREATE UNIQUE INDEX /*i*/title ON /*_*/note (n_title(60), n_id);
"""
GENERATED = """
-- This file is automatically generated using maintenance/generateSchemaSql.php.
CREATE TABLE /*_*/note (
  n_id INT AUTO_INCREMENT NOT NULL,
  n_title VARBINARY(255) DEFAULT '' NOT NULL,
  n_kind ENUM('a', 'b') DEFAULT NULL,
  n_seen BINARY(14) NOT NULL,
  n_more BLOB DEFAULT NULL,
  UNIQUE INDEX title (
    n_title(60), n_id
  ),
  PRIMARY KEY(n_id)
) /*$wgDBTableOptions*/;
"""
ABSTRACT = json.dumps(
    [
        {
            "name": "note",
            "columns": [
                {"name": "n_id", "type": "integer", "options": {"autoincrement": True}},
                {"name": " n_title", "type": "binary", "options": {"length": 255, "default": ""}},
                {
                    "name": "n_kind",
                    "type": "mwenum",
                    "options": {
                        "notnull": False,
                        "CustomSchemaOptions": {"enum_values": ["a", "b"]},
                    },
                },
                {"name": "n_seen", "type": "mwtimestamp", "options": {"notnull": True}},
                {"name": "n_more", "type": "blob", "options": {"notnull": False, "length": 65530}},
            ],
            "indexes": [
                {
                    "name": "title",
                    "columns": ["n_title", "n_id"],
                    "unique": True,
                    "options": {"lengths": [60, None]},
                }
            ],
            "pk": ["n_id"],
        }
    ]
)


@pytest.mark.parametrize(
    "text", [HAND_WRITTEN, GENERATED, ABSTRACT], ids=["sql", "generated", "json"]
)
def test_schema_takes_mediawikis_own_files(text, tmp_path):
    schema = write_sql(tmp_path, text, "tables")
    dump = """CREATE TABLE note (n_seen binary(14) NOT NULL, n_id int NOT NULL, n_kind enum('a','b'),
        n_title varbinary(255) NOT NULL);
        INSERT INTO note VALUES ('20200102030405', 2, 'a', 'B'), ('20200102030405', 1, NULL, 'A');"""
    columns, rows = tables_in(dump, schema=schema)["note"]
    assert columns == ["n_id", "n_title", "n_kind", "n_seen", "n_more"]
    assert rows[0] == [1, "A", None, "2020-01-02T03:04:05Z", None]
    assert "column-type" not in [kind for kind, _, _ in found_in(dump, schema=schema)]
    assert b"ADD KEY `title` (`n_title`(60), `n_id`)" in converted(dump, "mysql", schema=schema)


def test_a_schema_file_that_lacks_the_table_is_noted(tmp_path):
    schema = tmp_path / "schema.sql"
    schema.write_text("CREATE TABLE other (id int);")
    table = checked("CREATE TABLE t (id int);", schema=schema)
    assert table.notes == ["--schema has no matching table, so the dump's definition is used"]
