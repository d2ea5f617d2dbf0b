"""XML dumps: beside mwxml and lxml, the size of history and of its changes, and memory."""

import statistics
import time
from collections.abc import Callable, Iterator
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

import duckdb
import polars as pl
import pyarrow.parquet as pq

import sqlnorm
from benchmarks import measuring
from benchmarks.files import converting
from benchmarks.inputs import written_once
from benchmarks.measuring import Bench, Side, rival
from benchmarks.synthetic.wiki import HEAD, TAIL, Article, Wiki
from harness.paths import SHARED
from sqlnorm.runtime.decompression import read_chunks, zstd

ARTICLES = SHARED / "corpus/xml/enwiki-pages-articles1-shortened.xml.bz2"
ANARCHISM = SHARED / "corpus/xml/enwiki-Anarchism-history.xml.7z"

_MEMORY = "--memory=256M"


@cache
def real_articles() -> list[Article]:
    """The real pages that the generated wikis are made from."""
    rows = sqlnorm.read(ARTICLES).to_arrow().to_pylist()
    return [Article(row["page_full_title"], row["revision_text"]) for row in rows]


def xml_dump(path: Path, pages: Iterator[str]) -> Path:
    """An XML dump of these pages, unless an earlier run has written it."""
    return written_once(path, chain([HEAD], pages, [TAIL]))


def _against_peers(bench: Bench, title: str, dump: Path, times_faster: int) -> None:
    ours_out, their_out = bench.folder / "ours.parquet", bench.folder / "theirs.parquet"
    ours = converting("sqlnorm", dump, ours_out)
    script = Side("an lxml script", [rival("lxml_script", dump, their_out)], their_out)
    mwxml = Side("mwxml, only iterating", [rival("mwxml", dump)])
    size = sum(map(len, read_chunks(dump)))
    bench.race(f"{size / 1e6:.0f} MB of {title}, to Parquet", ours, script, mwxml, most_runs=3)
    columns = pq.read_schema(their_out).names
    expected = pq.read_table(their_out).to_pydict()
    assert pq.read_table(ours_out, columns=columns).to_pydict() == expected
    bench.at_least("times as fast as mwxml", mwxml.seconds / ours.seconds, times_faster)
    bench.at_least("times as fast as the script", script.seconds / ours.seconds, 1)


def xml(bench: Bench) -> None:
    """Compare `convert` with mwxml and with an lxml script."""
    articles = xml_dump(bench.folder / "articles.xml.bz2", Wiki(real_articles(), 10_300).current())
    _against_peers(bench, "articles in bz2", articles, 5)
    stubs = xml_dump(bench.folder / "stubs.xml.gz", Wiki(real_articles(), 26_000).stubs())
    _against_peers(bench, "stubs in gzip", stubs, 25)


def _milliseconds(get_text: Callable[[int], str], texts: dict[int, str]) -> float:
    """The median time to get one revision's text, with the file opened anew each time."""
    times = []
    for revision_id, text in texts.items():
        start = time.perf_counter()
        found = get_text(revision_id)
        times.append(1000 * (time.perf_counter() - start))
        assert found == text
    return statistics.median(times)


def _time_lookups(bench: Bench, file: Path) -> None:
    def by_duckdb(revision_id: int) -> Any:
        query = f"SELECT revision_text FROM '{file}' WHERE revision_id = {revision_id}"
        return duckdb.sql(query).fetchall()[0][0]

    def by_polars(revision_id: int) -> Any:
        row = pl.scan_parquet(file).filter(pl.col("revision_id") == revision_id)
        return row.select("revision_text").collect().item()

    def by_pyarrow(revision_id: int) -> Any:
        wanted = [("revision_id", "=", revision_id)]
        return pq.read_table(file, columns=["revision_text"], filters=wanted)[0][0].as_py()

    sample = f"SELECT revision_id, revision_text FROM '{file}' WHERE revision_id % 500 = 0"
    texts = dict(duckdb.sql(sample).fetchall())
    for name, get_text in [("DuckDB", by_duckdb), ("Polars", by_polars), ("pyarrow", by_pyarrow)]:
        bench.at_most(f"one revision by {name}, in ms", _milliseconds(get_text, texts), 50)


def _copies_of_anarchism(folder: Path, count: int) -> Path:
    """The page again and again, under other ids."""
    path = folder / f"anarchism-{count}.xml.zst"
    if not path.exists():
        chunks = read_chunks(ANARCHISM)
        start = next(chunks)
        compressor = zstd.ZstdCompressor(3)
        rest = b"".join(map(compressor.compress, chunks)) + compressor.flush()
        starts = (start.replace(b"<id>12</id>", b"<id>%d</id>" % (12 + n), 1) for n in range(count))
        path.write_bytes(b"".join(zstd.compress(each) + rest for each in starts))
    return path


def history(bench: Bench) -> None:
    """Measure a page's whole history as Parquet: its size, lookups in it, and peak memory."""
    out = bench.folder / "ours.parquet"
    side = converting("sqlnorm", ANARCHISM, out)
    bench.race("Anarchism's history, 1,053 MB in 7z, to Parquet", side, most_runs=3)
    bench.at_most("size in MB", side.size / 1e6, 4.5)
    _time_lookups(bench, out)

    once, ten_times = (
        converting(name, _copies_of_anarchism(bench.folder, count), out.with_stem(name), _MEMORY)
        for name, count in [("once", 1), ("ten times", 10)]
    )
    bench.race(f"The same page, with {_MEMORY}", once, ten_times, most_runs=1)
    bench.at_most("peak memory at ten times the size", ten_times.peak_bytes / once.peak_bytes, 1.2)


def xml_changes(bench: Bench) -> None:
    """Compare the size of a change set with that of the whole file."""
    out, changes = bench.folder / "ours.parquet", bench.folder / "changes.parquet"
    for kind, pages in [(Wiki.current, 10_300), (Wiki.stubs, 26_000), (Wiki.history, 2000)]:
        old, new = (
            xml_dump(
                bench.folder / f"{kind.__name__}-{state}.xml.zst",
                kind(Wiki(real_articles(), pages, is_later=state == "later")),
            )
            for state in ("earlier", "later")
        )
        full = converting("convert", new, out)
        command = measuring.sqlnorm("diff", old, new, "-o", changes, "--quiet")
        diff = Side("diff", [command], changes)
        title = f"{kind.__name__}: 1% new revisions, and 0.1% of {pages:,} pages moved"
        bench.race(title, full, diff, most_runs=1)
        bench.at_most("the change set against the full file", diff.size / full.size, 0.05)
