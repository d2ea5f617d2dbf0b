"""Large sites, made by copying one published run's manifest. They have pages, and no data."""

import copy
import dataclasses
import itertools
import string

from sqlnorm.publishing.config import PublishConfig
from sqlnorm.publishing.manifest import PublishedChanges, PublishedTable
from sqlnorm.publishing.site import locked_site
from sqlnorm.publishing.stored_manifest import manifest_to_json, read_manifest

LONG_NAME = "zh_classical_and_a_very_long_namewikisource"
_LANGUAGES = ["".join(pair) for pair in itertools.product(string.ascii_lowercase, "aeinors")]
WIKIS = [f"{code}{project}" for code in _LANGUAGES for project in ("wiki", "wikibooks")][:299]
WIKIS.append(LONG_NAME)
DATES = [f"{year}{month:02}01" for year in (2023, 2024, 2025) for month in range(1, 13)]
HISTORY = "content-history"
PARTS = 870


def _copy_of(manifest, wiki, date):
    run = read_manifest(manifest, str(manifest))
    stem = f"{run.wiki}-{run.date}"

    def renamed(file):
        return dataclasses.replace(file, name=file.name.replace(stem, f"{wiki}-{date}"))

    run.wiki, run.date, run.torrent = wiki, date, renamed(run.torrent)
    for table in run.tables.values():
        table.files = [renamed(file) for file in table.files]
    return run


def _write(root, runs):
    (root / ".sqlnorm").mkdir(parents=True)
    for run in runs:
        (root / run.folder).mkdir(parents=True)
        (root / run.folder / "manifest.json").write_bytes(manifest_to_json(run))
    return locked_site(PublishConfig(source=str(root.parent / "dumps"), output=str(root)))


def site_of_300_wikis(manifest, root):
    """Every third wiki has `redirect`, and in the second `page` failed.

    To save time, it has only the pages that cover all wikis.
    """
    runs = [_copy_of(manifest, wiki, DATES[-1]) for wiki in WIKIS]
    for number, run in enumerate(runs):
        if number % 3:
            del run.tables["redirect"]
    runs[1].tables["page"] = PublishedTable("failed")
    with _write(root, runs) as site:
        site.write_site_indexes()


def site_of_36_runs(manifest, root):
    """In xxwiki's newest run `redirect` failed, and there is an XML dump of 870 parts."""
    runs = [_copy_of(manifest, "xxwiki", date) for date in DATES]
    for before, run in itertools.pairwise(runs):
        page = run.tables["page"]
        file = dataclasses.replace(page.files[0], name=run.layout.changes("page", before.date))
        page.changes = PublishedChanges(before.date, file, inserted=1204, updated=56, deleted=7)
        reason = "the key was (`rd_from`)"
        run.tables["redirect"].changes = PublishedChanges(before.date, why_not_comparable=reason)
    newest = runs[-1]
    newest.tables["redirect"], newest.torrent = PublishedTable("failed"), None
    history = newest.tables[HISTORY] = copy.copy(newest.tables["page"])
    (part,) = history.files_by_format()["parquet"]
    stem = newest.layout.stem(HISTORY)
    names = [f"{stem}.part-{n:04}-of-{PARTS:04}.parquet" for n in range(1, PARTS + 1)]
    history.files = [dataclasses.replace(part, name=name, size=2_345_678_901) for name in names]
    history.changes, history.reference, history.rows = None, None, 1_234_567_890
    with _write(root, runs) as site:
        site.recover()
