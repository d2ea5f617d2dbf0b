"""Turn MySQL dumps, above all Wikimedia's, into checked, key-sorted, portable data."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sqlnorm.errors import (
    DatabaseError,
    DumpError,
    IncompleteDump,
    OutputError,
    SqlnormError,
    UsageError,
)
from sqlnorm.text import original_bytes

if TYPE_CHECKING:
    from sqlnorm.commands.check import check
    from sqlnorm.commands.convert import convert

__all__ = [
    "DatabaseError",
    "DumpError",
    "IncompleteDump",
    "OutputError",
    "SqlnormError",
    "UsageError",
    "check",
    "convert",
    "fetch",
    "original_bytes",
    "publish",
    "verify",
]


def __getattr__(name: str) -> Any:
    # The commands load Arrow and more, so each is imported when it is first used.
    if name in __all__:
        return getattr(import_module(f"{__name__}.commands.{name}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
