"""`sqlnorm extract`."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import click

import sqlnorm
from sqlnorm.cli import options, printing
from sqlnorm.cli.bars import progress_bars
from sqlnorm.messages import abridged, counted
from sqlnorm.reports import ExtractReport

_MOST_LINES = 10  # The summary shows this many entries of each list.


def _files(name: str, help: str) -> options.Decorator:
    return click.option(name, multiple=True, type=click.Path(dir_okay=False), help=help)


@click.command()
@options.sources
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(),
    help="A .jsonl, .parquet or .zim file, or a folder for HTML pages. With -, JSONL goes to "
    "stdout.",
)
@_files("--titles", "Take the titles in this file, one on each line.")
@_files("--wikipedia-urls", "Take the article URLs in this file, one on each line.")
@_files(
    "--wikidata-qids",
    "Take the Wikidata ids in this file, one on each line. Needs the SQL dump page_props.",
)
@_files("--osm-tags", "Take the articles in the columns wikidata and wikipedia of this TSV file.")
@click.option(
    "--category",
    multiple=True,
    metavar="NAME",
    help="Take the articles in this category. Needs the SQL dumps page, categorylinks and "
    "linktarget.",
)
@click.option(
    "--depth",
    type=int,
    default=0,
    metavar="N",
    help="With --category, also take N levels of subcategories.",
)
@click.option("--images", is_flag=True, help="Keep images, as links with their captions.")
@_files("--rules", "Turn more templates into text, by the rules in this TOML file.")
@click.option(
    "--licence",
    metavar="NAME",
    help="The licence that HTML and ZIM pages state, for a wiki that is not Wikimedia's.",
)
@options.force
@click.option("--allow-incomplete", is_flag=True, help="Accept a truncated XML dump.")
@options.mirror
@options.resources
@options.summary
def extract(sources: tuple[str, ...], as_json: bool, quiet: bool, **keywords: Any) -> None:
    """Write articles as clean text and HTML.

    SOURCE is a wiki's XML dump, or the Parquet that `convert` made of it. Every article is written,
    unless options choose some. Those options can be repeated and combined. If one needs SQL dumps,
    give them as further sources.

    \b
    Examples:
      sqlnorm extract simplewiki:pages-articles -o articles.jsonl.zst
      sqlnorm extract dump.xml.bz2 --titles titles.txt -o pages/
      sqlnorm extract dumps/ --category Birds --depth 2 -o birds.zim
    """
    options.require_one_use_of_stdout(as_json, keywords["output"])
    with progress_bars(quiet, keywords["output"]) as progress:
        report = sqlnorm.extract(*sources, progress=progress, **keywords)
    printing.show(report, _summary(report), as_json, quiet)


def _summary(report: ExtractReport) -> Iterator[str]:
    articles = counted(report.written + report.unchanged, "article")
    yield printing.headline(f"Extracted {articles} of {abridged(report.wikis)}", report.seconds)
    yield from _shortened("missing", [f"{each.asked}: {each.message}" for each in report.not_found])
    skipped = [f"{each.title} ({each.wiki}): {each.message}" for each in report.skipped]
    yield from _shortened("skipped", skipped)
    if templates := report.templates_without_rule:
        commonest = islice(templates.items(), _MOST_LINES)
        counts = ", ".join(f"{name} ({count:,})" for name, count in commonest)
        kinds = counted(len(templates), "kind")
        text = f"{kinds} of template with no rule (see --rules). Most used: {counts}"
        yield printing.entry("dropped", text)
    yield from printing.entries("note", report.notes)
    for file in report.files:
        yield printing.file_entry("wrote", file.path, file.bytes)
    if report.folder:
        pages = counted(report.written, "HTML page")
        if report.unchanged or report.removed:
            pages += f" ({report.unchanged:,} unchanged, {report.removed:,} removed)"
        yield printing.entry("wrote", f"{report.folder}: {pages}")
    yield from _shortened("open", report.contents)


def _shortened(label: str, lines: Sequence[str]) -> Iterator[str]:
    yield from printing.entries(label, lines[:_MOST_LINES])
    if len(lines) > _MOST_LINES:
        yield printing.entry(label, f"and {len(lines) - _MOST_LINES:,} more, which --json lists")
