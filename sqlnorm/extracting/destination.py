"""Checks the output that `extract` is given, and opens the right kind for its name."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from sqlnorm import __version__
from sqlnorm.errors import UsageError
from sqlnorm.extracting.folder import FolderOutput, FolderSettings
from sqlnorm.extracting.output import ArticleOutput
from sqlnorm.extracting.pages import PageReader
from sqlnorm.extracting.rows import RowOutput
from sqlnorm.extracting.wikis import Wiki
from sqlnorm.formats import FORMATS, HTML_ENDING, PARQUET, ZIM_ENDING, FileType, is_named_like_data
from sqlnorm.messages import name_of
from sqlnorm.options import Location
from sqlnorm.reports import ExtractReport
from sqlnorm.runtime.files import require_free
from sqlnorm.sinks.destination import describe_endings, file_type_of
from sqlnorm.sinks.single import SingleOutput
from sqlnorm.sources.base import Source, permissions_of
from sqlnorm.wiki.articles.rules import Rules

_ROW_FORMATS = (FORMATS["jsonl"], PARQUET)


@dataclass(frozen=True)
class ExtractOptions:
    """The options of `extract` that say how articles are read and written."""

    output: Location
    rules: Rules
    images: bool
    licence: str | None
    force: bool
    allow_incomplete: bool

    def __post_init__(self) -> None:
        if self.is_zim and not find_spec("libzim"):
            raise UsageError(
                "writing a ZIM file needs libzim, which is optional because it is under the GPL. "
                "Install it with: pip install libzim"
            )
        path = Path(self.output)
        if not (self.is_zim or self.file_type or _can_be_folder(path)):
            raise UsageError(
                f"cannot write articles to {name_of(path)}. Give -o a folder for HTML pages, or a "
                f"file that ends in {ZIM_ENDING}, {describe_endings(_ROW_FORMATS)}."
            )

    @property
    def is_zim(self) -> bool:
        """Whether the output is a ZIM file."""
        return Path(self.output).suffix.lower() == ZIM_ENDING

    @property
    def file_type(self) -> FileType | None:
        """The output's type, if it gets a row for each article."""
        if self.output == "-":
            return FileType(FORMATS["jsonl"])
        file_type = file_type_of(Path(self.output))
        return file_type if file_type and file_type.format in _ROW_FORMATS else None


def _can_be_folder(path: Path) -> bool:
    if path.exists():
        return path.is_dir()
    return not is_named_like_data(path) and path.suffix.lower() != HTML_ENDING


def open_output(
    options: ExtractOptions,
    sources: Sequence[Source],
    wikis: Sequence[Wiki],
    reader: PageReader,
    report: ExtractReport,
) -> ArticleOutput:
    """The output for the articles of these wikis. It adds what it writes to `report`."""
    path, permissions, workspace = Path(options.output), permissions_of(sources), reader.workspace
    if not (options.file_type or options.is_zim):
        signature = repr((__version__, options.rules.digest, options.images, options.licence))
        settings = FolderSettings(path, permissions, options.force, options.licence, signature)
        return FolderOutput(settings, wikis, report, lambda: reader.is_complete)
    is_file = options.output != "-"
    if is_file:
        require_free(path, [read for each in sources for read in each.disk_paths], options.force)
    if options.file_type:
        file = SingleOutput(path if is_file else None, options.file_type, None, permissions)
        return RowOutput(file, workspace.workers, report)
    from sqlnorm.extracting.zim import ZimOutput

    return ZimOutput(path, permissions, options.licence, wikis, workspace, report)
