"""`extract` beside wikiextractor and strip_code, and finding articles through an index."""

import json
import random
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path

import sqlnorm
from benchmarks import measuring
from benchmarks.cleanliness import tally
from benchmarks.measuring import Bench, Side, rival
from benchmarks.synthetic.wiki import Article, Wiki
from benchmarks.xml_dumps import ARTICLES, real_articles, xml_dump
from sqlnorm.runtime.decompression import read_chunks
from sqlnorm.runtime.machine import usable_cores

_PAGES, _CHOSEN = 200_000, 1000
_SHORT_PAGE = 600  # Characters. With whole articles, 200,000 pages would take half an hour.


def _ours(name: str, dump: Path, out: Path, *options: str | Path) -> Side:
    return Side(name, [measuring.sqlnorm("extract", dump, "-o", out, "--quiet", *options)], out)


def _sides(bench: Bench, dump: Path) -> tuple[Side, Side, Side]:
    cores = str(usable_cores())
    folder, stripped = bench.folder / "wikiextractor", bench.folder / "stripped.jsonl"
    command = [sys.executable, "-m", "wikiextractor.WikiExtractor", dump, "-o", folder, "--json"]
    command += ["--quiet", "--no-templates", "--html-safe=", "--bytes=1G", "--processes", cores]
    return (
        _ours("sqlnorm", dump, bench.folder / "ours.jsonl"),
        Side(
            "wikiextractor",
            [command],
            folder / "AA/wiki_00",
            before=lambda: shutil.rmtree(folder, ignore_errors=True),
        ),
        Side("strip_code", [rival("strip_code", dump, stripped, cores)], stripped),
    )


def _prose() -> list[Article]:
    return [
        article
        for article in real_articles()
        if ":" not in article.title and not article.text.upper().startswith("#REDIRECT")
    ]


def _quality(bench: Bench) -> None:
    articles = _prose()
    dump = xml_dump(bench.folder / "prose-once.xml.bz2", Wiki(articles, len(articles)).current())
    print(f"\nThe {len(articles)} articles of {ARTICLES.name}")
    sides, counts = _sides(bench, dump), []
    for side in sides:
        side.run()
        assert side.output
        rows = map(json.loads, side.output.read_bytes().splitlines())
        texts = {row["title"]: row["text"] for row in rows}
        counts.append(tally((each.text, texts.get(each.title, "")) for each in articles))
        print(f"  {side.name:30}", ", ".join(f"{n} {what}" for what, n in counts[-1].items()))
    ours, *theirs = counts
    for fault in ("with markup", "with emptied brackets", "paragraphs lost"):
        bench.at_most(fault, ours[fault], min(each[fault] for each in theirs))
    bench.at_least("share of numbers kept", ours["numbers kept"] / ours["numbers"], 0.95)


def _speed(bench: Bench) -> None:
    dump = xml_dump(bench.folder / "prose.xml.bz2", Wiki(_prose(), 600).current())
    ours, wikiextractor, strip_code = _sides(bench, dump)
    size = sum(map(len, read_chunks(dump)))
    title = f"{size / 1e6:.0f} MB of articles in bz2, on all cores"
    bench.race(title, ours, wikiextractor, strip_code, most_runs=2)
    bench.at_least("times as fast as strip_code", strip_code.seconds / ours.seconds, 1)
    print(f"  times as fast as wikiextractor: {wikiextractor.seconds / ours.seconds:.3f}")


def _short_articles() -> Iterable[Article]:
    for article in _prose():
        for paragraph in article.text.split("\n\n"):
            if paragraph[:1].isalpha() and len(paragraph) <= _SHORT_PAGE:
                yield Article(article.title, paragraph)


def _lookup(bench: Bench) -> None:
    dump = bench.folder / "benchwiki-20260101-pages-articles-multistream.xml.bz2"
    articles = list(_short_articles())
    if not dump.exists():
        xml = xml_dump(bench.folder / "short.xml.zst", Wiki(articles, _PAGES).current())
        sqlnorm.convert(xml, output=dump)
    ids = random.Random(1).sample(range(len(articles) + 1, _PAGES), _CHOSEN)
    titles, out = bench.folder / "titles.txt", bench.folder / "ours.jsonl"
    titles.write_text("".join(f"{articles[n % len(articles)].title} ({n})\n" for n in ids))
    bare = bench.folder / "without-index.xml.bz2"
    shutil.copy(dump, bare)
    everything = _ours("all articles", dump, bench.folder / "all.jsonl")
    searched = _ours(f"{_CHOSEN:,}, without the index", bare, out, "--titles", titles)
    indexed = _ours(f"{_CHOSEN:,}, through the index", dump, out, "--titles", titles)
    title = f"A multistream file of {_PAGES:,} short pages"
    bench.race(title, everything, searched, indexed, most_runs=1)
    assert len(out.read_bytes().splitlines()) == _CHOSEN
    bench.at_most("the chosen against all articles", indexed.seconds / everything.seconds, 0.2)


def extract(bench: Bench) -> None:
    """Measure how clean and how fast `extract` is, and what an index saves."""
    _quality(bench)
    _speed(bench)
    _lookup(bench)
