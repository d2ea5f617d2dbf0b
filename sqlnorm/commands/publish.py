"""`sqlnorm.publish`."""

from pathlib import Path

from sqlnorm.commands import command
from sqlnorm.options import Location, Names, Size
from sqlnorm.progress import Progress
from sqlnorm.publishing.config_file import read_settings
from sqlnorm.publishing.dry_run import preview
from sqlnorm.publishing.publisher import Publisher
from sqlnorm.publishing.site import locked_site
from sqlnorm.publishing.upstream import require_folder_or_url
from sqlnorm.reports import PublishReport


@command
def publish(
    source: Location | None = None,
    *,
    config: Location | None = None,
    output: Location | None = None,
    wikis: Names = (),
    date: str | None = None,
    tables: Names = (),
    extra_tables: Names = (),
    withdraw: Names = (),
    keep_columns: Names = (),
    drop_columns: Names = (),
    wiki: dict[str, dict[str, str | list[str]]] | None = None,
    formats: Names = (),
    xml_formats: Names = (),
    compress: str | None = None,
    level: int | None = None,
    part_size: Size | None = None,
    max_diff_size: Size | None = None,
    keep: int | None = None,
    base_url: str | None = None,
    title: str | None = None,
    publisher: str | None = None,
    license: str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    stall_seconds: float | None = None,
    memory: Size | None = None,
    temp_dir: Location | None = None,
    threads: int | None = None,
    dry_run: bool = False,
    progress: Progress | None = None,
) -> PublishReport:
    """Bring a static site of normalized tables up to date.

    The keywords are the settings of the TOML file `config`, and override it; docs/publishing.md
    describes them. A job that fails stops no other and raises nothing: see the report's `failures`.
    With `dry_run`, the report says what would be done, and nothing is changed.
    """
    given = {
        "source": source,
        "output": output,
        "wikis": wikis,
        "date": date,
        "tables": tables,
        "extra_tables": extra_tables,
        "withdraw": withdraw,
        "keep_columns": keep_columns,
        "drop_columns": drop_columns,
        "wiki": wiki,
        "formats": formats,
        "xml_formats": xml_formats,
        "compress": compress,
        "level": level,
        "part_size": part_size,
        "max_diff_size": max_diff_size,
        "keep": keep,
        "base_url": base_url,
        "title": title,
        "publisher": publisher,
        "license": license,
        "jobs": jobs,
        "scheduler": scheduler,
        "stall_seconds": stall_seconds,
        "memory": memory,
        "temp_dir": temp_dir,
        "threads": threads,
    }
    settings = read_settings(config, given)
    if settings.source and not Path(settings.output).exists():
        require_folder_or_url(settings.source)  # Or a typing mistake would leave an empty site.
    if dry_run:
        return preview(settings, progress or Progress())
    with locked_site(settings) as site:
        return Publisher(site, settings, progress or Progress()).publish()
