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

_MOST_LINES = 10  # Of each list in the summary.


def _files(name: str, help: str) -> options.Decorator:
    return click.option(name, multiple=True, type=click.Path(dir_okay=False), help=help)


@click.command()
@options.sources
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(),
    help="A .jsonl, .parquet or .zim file, a folder for HTML pages, or - for JSONL.",
)
@_files("--titles", "Take the articles with these titles, one on each line.")
@_files("--wikipedia-urls", "Take the articles at these addresses, one on each line.")
@_files("--wikidata-qids", "Take the articles of these Wikidata ids. Needs page_props.")
@_files("--osm-tags", "Take the articles in this TSV's columns wikidata and wikipedia.")
@click.option(
    "--category",
    multiple=True,
    metavar="NAME",
    help="Take the articles in this category. Needs page, categorylinks and linktarget.",
)
@click.option(
    "--depth", type=int, default=0, metavar="N", help="Levels of subcategories.  [default: 0]"
)
@click.option("--images", is_flag=True, help="Keep images, as links with their captions.")
@_files("--rules", "Add these rules for templates, in TOML.")
@click.option("--licence", metavar="NAME", help="The licence of a wiki that is not Wikimedia's.")
@options.force
@click.option("--allow-incomplete", is_flag=True, help="Accept a truncated XML dump.")
@options.mirror
@options.resources
@options.summary
def extract(sources: tuple[str, ...], as_json: bool, quiet: bool, **keywords: Any) -> None:
    """Write articles as clean text and HTML.

    The sources are XML dumps or their Parquet, with SQL dumps if the choice needs them. Options
    that choose articles can be repeated and combined. Without any, every article is written.

    \b
    Examples:
      sqlnorm extract simplewiki:pages-articles -o articles.jsonl.zst
      sqlnorm extract dumps/ --wikidata-qids ids.txt -o descriptions/
    """
    options.require_one_use_of_stdout(as_json, keywords["output"])
    with progress_bars(quiet) as progress:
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
        text = f"{counted(len(templates), 'template')} without a rule. The commonest: {counts}"
        yield printing.entry("dropped", text)
    yield from printing.entries("note", report.notes)
    for file in report.files:
        yield printing.file_entry("wrote", file.path, file.bytes)
    if report.folder:
        pages = counted(report.written, "page")
        others = f"{report.unchanged:,} unchanged, {report.removed:,} removed"
        yield printing.entry("wrote", f"{report.folder}: {pages} ({others})")


def _shortened(label: str, lines: Sequence[str]) -> Iterator[str]:
    yield from printing.entries(label, lines[:_MOST_LINES])
    if len(lines) > _MOST_LINES:
        yield printing.entry(label, f"and {len(lines) - _MOST_LINES:,} more, which --json lists")
