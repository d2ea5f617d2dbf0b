"""`sqlnorm.extract`."""

import os
import time
from collections.abc import Sequence
from pathlib import Path

from sqlnorm.commands import command
from sqlnorm.commands.source_options import SourceOptions
from sqlnorm.errors import UsageError
from sqlnorm.extracting import lists
from sqlnorm.extracting.choosing import Choice
from sqlnorm.extracting.destination import ExtractOptions
from sqlnorm.extracting.extraction import extract_articles
from sqlnorm.messages import name_of
from sqlnorm.normalize.planner import Planner
from sqlnorm.options import Location, Names, Resources, Size, as_tuple
from sqlnorm.progress import Progress
from sqlnorm.reports import ExtractReport
from sqlnorm.runtime.workspace import Workspace
from sqlnorm.wiki.articles.rules import Rules

Files = Location | Sequence[Location]  # One path, or several.


@command
def extract(
    *sources: Location,
    output: Location,
    titles: Files = (),
    wikipedia_urls: Files = (),
    wikidata_qids: Files = (),
    osm_tags: Files = (),
    category: Names = (),
    depth: int = 0,
    images: bool = False,
    rules: Files = (),
    licence: str | None = None,
    force: bool = False,
    allow_incomplete: bool = False,
    mirror: str | None = None,
    memory: Size | None = None,
    temp_dir: Location | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> ExtractReport:
    """Write articles as clean text and HTML: to JSONL, Parquet, a folder or a ZIM file.

    Each keyword is the option of that name in `sqlnorm extract --help`. `titles`,
    `wikipedia_urls`, `wikidata_qids` and `osm_tags` take the paths of files that list articles.
    Without any of these or `category`, every article is written.
    """
    start = time.monotonic()
    if depth < 0:
        raise UsageError("--depth must be 0 or more.")
    if depth and not category:
        raise UsageError("--depth counts levels of subcategories, so it needs --category.")
    requests = [lists.Request(name, category=name) for name in as_tuple(category)]
    list_files = [
        (read, path)
        for read, files in [
            (lists.read_titles, titles),
            (lists.read_urls, wikipedia_urls),
            (lists.read_items, wikidata_qids),
            (lists.read_osm_tags, osm_tags),
        ]
        for path in _paths(files)
    ]
    for read, path in list_files:
        requests += read(path)
    if list_files and not requests:
        raise UsageError(f"{name_of(list_files[0][1])} has no entries, so no article is chosen.")
    choice = Choice(requests, depth) if requests else None
    options = ExtractOptions(output, Rules(_paths(rules)), images, licence, force, allow_incomplete)
    with Workspace(
        Resources(memory, temp_dir, threads), progress, Path(output).parent
    ) as workspace:
        found = SourceOptions(mirror=mirror).find_sources(sources, Planner(), workspace)
        report = extract_articles(found, choice, options, workspace)
    report.seconds = round(time.monotonic() - start, 3)
    return report


def _paths(files: Files) -> list[Path]:
    return [Path(files)] if isinstance(files, str | os.PathLike) else [Path(each) for each in files]
