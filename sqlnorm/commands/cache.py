"""`sqlnorm.cache`."""

from datetime import UTC, datetime

from sqlnorm.commands import command
from sqlnorm.reports import CacheEntry, CacheReport
from sqlnorm.runtime import cache as cache_folder


@command
def cache(*, clear: bool = False) -> CacheReport:
    """List what the cache holds. With `clear`, remove and list all that is not in use."""
    entries = cache_folder.clear() if clear else cache_folder.entries()
    listed = [
        CacheEntry(entry.kind, entry.name, entry.bytes, _day(entry.last_used)) for entry in entries
    ]
    return CacheReport(str(cache_folder.folder()), cache_folder.limit(), listed, was_cleared=clear)


def _day(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).date().isoformat()
