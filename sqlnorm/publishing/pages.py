"""Renders the pages and feeds. All text is escaped."""

import json
from datetime import UTC, datetime
from email.utils import format_datetime
from functools import cache

import jinja2

from sqlnorm.formats import FORMATS
from sqlnorm.messages import counted, format_size, printable
from sqlnorm.publishing.catalogs import iso_date
from sqlnorm.publishing.config import PublishConfig
from sqlnorm.publishing.load_commands import load_commands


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
        "bytes": format_size,
        "counted": counted,
        "day": iso_date,
        "format_title": lambda name: FORMATS[name].title,
        "key": lambda values: printable(json.dumps(values, ensure_ascii=False)[1:-1]),
        "number": "{:,}".format,
        "printable": printable,
        "rss_time": _rss_time,
    }
    environment.globals["commands"] = load_commands
    return environment


def render(template: str, settings: PublishConfig, folder: str, **facts: object) -> bytes:
    """`folder` is where in the site the page will be."""
    top = "/".join(".." for name in folder.split("/") if name) or "."
    base = settings.base_url.rstrip("/")
    page = _environment().get_template(template)
    return page.render(settings=settings, top=top, base=base, **facts).encode()
