"""Renders the pages and feeds. All text is escaped."""

import json
from datetime import UTC, datetime
from email.utils import format_datetime
from functools import cache

import jinja2

from sqlnorm.publishing.catalogs import iso_date
from sqlnorm.publishing.load_commands import load_commands
from sqlnorm.publishing.settings import Settings
from sqlnorm.text import counted, in_bytes, printable

_FORMAT_TITLES = {
    "csv": "CSV",
    "postgres": "Postgres",
    "mysql": "MySQL",
    "parquet": "Parquet",
    "jsonl": "JSONL",
}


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
    environment.globals["commands"] = load_commands
    return environment


def render(template: str, settings: Settings, folder: str, **facts: object) -> bytes:
    """`folder` is where in the site the page will be."""
    top = "/".join(".." for name in folder.split("/") if name) or "."
    base = settings.base_url.rstrip("/")
    page = _environment().get_template(template)
    return page.render(settings=settings, top=top, base=base, **facts).encode()
