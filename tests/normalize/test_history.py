"""A wiki's history in the sort and in Parquet: repeated revisions, scratch disk, and size."""

import random
import shutil
from xml.sax.saxutils import escape

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sqlnorm
from sqlnorm.normalize import forecast
from sqlnorm.normalize.history import HistoryShare
from sqlnorm.normalize.sort import compact
from sqlnorm.normalize.sort.spill import SpillFile
from sqlnorm.sinks import parquet


def write_history(folder, revisions):
    """A dump of (page id, revision id, text, comment) tuples, with a <page> for each."""
    pages = "".join(
        f"<page><title>Page {page}</title><ns>0</ns><id>{page}</id><revision><id>{number}</id>"
        "<timestamp>2020-01-02T03:04:05Z</timestamp><contributor><ip>192.0.2.1</ip></contributor>"
        f"{f'<comment>{comment}</comment>' if comment else ''}<text>{escape(text)}</text>"
        "</revision></page>\n"
        for page, number, text, comment in revisions
    )
    path = folder / "history.xml"
    path.write_bytes(f'<mediawiki version="0.11">\n{pages}</mediawiki>\n'.encode())
    return path


def edits(count, size):
    """The revisions of one page, each of which changes a few letters."""
    rng = random.Random(1)
    text, revisions = rng.randbytes(size // 2).hex(), []
    for number in range(1, count + 1):
        place = rng.randrange(size - 8)
        text = text[:place] + rng.randbytes(4).hex() + text[place + 8 :]
        revisions.append((1, number, text, ""))
    return revisions


def to_parquet(source, **options):
    """The report on the revisions, and their file."""
    output = source.with_name("out.parquet")
    report = sqlnorm.convert(source, output=output, table="revisions", force=True, **options)
    return report.tables[0], output


def revisions_in(path):
    names = ["page_id", "revision_id", "revision_text", "revision_comment"]
    return list(zip(*pq.read_table(path, columns=names).to_pydict().values(), strict=True))


@pytest.fixture
def small_spills(monkeypatch):
    monkeypatch.setattr(compact, "LEAST_SPILL_BYTES", 1)
    monkeypatch.setattr(compact, "BLOCK_BYTES", 5000)


@pytest.fixture
def scratch(monkeypatch):
    """The size that each spill file reached."""
    sizes, close = [], SpillFile.close
    monkeypatch.setattr(SpillFile, "close", lambda file: (sizes.append(file.size), close(file)))
    return sizes


@pytest.mark.usefixtures("small_spills")
@pytest.mark.parametrize("memory", ["100k", "1G"])
@pytest.mark.parametrize("order", ["adjacent", "at the end", "shuffled", "reversed"])
def test_an_unchanged_repeat_counts_once(order, memory, tmp_path):
    rng = random.Random(2)
    revisions = [(n // 9, n, "text " * (n % 300), "" if n % 3 else "why") for n in range(9, 309)]
    written = revisions + rng.choices(revisions, k=100)
    if order == "shuffled":
        rng.shuffle(written)
    elif order != "at the end":
        written.sort(key=lambda revision: revision[1], reverse=order == "reversed")
    table, output = to_parquet(write_history(tmp_path, written), memory=memory)
    assert revisions_in(output) == revisions
    assert table.rows == 300
    assert "left out 100 unchanged repeats of a row" in table.notes
    is_out_of_order = any(finding.kind == "row-order" for finding in table.findings)
    assert is_out_of_order == (order != "adjacent")


@pytest.mark.usefixtures("small_spills")
@pytest.mark.parametrize("memory", ["100k", "1G"])
@pytest.mark.parametrize("columns", [[], ["revision_id", "page_title"]])
def test_a_repeat_that_differs_names_its_key_and_its_columns(columns, memory, tmp_path):
    revisions = edits(300, 200)
    again = (1, 5, revisions[5][2], "now with a comment")
    dump = write_history(tmp_path, [*revisions, revisions[0], again])
    message = "page_id=1, revision_id=5, but differ in `revision_comment`, `revision_text`. "
    with pytest.raises(sqlnorm.DumpError, match=message):
        to_parquet(dump, memory=memory, columns=columns)


def test_repeats_count_once_under_a_filter_and_without_the_whole_key(tmp_path):
    dump = write_history(tmp_path, edits(9, 20) * 2)
    table, output = to_parquet(dump, columns=["revision_id"], where="revision_id > 6")
    assert pq.read_table(output).to_pydict() == {"revision_id": [7, 8, 9]}
    assert table.rows == 3


def test_history_is_small_on_the_scratch_disk_and_in_parquet(tmp_path, scratch):
    revisions = edits(160, 300_000)
    by_time = list(revisions)
    for place in range(0, 150, 5):
        by_time.insert(place + 7, by_time.pop(place))
    by_time.insert(2, by_time.pop())  # As an import gives old revisions new ids.
    dump = write_history(tmp_path, by_time)

    _, output = to_parquet(dump, memory="4M", threads=1)
    assert revisions_in(output) == revisions
    content = output.read_bytes()
    assert len(content) < 400_000  # Two row groups, which each start with 150 kB.
    assert 0 < max(scratch) < 200_000  # One stream.
    footer = pq.read_metadata(output)
    text = footer.row_group(0).column(footer.schema.names.index("revision_text"))
    assert not text.is_stats_set

    again = tmp_path / "again.parquet"
    sqlnorm.convert(output, output=again, memory="16M")
    assert again.read_bytes() == content
    assert 0 < scratch[-1] < 200_000


@pytest.mark.usefixtures("small_spills")
def test_rows_leave_the_memory_that_writing_needs(tmp_path, scratch):
    revisions = edits(20, 1000)
    dump = write_history(tmp_path, revisions)
    to_parquet(dump, memory="1G")
    assert not any(scratch)
    _, output = to_parquet(dump, memory="128M")
    assert any(scratch)
    assert revisions_in(output) == revisions


def test_history_is_small_although_its_first_pages_have_one_revision(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "GROUP_BYTES", 100_000)
    first_pages = [(n, n, random.Random(n).randbytes(5000).hex(), "") for n in range(1, 12)]
    later = [(20, 20 + number, text, "") for _, number, text, _ in edits(60, 50_000)]
    _, output = to_parquet(write_history(tmp_path, first_pages + later))
    assert revisions_in(output) == first_pages + later
    assert output.stat().st_size < 120_000  # The first pages take 55 kB, and one text 25 kB.


@pytest.mark.parametrize("batch_rows", [1, 2, 3, 6])
def test_the_share_of_history_does_not_depend_on_batches(batch_rows):
    rows = pa.record_batch(
        {"page_id": [1, 1, 2, 2, 2, 3], "revision_text": ["a", "bb", "ccc", None, "dddd", "e"]}
    )
    share = HistoryShare()
    for start in range(0, 7, batch_rows):
        share.add(HistoryShare.of(rows[start : start + batch_rows]))
    assert (share.following_bytes, share.all_bytes, share.history_column) == (6, 11, None)


@pytest.mark.usefixtures("small_spills")
def test_the_forecast_goes_by_how_history_really_compresses(tmp_path, monkeypatch):
    dump, usage = write_history(tmp_path, edits(150, 20_000)), shutil.disk_usage(tmp_path)
    monkeypatch.setattr(forecast, "_SAMPLE_BYTES", 12_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=300_000))
    sqlnorm.convert(dump, output=tmp_path, to="parquet", memory="1M")
    with pytest.raises(sqlnorm.OutputError, match="MB for the output"):
        sqlnorm.convert(dump, output=tmp_path, to="csv", compress="none", memory="1M")


@pytest.mark.usefixtures("small_spills")
def test_history_loads_into_postgres(tmp_path, postgres):
    texts = ["", "a\r\nb\rc\n", "\t\\t\\N\\", "\\.\n", "é <&> 😀" * 20_000]
    revisions = [(1, number, text, "") for number, text in enumerate(texts, 1)]
    sqlnorm.load(write_history(tmp_path, revisions * 2), into=postgres.url, memory="200k")
    loaded = postgres.query("SELECT revision_text FROM revisions ORDER BY revision_id")
    assert loaded == [(text,) for text in texts]
    counted = "SELECT row_count FROM sqlnorm_tables WHERE table_name = 'revisions'"
    assert postgres.query(counted) == [(5,)]
