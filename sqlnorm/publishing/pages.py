"""Renders the pages and feeds. All text is escaped."""

import json
from datetime import UTC, datetime
from email.utils import format_datetime
from functools import cache
from pathlib import Path

import jinja2

from sqlnorm.formats import FORMATS
from sqlnorm.messages import counted, format_size, printable
from sqlnorm.mirror import layout, xml_dumps
from sqlnorm.publishing.config import PublishConfig
from sqlnorm.publishing.load_commands import load_commands
from sqlnorm.publishing.manifest import newest_run_of_each_table

# It tells generated pages from any that the site's owner put beside them.
_GENERATOR_TAG = '<meta name="generator" content="sqlnorm">'


def _rss_time(time: str) -> str:
    return format_datetime(datetime.fromisoformat(time).replace(tzinfo=UTC), usegmt=True)


def _format_title(name: str) -> str:
    """A format's title. A site may hold a format that only a newer sqlnorm knows."""
    return FORMATS[name].title if name in FORMATS else name


def _key_text(values: list[object]) -> str:
    """A key's values, as in a JSON list but without its brackets."""
    return printable(json.dumps(values, ensure_ascii=False)[1:-1])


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
        "day": layout.iso_date,
        "format_title": _format_title,
        "key": _key_text,
        "newest_run_of_each_table": newest_run_of_each_table,
        "number": "{:,}".format,
        "printable": printable,
        "rss_time": _rss_time,
    }
    environment.globals |= {
        "commands": load_commands,
        "enumerate": enumerate,
        "generator_tag": _GENERATOR_TAG,
        "layout": layout,
        "xml": xml_dumps,
        "zip": zip,
    }
    return environment


def is_generated_page(path: Path) -> bool:
    """Whether a file is a page that `render` made."""
    return path.is_file() and _GENERATOR_TAG.encode() in path.read_bytes()


def render(template: str, settings: PublishConfig, folder: str, **variables: object) -> bytes:
    """Render a template for a page that will be in `folder`, from the top of the site."""
    top = "/".join(".." for name in folder.split("/") if name) or "."
    base = settings.base_url.rstrip("/")
    page = _environment().get_template(template)
    return page.render(settings=settings, top=top, base=base, **variables).encode()
