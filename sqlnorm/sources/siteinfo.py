"""A wiki's namespace names."""

import gzip
import json
import zlib

from sqlnorm.errors import DumpError
from sqlnorm.model.database import Namespace, Origin
from sqlnorm.sources.base import Source

_SUBJECTS = {
    2: "User",
    4: "Project",
    6: "File",
    8: "MediaWiki",
    10: "Template",
    12: "Help",
    14: "Category",
}
_CANONICAL = {-2: "Media", -1: "Special", 0: "", 1: "Talk"} | {
    number + offset: name + suffix
    for number, name in _SUBJECTS.items()
    for offset, suffix in ((0, ""), (1, "_talk"))
}


CANONICAL = tuple(Namespace(number, name, name) for number, name in _CANONICAL.items())


def namespaces_beside(source: Source, run: Origin) -> tuple[Namespace, ...] | None:
    """From the run's siteinfo-namespaces file, if it is in the source's folder."""
    if not run.wiki or not source.paths:
        return None
    name = f"{run.wiki}-{run.date or 'latest'}-siteinfo-namespaces.json.gz"
    if not (path := source.paths[0].with_name(name)).is_file():
        return None
    try:
        listed = json.loads(gzip.decompress(path.read_bytes()))["query"]["namespaces"].values()
        return tuple(sorted(map(_namespace, listed))) or None
    except (
        OSError,
        EOFError,
        zlib.error,
        ValueError,
        KeyError,
        TypeError,
        AttributeError,
    ) as error:
        raise DumpError(f"{path} is damaged ({error!r}). Download it again.") from None


def _namespace(entry: dict[str, str]) -> Namespace:
    name = entry["*"] if "*" in entry else entry["name"]  # The API has two formats.
    names = (text.replace(" ", "_") for text in (name, entry.get("canonical", name)))
    return Namespace(int(entry["id"]), *names)
