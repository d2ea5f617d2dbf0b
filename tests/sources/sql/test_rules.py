"""What a definition keeps of a table's rules."""

from sqlnorm.model.description import Description
from sqlnorm.model.stored_description import description_from_json, description_to_json
from sqlnorm.model.table import Check, ForeignKey, Generation, SpecialIndex
from sqlnorm.sources.sql.ddl import create_table
from sqlnorm.sources.sql.tokens import tokenize

DDL = r"""(
  id int PRIMARY KEY COMMENT 'the ''key''',
  a text DEFAULT concat('x', _utf8mb4'\\') CONSTRAINT short CHECK (length(`a`)<=9 /* c */) NOT ENFORCED,
  b int AS (id*-2 <=> 0x1F) PERSISTENT,
  p point NOT NULL SRID 4326,
  FULLTEXT (A) WITH PARSER ngram, SPATIAL KEY place (p),
  CHECK (a <> "it's"),
  FOREIGN KEY (b) REFERENCES db.t (id) MATCH FULL ON UPDATE SET NULL ON DELETE CASCADE
) COMMENT='café'"""


def test_rules_are_read_and_stored():
    table = create_table("t", tokenize(DDL))
    assert (table.comment, table["id"].comment, table["p"].srid) == ("café", "the 'key'", 4326)
    assert table["a"].default_expression == r"concat('x', _utf8mb4'\\')"
    assert table["b"].generation == Generation("id*-2 <=> 0x1F", is_stored=True)
    assert table.checks == (
        Check("length(`a`)<=9", "short", "a", is_enforced=False),
        Check("a <> 'it''s'"),
    )
    assert table.special_indexes == (
        SpecialIndex("a", "FULLTEXT", ("a",), "ngram"),
        SpecialIndex("place", "SPATIAL", ("p",)),
    )
    key = ForeignKey(("b",), "t", ("id",), "db", "t_ibfk_1", "CASCADE", "SET NULL")
    assert table.foreign_keys == (key,)
    assert description_from_json(description_to_json(Description(table)), "").table == table
