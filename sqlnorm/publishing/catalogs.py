"""The site in two standard vocabularies: Data Package for a run, and DCAT-AP for all of it."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlnorm.formats import COMPRESSIONS, FORMATS, ZSTD, Compression
from sqlnorm.publishing.config import PublishConfig
from sqlnorm.publishing.manifest import MARK, PublishedFile, PublishedTable, RunManifest

_FIELD_TYPES = {  # By the start of Arrow's name. The rest is text, as bytes and durations are.
    "int": "integer",
    "uint": "integer",
    "double": "number",
    "decimal": "number",
    "date": "date",
    "timestamp": "datetime",
}
_IANA = "https://www.iana.org/assignments/media-types/"
_CONTEXT = {
    "dcat": "http://www.w3.org/ns/dcat#",
    "dct": "http://purl.org/dc/terms/",
    "foaf": "http://xmlns.com/foaf/0.1/",
    "spdx": "http://spdx.org/rdf/terms#",
    "xsd": "http://www.w3.org/2001/XMLSchema#",
}


def iso_date(date: str) -> str:
    return f"{date[:4]}-{date[4:6]}-{date[6:]}"


def _compression(file: PublishedFile) -> Compression | None:
    return COMPRESSIONS.get(file.name.rpartition(".")[2])


def _media_type(file: PublishedFile) -> str:
    """Of the content. The one file with no format is the list of namespaces."""
    return FORMATS[file.format].media_type if file.format else "application/json"


def data_package(run: RunManifest, settings: PublishConfig) -> dict[str, Any]:
    """One resource for each file, since a resource has only one hash."""
    tables = {file.name: table for table in run.done.values() for file in table.files}
    return {
        "name": f"{run.wiki}-{run.date}",
        "title": f"The tables of {run.wiki} on {iso_date(run.date)}",
        **({"licenses": [{"path": settings.license}]} if settings.license else {}),
        "resources": [_resource(file, tables.get(file.name)) for file in run.files],
        **MARK,
    }


def _resource(file: PublishedFile, table: PublishedTable | None) -> dict[str, Any]:
    resource = {
        "name": file.name.lower(),
        "path": file.name,
        "type": "file",
        "mediatype": _media_type(file),
        "bytes": file.size,
        "hash": f"sha256:{file.sha256}",
    }
    # Readers of data packages know no zstd, and check the hash of no Parquet that is a table.
    if not table or file.format != "csv" or _compression(file) == ZSTD:
        return resource
    schema = {"fields": list(map(_field, table.columns))}
    return resource | {
        "type": "table",
        "format": "csv",
        "encoding": "utf-8",
        **({"compression": compression.name} if (compression := _compression(file)) else {}),
        "dialect": {"csv": {"delimiter": ",", "lineTerminator": "\n", "skipInitialSpace": False}},
        "schema": schema | ({"primaryKey": table.key} if table.key else {}),
    }


def _field(column: dict[str, Any]) -> dict[str, Any]:
    kinds = (kind for start, kind in _FIELD_TYPES.items() if column["arrow"].startswith(start))
    field = {"name": column["name"], "type": next(kinds, "string")}
    if column["nullable"]:
        return field
    # By default an empty text would count as missing.
    return field | {"missingValues": [], "constraints": {"required": True}}


def dcat_catalog(
    wikis: Mapping[str, Sequence[RunManifest]], settings: PublishConfig
) -> dict[str, Any]:
    """Each table's newest run. Without a base address, links are relative to the catalogue."""
    base = f"{settings.base_url.rstrip('/') or '.'}/"
    datasets = []
    for runs in wikis.values():
        newest = {name: run for run in reversed(runs) for name in run.done}
        datasets += [_dataset(run, name, base, settings) for name, run in sorted(newest.items())]
    return {
        "@context": _CONTEXT,
        "@id": f"{base}catalog.jsonld",
        "@type": "dcat:Catalog",
        "dct:title": settings.title,
        "dct:description": "Database tables of wikis, checked, sorted by key, in portable formats.",
        "dct:publisher": {"@type": "foaf:Agent", "foaf:name": settings.publisher or settings.title},
        "dcat:dataset": datasets,
    }


def _dataset(run: RunManifest, name: str, base: str, settings: PublishConfig) -> dict[str, Any]:
    table, folder = run.tables[name], f"{base}{run.folder}/"
    licensed = {"dct:license": {"@id": settings.license}} if settings.license else {}
    return {
        "@id": f"{base}{run.wiki}/tables/{name}.html",
        "@type": "dcat:Dataset",
        "dct:title": f"{run.wiki}: {name}",
        "dct:description": f"The {name} table of {run.wiki}, with {table.rows:,} rows.",
        "dct:modified": {"@type": "xsd:date", "@value": iso_date(run.date)},
        "dcat:distribution": [_distribution(file, folder) | licensed for file in table.all_files],
    }


def _distribution(file: PublishedFile, folder: str) -> dict[str, Any]:
    packed = _compression(file)
    return {
        "@type": "dcat:Distribution",
        "dct:title": file.name,
        "dcat:accessURL": {"@id": folder},
        "dcat:downloadURL": {"@id": folder + file.name},
        "dcat:mediaType": {"@id": _IANA + _media_type(file)},
        **({"dcat:compressFormat": {"@id": _IANA + packed.media_type}} if packed else {}),
        "dcat:byteSize": {"@type": "xsd:nonNegativeInteger", "@value": str(file.size)},
        "spdx:checksum": {
            "@type": "spdx:Checksum",
            "spdx:algorithm": {"@id": "spdx:checksumAlgorithm_sha256"},
            "spdx:checksumValue": {"@type": "xsd:hexBinary", "@value": file.sha256},
        },
    }
