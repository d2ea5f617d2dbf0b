"""Options that name tables and columns, on an XML dump that may have several tables."""

import pyarrow.parquet as pq
import pytest

import sqlnorm
from tests.support.xml_dumps import document, page, revision

SLOT = "<content><role>extra</role><text>in a slot</text></content>"
LONG = "x" * 70_000  # A peek reads less.


@pytest.fixture
def dump(tmp_path):
    """A dump whose only further slot is not near its start."""
    path = tmp_path / "a.xml"
    revisions = [revision(1, LONG), revision(2, LONG), revision(3, more=SLOT)]
    path.write_text(document(*(page(n, f"P{n}", each) for n, each in enumerate(revisions, 1))))
    return path


def rows_by_table(dump, **options):
    report = sqlnorm.convert(dump, output=f"{dump.parent}/out/", **options)
    return {table.name: table.rows for table in report.tables}


def test_a_table_that_the_dump_lacks_may_be_excluded(dump):
    assert rows_by_table(dump, exclude_table="log_items") == {"revisions": 3, "revision_slots": 1}


@pytest.mark.parametrize(
    ("where", "revisions", "slots"),
    [("page_id < 3 AND page_namespace = 0", 2, 0), ("page_id < 3 AND slot_role = 'extra'", 3, 0)],
)
def test_a_condition_is_for_the_table_that_has_all_its_columns(where, revisions, slots, dump):
    assert rows_by_table(dump, where=where) == {"revisions": revisions, "revision_slots": slots}


@pytest.mark.parametrize("where", ["page_title LIKE '%7'", "page_namespace = 0 AND random() < 0.5"])
def test_slots_follow_their_revisions(where, tmp_path):
    dump = tmp_path / "a.xml"
    slots = ["", SLOT, SLOT + SLOT.replace("extra", "other")]
    pages = [page(n, f"P{n}", revision(n, LONG[:20_000], more=slots[n % 3])) for n in range(1, 200)]
    dump.write_text(document(*pages))
    report = sqlnorm.convert(dump, output=f"{tmp_path}/out/", where=where)
    revisions = pq.read_table(tmp_path / "out/a-revisions.parquet")["revision_id"].to_pylist()
    kept = pq.read_table(tmp_path / "out/a-revision_slots.parquet")["revision_id"].to_pylist()
    assert 0 < len(revisions) < 199
    assert kept == [n for n in revisions for _ in range(n % 3)]
    assert f"--where keeps {len(kept)} of 199 rows" in report.tables[1].notes


def test_a_condition_that_fits_no_table_is_refused(dump):
    with pytest.raises(sqlnorm.UsageError, match="--where"):
        rows_by_table(dump, where="page_namespace = 0 AND slot_role = 'extra'")


def test_a_column_of_a_late_table_is_found(dump):
    rows_by_table(dump, columns=["revision_id", "slot_text"])
    slots = pq.read_table(dump.parent / "out/a-revision_slots.parquet")
    assert slots.to_pylist() == [{"revision_id": 3, "slot_text": "in a slot"}]


@pytest.mark.parametrize(
    "options",
    [{"table": "typo"}, {"exclude_table": "typo"}, {"columns": "typo"}, {"where": "typo"}],
)
def test_a_mistyped_name_is_refused_without_reading_the_whole_dump(options, tmp_path):
    dump = tmp_path / "a.xml"
    pages = [page(n, f"P{n}", revision(n, LONG)) for n in range(1, 200)]
    dump.write_text(document(*pages, "<page>&damaged;</page>"))
    with pytest.raises(sqlnorm.UsageError, match="typo"):
        rows_by_table(dump, **options)
