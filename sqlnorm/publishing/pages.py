"""Renders the pages and feeds. All text is escaped."""

import json
from datetime import UTC, datetime
from email.utils import format_datetime
from functools import cache

import jinja2

from sqlnorm.publishing.catalogs import iso_date
from sqlnorm.publishing.manifest import Table
from sqlnorm.publishing.settings import Settings
from sqlnorm.sinks import UNPACK_COMMANDS
from sqlnorm.text import counted, in_bytes, printable

_FORMAT_TITLES = {
    "csv": "CSV",
    "postgres": "Postgres",
    "mysql": "MySQL",
    "parquet": "Parquet",
    "jsonl": "JSONL",
}


def commands(table: Table, folder: str) -> dict[str, str]:
    """What a reader can paste. Names and addresses hold nothing that needs quoting."""
    urls = {
        name: [f"{folder}/{file.name}" for file in files]
        for name, files in table.files_by_format().items()
    }
    found = {}
    for name, client in (("postgres", "psql DB"), ("mysql", "mysql DB")):
        if parts := urls.get(name):
            unpack = UNPACK_COMMANDS.get(parts[0].rpartition(".")[2])
            found[_FORMAT_TITLES[name]] = " | ".join(filter(None, (_curl(parts), unpack, client)))
    if parts := urls.get("parquet"):
        listed = repr(parts if parts[1:] else parts[0])
        found["DuckDB"] = f"SELECT * FROM read_parquet({listed}) LIMIT 10;"
        found["pandas"] = (
            f"pd.concat(map(pd.read_parquet, {listed}), ignore_index=True)"
            if parts[1:]
            else f"pd.read_parquet({listed})"
        )
    elif parts := urls.get("csv"):
        # By default pandas would take a title like "NaN" for a missing value.
        read = "pd.read_csv(url, keep_default_na=False)"
        found["pandas"] = f"pd.concat([{read} for url in {parts!r}], ignore_index=True)"
    return found


def _curl(parts: list[str]) -> str:
    if len(parts) == 1:
        return f"curl -fsS {parts[0]}"
    numbered = parts[0].replace(".part-0001-", f".part-[0001-{len(parts):04}]-")
    return f"curl -fsS --fail-early '{numbered}'"


def _rss_time(time: str) -> str:
    return format_datetime(datetime.fromisoformat(time).replace(tzinfo=UTC), usegmt=True)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    environment.filters |= {
        "bytes": in_bytes,
        "counted": counted,
        "day": iso_date,
        "format_title": _FORMAT_TITLES.get,
        "key": lambda values: printable(json.dumps(values, ensure_ascii=False)[1:-1]),
        "number": "{:,}".format,
        "printable": printable,
        "rss_time": _rss_time,
    }
    environment.globals["commands"] = commands
    return environment


def render(template: str, settings: Settings, folder: str, **facts: object) -> bytes:
    """`folder` is where in the site the page will be."""
    top = "/".join(".." for name in folder.split("/") if name) or "."
    base = settings.base_url.rstrip("/")
    page = _environment().get_template(template)
    return page.render(settings=settings, top=top, base=base, **facts).encode()
