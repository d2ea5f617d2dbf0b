"""Downloads files that are named by an http(s) address into the user's cache.

No index says what such a file should be. So the server is asked at every use, and a cached copy
is used only if the server says that the file has not changed.
"""

import base64
import hashlib
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from datetime import timedelta
from email.utils import parsedate_to_datetime
from pathlib import Path
from urllib.parse import unquote, unquote_to_bytes

from filelock import FileLock
from urllib3 import BaseHTTPResponse
from urllib3.exceptions import LocationParseError
from urllib3.util import Url, parse_url

from sqlnorm.errors import DownloadError, OutputError, UsageError
from sqlnorm.formats import FileName
from sqlnorm.messages import name_by_address
from sqlnorm.mirror.client import HttpClient
from sqlnorm.mirror.redirects import server_of
from sqlnorm.mirror.status import RemoteFile
from sqlnorm.mirror.transfer import download, partial_path
from sqlnorm.progress import Progress
from sqlnorm.runtime import cache
from sqlnorm.runtime.decompression import compression_of_file
from sqlnorm.runtime.leases import Lease
from sqlnorm.runtime.names import safe_name

# A file that was changed only just now may change again and keep the same Last-Modified.
_RELIABLE_AGE = timedelta(seconds=60)
_TRIES = 3  # For a file that changes while it is downloaded.


class _FileChanged(Exception):
    """The server now has another file than the one whose download began."""


def download_urls(addresses: Sequence[str], progress: Progress) -> tuple[dict[str, Path], Lease]:
    """Download files. Returns each one's path, and a lease that keeps them cached.

    The address of one part of a table brings all its parts.
    """
    urls = {address: _parsed(address) for address in addresses}
    lease = Lease(cache.folder(), map(_folder_of, urls.values()))
    for file in dict.fromkeys(part for url in urls.values() for part in _parts_of(url)):
        _download(file, progress)
    cache.trim()
    return {address: _path_of(url) for address, url in urls.items()}, lease


def _parsed(address: str) -> Url:
    with suppress(LocationParseError):
        url = parse_url(address)
        if url.host:
            return url._replace(path=url.path or "/", fragment=None)
    raise UsageError(  # It is not shown, since its password cannot be told from the rest.
        "a source's address is not valid. Write it as http[s]://[USER:PASSWORD@]HOST/PATH, with "
        "percent escapes in the password, such as %2F for a slash."
    )


def _split_path(url: Url) -> tuple[str, str]:
    folder, _, name = str(url.path).rpartition("/")
    return folder, name


def _parts_of(url: Url) -> Iterator[Url]:
    folder, file = _split_path(url)
    name = FileName.parse(file)
    if name.count <= 1:
        yield url
        return
    for number in range(1, name.count + 1):
        yield url._replace(path=f"{folder}/{name.as_part(number, name.count)}")


def _folder_of(url: Url) -> Path:
    """The folder in the cache. Files that are beside each other on a server share one."""
    user = (url.auth or "").partition(":")[0]
    place = [url.scheme, user, url.netloc, _split_path(url)[0], url.query]
    return cache.url_folder(hashlib.sha256(json.dumps(place).encode()).hexdigest())


def _path_of(url: Url) -> Path:
    name = FileName.parse(unquote(_split_path(url)[1]) or str(url.host))
    # Only the stem is shortened, so that a long name keeps its ending.
    safe = FileName(safe_name(name.stem), name.ending, name.number, name.count)
    return _folder_of(url) / str(safe)


def _download(url: Url, progress: Progress) -> None:
    path = _path_of(url)
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)  # It may have needed a login.
        with FileLock(path.with_name(".lock")), closing(_FileClient(url)) as client:
            name_by_address(path, client.address)
            name_by_address(path.parent, client.address.rpartition("/")[0])
            for _ in range(_TRIES):
                with suppress(_FileChanged):
                    _refresh(client, path, progress)
                    os.utime(path.parent)
                    return
    except OSError as error:
        raise OutputError(f"cannot write {path}: {error.strerror}.") from None
    raise DownloadError(f"{client.address} keeps changing. Try again once it has been written.")


def _refresh(client: "_FileClient", path: Path, progress: Progress) -> None:
    """Download the file, unless the server still has the version that is in the cache."""
    client.with_retries(client.path, client.ask_version)
    record = path.with_name(f".{path.name}.version")
    if not (client.version and record.is_file() and record.read_text() == client.version):
        path.unlink(missing_ok=True)
        partial_path(path).unlink(missing_ok=True)
        record.write_text(client.version or "")
    file = RemoteFile(client.path, path.name, client.size, None)
    is_new = download(client, file, path.parent, progress, replace=True)
    if is_new and not client.would_notice_a_cut and not compression_of_file(path):
        path.unlink()
        raise DownloadError(
            f"the server of {client.address} does not say where the file ends, so a cut download "
            "would look whole. Download it yourself, check it, and name the file."
        )


class _FileClient(HttpClient):
    """Gets one version of one file. Its login and its query are sent, but never shown."""

    def __init__(self, url: Url) -> None:
        super().__init__(f"{url.scheme}://{url.netloc}")
        self.path = str(url.path).removeprefix("/")
        self.address = f"{self.url}/{self.path}"
        self.version: str | None = None  # None if the server gives no way to tell a change.
        self.size: int | None = None  # Of that version.
        self.would_notice_a_cut = False  # Whether the latest response would have shown a cut.
        self._validators: list[str] = []
        self._query = url.query
        self._login = {"Authorization": _basic_login(url.auth)} if url.auth else {}

    def ask_version(self) -> None:
        """Find out which version the server has now. Later requests must get the same."""
        with super().get(self.path, any_host=True) as response:  # Signed addresses refuse HEAD.
            self.version = _version_of(response)
            self.size = response.length_remaining if self.version else None
            self._validators = _validators(response)

    @contextmanager
    def get(
        self, path: str, start: int = 0, *, any_host: bool = False
    ) -> Iterator[BaseHTTPResponse]:
        # Pieces are joined only if they are known to be of one version.
        can_resume = self.size is not None
        with super().get(path, start if can_resume else 0, any_host=True) as response:
            if self.version and _validators(response) != self._validators:
                raise _FileChanged
            has_length = can_resume or response.length_remaining is not None
            self.would_notice_a_cut = has_length or response.chunked
            yield response

    def _request(self, url: str, headers: dict[str, str]) -> BaseHTTPResponse:
        if server_of(url) == server_of(self.url):
            headers = headers | self._login
        if self._query and url == self.address:
            url = f"{url}?{self._query}"
        return super()._request(url, headers)


def _basic_login(auth: str) -> str:
    user, _, password = auth.partition(":")
    return "Basic " + base64.b64encode(unquote_to_bytes(f"{user}:{password}")).decode()


def _validators(response: BaseHTTPResponse) -> list[str]:
    return [response.headers.get(name, "") for name in ("ETag", "Last-Modified")]


def _version_of(response: BaseHTTPResponse) -> str | None:
    """A text that changes whenever the file does, if the response has one."""
    tag, modified = _validators(response)
    is_reliable = tag.startswith('"')  # A weak tag begins with W/.
    with suppress(ValueError, TypeError):
        now = parsedate_to_datetime(response.headers.get("Date", ""))
        is_reliable = is_reliable or now - parsedate_to_datetime(modified) >= _RELIABLE_AGE
    return json.dumps([tag, modified, response.length_remaining]) if is_reliable else None
