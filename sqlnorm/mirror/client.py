"""HTTP to one mirror, by Wikimedia's rules."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from os import environ
from typing import TypeVar
from urllib.parse import urljoin
from urllib.request import getproxies, proxy_bypass

import urllib3
from urllib3.exceptions import HTTPError, InvalidHeader, LocationParseError, SSLError
from urllib3.util import parse_url

from sqlnorm import __version__
from sqlnorm.errors import DownloadError, UsageError
from sqlnorm.messages import printable

Result = TypeVar("Result")

DEFAULT_MIRROR = "https://dumps.wikimedia.org"
CONNECTIONS = 3  # Wikimedia's limit for one address.
STALL_SECONDS = 60.0
RETRY_SECONDS: tuple[float, ...] = (1, 2, 4, 8, 16, 32, 60)
_LONGEST_PAUSE = 900  # A server that asks for more gets its next request after this.
_MOST_REDIRECTS = 5
_LARGEST_INDEX = 256 << 20  # index.json has every file of a thousand wikis.
_PASSING_STATUSES = (408, 429, 500, 502, 503, 504)


class NotFound(DownloadError):
    pass


class RetryableError(Exception):
    """A failure that another try may mend."""

    def __init__(self, problem: str, pause: float = 0) -> None:
        super().__init__(problem)
        self.pause = pause


def user_agent() -> str:
    contact = environ.get("SQLNORM_CONTACT", "").encode("ascii", "ignore").decode()
    about = "; ".join(filter(None, ["converts SQL table dumps", printable(contact)]))
    return f"sqlnorm/{__version__} ({about})"


def _origin(url: str) -> tuple[object, ...] | None:
    with suppress(LocationParseError):
        parts = parse_url(url)
        if parts.scheme in ("http", "https") and parts.host and not parts.auth:
            return parts.scheme, parts.host, parts.port or {"http": 80}.get(parts.scheme, 443)
    return None


class Client:
    def __init__(self, url: str | None) -> None:
        self.url = (url or DEFAULT_MIRROR).rstrip("/")
        if not _origin(self.url) or {"?", "#"} & set(self.url):
            raise UsageError(f"a mirror's address is http[s]://HOST[/PATH], and {url} is not.")
        parts = parse_url(self.url)
        is_direct = parts.host in ("localhost", "127.0.0.1") or proxy_bypass(parts.host or "")
        if proxy := None if is_direct else getproxies().get(parts.scheme or ""):
            login = urllib3.make_headers(proxy_basic_auth=parse_url(proxy).auth)
            self._pool: urllib3.PoolManager = urllib3.ProxyManager(
                proxy, proxy_headers=login, maxsize=CONNECTIONS, block=True
            )
        else:
            self._pool = urllib3.PoolManager(maxsize=CONNECTIONS, block=True)
        self._headers = {"User-Agent": user_agent()}
        self._closed = threading.Event()

    def close(self) -> None:
        self._closed.set()
        self._pool.clear()

    def read(self, path: str) -> bytes:
        """A small file, whole."""

        def attempt() -> bytes:
            body = bytearray()
            with self.get(path) as response:
                for chunk in self.chunks(response):
                    body += chunk
                    if len(body) > _LARGEST_INDEX:
                        raise DownloadError(f"{self.url}/{path} is too large for an index.")
            return bytes(body)

        return self.retrying(path, attempt)

    def retrying(
        self, path: str, attempt: Callable[[], Result], progress: Callable[[], int] = lambda: 0
    ) -> Result:
        """Try until the pauses are used up. They start afresh whenever `progress` is at a high."""
        pauses, furthest = iter(RETRY_SECONDS), progress()
        for tries in count(1):
            try:
                return attempt()
            except (RetryableError, HTTPError) as failure:
                if progress() > furthest:
                    pauses, furthest = iter(RETRY_SECONDS), progress()
                pause = next(pauses, None)
                if pause is None or (isinstance(failure, SSLError) and "CERT" in str(failure)):
                    problem = f"{_in_words(failure)} (tried {tries} times)"
                    raise DownloadError(f"cannot get {self.url}/{path}: {problem}.") from None
                asked = failure.pause if isinstance(failure, RetryableError) else 0
                self._wait(max(pause, min(asked, _LONGEST_PAUSE)))
        raise AssertionError

    def _wait(self, seconds: float) -> None:
        if self._closed.wait(seconds):
            raise DownloadError("the download was called off.")

    def chunks(self, response: urllib3.BaseHTTPResponse) -> Iterator[bytes]:
        # read1 gives what has come, so that a cut connection loses nothing.
        while chunk := response.read1(1 << 20, decode_content=False):
            yield chunk
            self._wait(0)

    @contextmanager
    def get(self, path: str, start: int = 0) -> Iterator[urllib3.BaseHTTPResponse]:
        """One try. With a `start`, the status may be 206 or 416 as well as 200."""
        url = f"{self.url}/{path}"
        headers = self._headers | ({"Range": f"bytes={start}-"} if start else {})
        for _ in range(_MOST_REDIRECTS):
            self._wait(0)
            response = self._pool.request(
                "GET",
                url,
                headers=headers,
                timeout=STALL_SECONDS,
                retries=False,
                redirect=False,
                preload_content=False,
            )
            try:
                if not (location := response.get_redirect_location()):
                    _require_success(response, url, (200, 206, 416) if start else (200,))
                    yield response
                    return
            finally:
                response.close()  # A body that was read to its end has freed its connection.
                response.release_conn()
            url = self._redirected(url, location)
        raise DownloadError(f"{self.url}/{path} redirects without end.")

    def _redirected(self, url: str, location: str) -> str:
        with suppress(ValueError):
            if _origin(target := urljoin(url, location)) == _origin(self.url):
                return target
        raise DownloadError(
            f"{url} redirects to {location}, which is not this mirror. "
            "If you trust that site, name it as the mirror."
        )


def _require_success(response: urllib3.BaseHTTPResponse, url: str, good: tuple[int, ...]) -> None:
    status = response.status
    if status in _PASSING_STATUSES:
        pause = 0.0
        with suppress(InvalidHeader):
            pause = urllib3.Retry().get_retry_after(response) or 0
        raise RetryableError(f"the server answers {status}", pause)
    if status in (404, 410):
        raise NotFound(f"there is no {url}.")
    if status == 403:
        raise DownloadError(
            f"{url} is forbidden (403). Wikimedia wants https, and a way to reach you: "
            "set SQLNORM_CONTACT to your e-mail address."
        )
    if status not in good:
        raise DownloadError(f"cannot get {url}: the server answers {status}.")


def _in_words(failure: Exception) -> str:
    if isinstance(failure, urllib3.exceptions.ReadTimeoutError):
        return f"the server sent nothing for {STALL_SECONDS:g} s"
    if isinstance(failure, urllib3.exceptions.ProtocolError):
        return "the connection was cut"
    return str(failure.__cause__ or failure)
