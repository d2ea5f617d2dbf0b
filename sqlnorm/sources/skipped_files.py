"""Says which files in a folder are no sources, and why."""

import re
from pathlib import PurePath

from sqlnorm.formats import (
    ARCHIVE_ENDINGS,
    JSON_ENDINGS,
    KEYS_STEM,
    XML_ENDINGS,
    FileName,
    is_named_like_xml,
)
from sqlnorm.runtime.archives.opening import is_archive
from sqlnorm.runtime.input_files import Member, StoredFile
from sqlnorm.sources.base import FileSource
from sqlnorm.sources.sql.source import DumpSource
from sqlnorm.sources.xml.source import XmlSource

# What accompanies data: documents, settings, checksums, and the indexes of runs and dumps.
_NOT_DATA = re.compile(
    r".*\.(?:md|rst|html?|css|js|py|sh|toml|ini|cnf|ya?ml|log|lock|torrent|md5|sha\d+|jsonld|parts)"
    r"|(?:readme|license|.*sums)(?:\.txt)?|(?:.*-)?metadata"
    r"|(?:index|manifest|datapackage|dumpstatus|.*-drift)\.json|.*-siteinfo-namespaces\.json\.gz"
    r"|.*-index\d*\.txt(?:-p\d+p\d+)?(?:\.bz2)?|thumbs\.db",
    re.IGNORECASE | re.DOTALL,
)
_ARCHIVE = "an archive is read only if you name it"
_NESTED_ARCHIVE = "an archive inside an archive must be taken out first"
# Other programs' files that are often found beside dumps, and why each is not read.
_FOREIGN_FILES = {
    JSON_ENDINGS: "JSON cannot be a source",
    XML_ENDINGS: "XML that is not a MediaWiki dump",
    ARCHIVE_ENDINGS: "an archive that is damaged, or is not zip, tar or 7z",
}


def is_metadata_file(path: StoredFile) -> bool:
    """Whether a file only accompanies data, as a README does. Skipping it needs no note."""
    return not FileName.parse(path.name).ending and bool(_NOT_DATA.fullmatch(path.name))


def why_skipped(path: StoredFile, kind: type[FileSource] | None) -> str | None:
    """Why a file in a folder is not read, or None if it can be. `kind` is what it seems to be."""
    if isinstance(path, Member) and path.is_link:
        return "a link in an archive is not followed"
    if is_archive(path):
        return _NESTED_ARCHIVE if isinstance(path, Member) else _ARCHIVE
    if kind is None:
        return _why_unrecognized(path)
    if kind is DumpSource and FileName.parse(path.name).stem.endswith(KEYS_STEM):
        return "it only adds foreign keys, and is for the mysql client"
    if _is_leftover(path):
        return "a backup or an unfinished file is read only if you name it"
    if kind not in (DumpSource, XmlSource):
        # Imported late, since a folder of dumps does not need the Parquet library.
        from sqlnorm.sources.own.parquet import NotATable, ParquetSource, header_of

        if kind is ParquetSource:
            try:
                header_of(path)
            except NotATable as refusal:
                return refusal.reason
    return None


def _is_leftover(path: StoredFile) -> bool:
    """Whether something follows a data file's name, as in shop.sql.bak or page.csv.tmp."""
    if _has_known_ending(path.name):
        return False
    return any(map(_has_known_ending, (PurePath(path.name).stem, path.name.removesuffix("~"))))


def _has_known_ending(name: str) -> bool:
    return bool(FileName.parse(name).ending) or is_named_like_xml(name)


def _why_unrecognized(path: StoredFile) -> str:
    if known := FileName.parse(path.name).format:
        return f"{known.title} output cannot be a source"
    # Wikimedia adds a range of pages to some suffixes, as in .xml-p1p41242.bz2.
    suffixes = {suffix.lower().partition("-")[0] for suffix in PurePath(path.name).suffixes}
    for endings, reason in _FOREIGN_FILES.items():
        if suffixes.intersection(endings):
            return reason
    return "not in a format that sqlnorm reads"
