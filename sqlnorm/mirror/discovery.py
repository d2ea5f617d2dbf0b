"""Finds out which wikis and runs a mirror has, from its folder pages and its indexes."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from sqlnorm.errors import DownloadError
from sqlnorm.mirror.client import Forbidden, HttpClient, NotOnServer
from sqlnorm.mirror.layout import INDEX, STATUS, iso_date, require_site_format
from sqlnorm.mirror.names import DATE, WIKI
from sqlnorm.mirror.status import MALFORMED_JSON, RemoteRun
from sqlnorm.mirror.xml_dumps import EXPORT_CHECKSUMS, EXPORT_FOLDERS, XmlDump, exports_among

_DATED_LINK = re.compile(
    r"""href=["']?(?:[^"'\s>]*/)?(\d{8}|\d{4}-\d\d-\d\d)/?["'\s>]""", re.IGNORECASE | re.ASCII
)
# Where folders cannot be listed, exports are looked for in this many months. They are monthly.
_MONTHS_OF_EXPORTS = 6


class Discovery:
    """Reads what a mirror says about its content."""

    def __init__(self, client: HttpClient) -> None:
        self._client = client
        self._folder_refusal: Forbidden | None = None  # Set if it does not show its folders.

    def wikis(self) -> list[str]:
        """The wikis that the site's index lists."""
        return sorted(name for name in self._index(INDEX, "wikis") if re.fullmatch(WIKI, name))

    def dates(self, wiki: str, tables: Sequence[str]) -> set[str]:
        """The dates of the wiki's runs that may have some of these tables, or any SQL table."""
        exports = exports_among(tables)
        dates = {date for dump in exports for date in self._export_dates(dump, wiki)}
        if dates and len(exports) == len(set(tables)):
            return dates
        try:
            return dates | self._run_dates(wiki)
        except (NotOnServer, Forbidden):
            if not dates:
                raise
            return dates

    def _export_dates(self, dump: XmlDump, wiki: str) -> set[str]:
        if (dates := self._dates_in_folder(dump.export_path(wiki))) is not None:
            return dates
        return {date for date in _recent_months() if self._add_export(RemoteRun(wiki, date), dump)}

    def _run_dates(self, wiki: str) -> set[str]:
        if dates := self._dates_in_folder(wiki):
            return dates
        with suppress(NotOnServer, Forbidden):  # A site that sqlnorm published has this.
            runs = self._index(f"{wiki}/{INDEX}", "runs")
            return {name for name in runs if re.fullmatch(DATE, name)}
        if dates is None:
            dates = self._date_in_site_index(wiki)
        if not dates:
            problem = f"{self._client.url} has no run of a wiki called {wiki}."
            if wiki in self._client.url.split("/"):
                problem += f" Leave /{wiki} and what follows it out of the mirror's address."
            raise NotOnServer(problem)
        return dates

    def _date_in_site_index(self, wiki: str) -> set[str]:
        """The date of the wiki's newest run, which is all that Wikimedia's own index gives."""
        try:
            newest = self._index(INDEX, "wikis").get(wiki)
        except (NotOnServer, Forbidden) as error:
            raise Forbidden(
                f"cannot list the runs of {wiki}, as its folder is forbidden. {error.message}",
                {"date": "If you know the date of a run, pass --date."},
            ) from None
        return set(re.findall(rf'"{wiki}-({DATE})-', json.dumps(newest)))

    def _dates_in_folder(self, folder: str) -> set[str] | None:
        """The dates that a folder's page links to, or None if the server refuses to show it."""
        try:
            page = self._client.read(f"{folder}/").decode("latin-1")
        except NotOnServer:
            return set()
        except Forbidden as refusal:
            self._folder_refusal = refusal
            return None
        return {date.replace("-", "") for date in _DATED_LINK.findall(page)}

    def _index(self, path: str, section: str) -> dict[str, Any]:
        try:
            index = json.loads(self._client.read(path))
            require_site_format(index, f"{self._client.url}/{path}")
            entries = index[section]
            return dict.fromkeys(map(str, entries)) if isinstance(entries, list) else dict(entries)
        except MALFORMED_JSON:
            raise DownloadError(f"{self._client.url}/{path} is not a list of {section}.") from None

    def run(self, wiki: str, date: str, tables: Sequence[str]) -> RemoteRun:
        """The run of this date, with those exports that `tables` names."""
        run = RemoteRun(wiki, date)
        found = [dump for dump in exports_among(tables) if self._add_export(run, dump)]
        if not found or len(found) < len(set(tables)):
            self._add_jobs(run)
        if self._folder_refusal and not (self._client.has_succeeded or self._client.has(INDEX)):
            raise self._folder_refusal  # The run may well be there.
        return run

    def _add_jobs(self, run: RemoteRun) -> None:
        path = run.layout.path(STATUS)
        if (status := self._read_if_there(path, run.wiki)) is not None:
            run.add_status(status, f"{self._client.url}/{path}")
            return
        for algorithm in ("sha1", "md5"):  # Runs from before 2017 have only these lists.
            path = run.layout.path(run.layout.checksums(algorithm))
            if (checksums := self._read_if_there(path, run.wiki)) is not None:
                run.add_checksums(checksums, algorithm)
                return

    def _add_export(self, run: RemoteRun, dump: XmlDump) -> bool:
        """Add an export to its run, and return whether it is complete in any compression."""
        top = dump.export_path(run.wiki)
        for compression in EXPORT_FOLDERS:
            folder = f"{top}/{iso_date(run.date)}/{compression}"
            if checksums := self._read_if_there(f"{folder}/{EXPORT_CHECKSUMS}", top):
                run.add_export(dump, checksums, folder)
        return dump.name in run.tables

    def _read_if_there(self, path: str, folder: str) -> bytes | None:
        """A file that may not exist, somewhere below `folder`.

        A store that refuses to list its folders also refuses to say that a file is missing.
        """
        try:
            return self._client.read(path)
        except NotOnServer:
            return None
        except Forbidden:
            if not self._folder_refusal and self._dates_in_folder(folder) is not None:
                raise
            return None


def _recent_months() -> list[str]:
    """The first day of this month and of those before it, as YYYYMMDD."""
    today = datetime.now(UTC)
    this_month = today.year * 12 + today.month - 1
    months = (divmod(this_month - age, 12) for age in range(_MONTHS_OF_EXPORTS))
    return [f"{year}{month + 1:02}01" for year, month in months]
