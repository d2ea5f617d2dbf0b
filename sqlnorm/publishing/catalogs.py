"""The site in two standard vocabularies: Data Package for a run, and DCAT-AP for all of it."""

from collections.abc import Mapping
from typing import Any

from sqlnorm.formats import FORMATS, ZSTD, FileName
from sqlnorm.mirror.layout import CATALOG, VERSION_FIELD, WikiLayout, iso_date
from sqlnorm.publishing.config import PublishConfig
from sqlnorm.publishing.manifest import (
    PublishedColumn,
    PublishedFile,
    PublishedTable,
    RunManifest,
    newest_run_of_each_table,
)

# A Data Package's type, by the start of the Arrow type's name. All others are strings.
_FIELD_TYPES = {
    "bool": "boolean",
    "int": "integer",
    "uint": "integer",
    "double": "number",
    "decimal": "number",
    "date": "date",
    "timestamp": "datetime",
}
_DATA_PACKAGE_PROFILE = "https://datapackage.org/profiles/2.0/datapackage.json"
_IANA = "https://www.iana.org/assignments/media-types/"
_CONTEXT = {
    "dcat": "http://www.w3.org/ns/dcat#",
    "dct": "http://purl.org/dc/terms/",
    "foaf": "http://xmlns.com/foaf/0.1/",
    "spdx": "http://spdx.org/rdf/terms#",
    "xsd": "http://www.w3.org/2001/XMLSchema#",
}


def _media_type(file: PublishedFile) -> str:
    """The media type of a file's decompressed content."""
    if not file.format:  # The list of namespaces.
        return "application/json"
    if file.format not in FORMATS:  # A newer sqlnorm wrote it.
        return "application/octet-stream"
    return FORMATS[file.format].media_type


def data_package(run: RunManifest, settings: PublishConfig) -> dict[str, Any]:
    """A run's Data Package. Each file is a resource, since a resource has only one hash."""
    tables = {file.name: table for table in run.done.values() for file in table.files}
    package: dict[str, Any] = {
        "$schema": _DATA_PACKAGE_PROFILE,
        "name": f"{run.wiki}-{run.date}",
        "title": f"The tables of {run.wiki} on {iso_date(run.date)}",
    }
    if settings.license:
        package["licenses"] = [{"path": settings.license}]
    package["resources"] = [_resource(file, tables.get(file.name)) for file in run.files]
    return package | VERSION_FIELD


def _resource(file: PublishedFile, table: PublishedTable | None) -> dict[str, Any]:
    resource: dict[str, Any] = {
        "name": file.name.lower(),
        "path": file.name,
        "mediatype": _media_type(file),
        "bytes": file.size,
        "hash": f"sha256:{file.sha256}",
    }
    compression = FileName.parse(file.name).compression
    # Only CSV is declared as a table: readers would not check the hash of a Parquet table.
    # They cannot decompress zstd. They go by the ending, unless `format` is something else.
    if not table or file.format != "csv" or compression == ZSTD:
        return resource | {"format": (file.format or "json").upper()}
    resource.update(type="table", format="csv", encoding="utf-8")
    if compression:
        resource["compression"] = compression.name
    resource["dialect"] = {"delimiter": ",", "lineTerminator": "\n", "skipInitialSpace": False}
    resource["schema"] = {"fields": [_field(column) for column in table.columns]}
    if table.key:
        resource["schema"]["primaryKey"] = table.key
    return resource


def _field(column: PublishedColumn) -> dict[str, Any]:
    field: dict[str, Any] = {"name": column.name, "type": "string"}
    for prefix, field_type in _FIELD_TYPES.items():
        if column.arrow_type.startswith(prefix):
            field["type"] = field_type
    if not column.nullable:
        # By default an empty string would count as missing.
        field.update(missingValues=[], constraints={"required": True})
    return field


def dcat_catalog(wikis: Mapping[str, list[RunManifest]], settings: PublishConfig) -> dict[str, Any]:
    """The catalogue of each table's newest run. Without `base_url`, its links are relative."""
    base = f"{settings.base_url.rstrip('/') or '.'}/"
    datasets = []
    for runs in wikis.values():
        for name, run in sorted(newest_run_of_each_table(runs).items()):
            datasets.append(_dataset(run, name, base, settings))
    return {
        "@context": _CONTEXT,
        "@id": f"{base}{CATALOG}",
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
        "@id": f"{base}{run.wiki}/{WikiLayout(run.wiki).table_page(name)}",
        "@type": "dcat:Dataset",
        "dct:title": f"{run.wiki}: {name}",
        "dct:description": f"The {name} table of {run.wiki}, with {table.rows:,} rows.",
        "dct:modified": {"@type": "xsd:date", "@value": iso_date(run.date)},
        "dcat:distribution": [_distribution(file, folder) | licensed for file in table.all_files],
    }


def _distribution(file: PublishedFile, folder: str) -> dict[str, Any]:
    distribution: dict[str, Any] = {
        "@type": "dcat:Distribution",
        "dct:title": file.name,
        "dcat:accessURL": {"@id": folder},
        "dcat:downloadURL": {"@id": folder + file.name},
        "dcat:mediaType": {"@id": _IANA + _media_type(file)},
    }
    if compression := FileName.parse(file.name).compression:
        distribution["dcat:compressFormat"] = {"@id": _IANA + compression.media_type}
    return distribution | {
        "dcat:byteSize": {"@type": "xsd:nonNegativeInteger", "@value": str(file.size)},
        "spdx:checksum": {
            "@type": "spdx:Checksum",
            "spdx:algorithm": {"@id": "spdx:checksumAlgorithm_sha256"},
            "spdx:checksumValue": {"@type": "xsd:hexBinary", "@value": file.sha256},
        },
    }
