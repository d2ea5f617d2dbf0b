"""Finds out which wiki and date a source is from."""

import re

from sqlnorm.model.database import Origin

_STEM = re.compile(r"(?P<wiki>[a-z][a-z0-9_]*)-(?:(?P<date>\d{8})|latest)(?:-|$)")
_HEADER = re.compile(rb"^-- Host: \S+\s+Database: (\w+)\r?$", re.MULTILINE)


def origin_in_name(stem: str) -> Origin | None:
    """The wiki and date in a name such as enwiki-20260101-page."""
    found = _STEM.match(stem)
    return Origin(found["wiki"], found["date"]) if found else None


def origin_in_header(head: bytes) -> Origin:
    """The database that mysqldump names in the first lines of a dump."""
    found = _HEADER.search(head)
    return Origin(found[1].decode()) if found else Origin()
