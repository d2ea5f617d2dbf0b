"""Turn MySQL dumps, above all Wikimedia's, into checked, key-sorted, portable data."""

from importlib import import_module
from typing import TYPE_CHECKING

from sqlnorm import progress
from sqlnorm.errors import (
    DatabaseError,
    DownloadError,
    DumpError,
    IncompleteDump,
    OutputError,
    QueryError,
    SqlnormError,
    UsageError,
)
from sqlnorm.model.portable_text import original_bytes

__version__ = "0.2.0"

__all__ = [
    "DatabaseError",
    "DownloadError",
    "DumpError",
    "IncompleteDump",
    "OutputError",
    "QueryError",
    "SqlnormError",
    "UsageError",
    "apply",
    "cache",
    "check",
    "convert",
    "diff",
    "extract",
    "fetch",
    "load",
    "original_bytes",
    "progress",
    "publish",
    "query",
    "read",
    "show",
    "sync",
    "verify",
]

if TYPE_CHECKING:
    from sqlnorm.commands.apply import apply
    from sqlnorm.commands.cache import cache
    from sqlnorm.commands.check import check
    from sqlnorm.commands.convert import convert
    from sqlnorm.commands.diff import diff
    from sqlnorm.commands.extract import extract
    from sqlnorm.commands.fetch import fetch
    from sqlnorm.commands.load import load
    from sqlnorm.commands.publish import publish
    from sqlnorm.commands.query import query
    from sqlnorm.commands.read import read
    from sqlnorm.commands.show import show
    from sqlnorm.commands.sync import sync
    from sqlnorm.commands.verify import verify
else:

    def __getattr__(name: str) -> object:
        # The commands import Arrow and more, so each is imported when it is first used.
        if name in __all__:
            return getattr(import_module(f"{__name__}.commands.{name}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
