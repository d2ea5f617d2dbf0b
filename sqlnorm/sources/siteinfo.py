"""A wiki's namespace names."""

import gzip
import json
import zlib

from sqlnorm.errors import DumpError
from sqlnorm.messages import name_of, parsing_problem
from sqlnorm.model.database import Namespace, Origin, SiteInfo
from sqlnorm.model.namespaces import CANONICAL
from sqlnorm.sources.base import Source

_DAMAGE = (OSError, EOFError, zlib.error, ValueError, KeyError, TypeError, AttributeError)


def namespaces_beside(source: Source, origin: Origin) -> tuple[Namespace, ...] | None:
    """The namespaces in the run's siteinfo-namespaces file in the source's folder, or its own."""
    return _namespaces_in_file(source, origin) or _namespaces_in_xml(origin.site)


def _namespaces_in_xml(site: SiteInfo | None) -> tuple[Namespace, ...] | None:
    if not site:
        return None
    canonical_names = {known.id: known.canonical_name for known in CANONICAL}
    namespaces = []
    for listed in site.namespaces:
        name = listed.name.replace(" ", "_")
        namespaces.append(Namespace(listed.id, name, canonical_names.get(listed.id, name)))
    return tuple(sorted(namespaces)) or None


def _namespaces_in_file(source: Source, origin: Origin) -> tuple[Namespace, ...] | None:
    if not origin.wiki or not source.paths:
        return None
    name = f"{origin.wiki}-{origin.date or 'latest'}-siteinfo-namespaces.json.gz"
    path = source.paths[0].with_name(name)
    if not path.is_file():
        return None
    try:
        document = json.loads(gzip.decompress(path.read_bytes()))
        entries = document["query"]["namespaces"].values()
        return tuple(sorted(map(_namespace, entries))) or None
    except _DAMAGE as error:
        raise DumpError(
            f"{name_of(path)} is damaged ({parsing_problem(error)}). Download it again."
        ) from None


def _namespace(entry: dict[str, str]) -> Namespace:
    name = entry["*"] if "*" in entry else entry["name"]  # The API has two formats.
    canonical_name = entry.get("canonical", name)
    return Namespace(int(entry["id"]), name.replace(" ", "_"), canonical_name.replace(" ", "_"))
