"""Real articles, in every language of the corpus, come out clean and whole."""

import pytest

import sqlnorm
from benchmarks.cleanliness import tally
from tests.extracting.dumps import extracted


@pytest.mark.parametrize(
    "pattern",
    ["enwiki-pages*", "enwiktionary*.xml.bz2", "mwbzutils*", "zhwiki*", "[bdf][geu]*", "minetest*"],
)
def test_little_markup_is_left_and_no_paragraph_is_lost(pattern, shared, tmp_path):
    dumps = sorted((shared / "corpus/xml").glob(pattern))
    revisions = (row for dump in dumps for row in sqlnorm.read(dump).to_arrow().to_pylist())
    wikitexts = {(row["page_id"], row["revision_id"]): row["revision_text"] for row in revisions}
    rows, report = extracted(tmp_path, *dumps)
    counts = tally((wikitexts[row["page_id"], row["revision_id"]], row["text"]) for row in rows)
    assert counts["paragraphs"] and not report.skipped
    assert counts["paragraphs lost"] == 0
    assert counts["with markup"] < counts["articles"] / 100
    assert counts["with emptied brackets"] < counts["articles"] / 100
    assert counts["numbers kept"] >= counts["numbers"] * 0.95
