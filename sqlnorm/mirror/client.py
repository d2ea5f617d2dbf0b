"""HTTP requests to one mirror, within the limits that Wikimedia sets."""

import ssl
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from os import environ
from typing import TypeVar
from urllib.parse import urljoin
from urllib.request import getproxies, proxy_bypass

import urllib3
from urllib3.exceptions import HTTPError, InvalidHeader, LocationParseError, SSLError
from urllib3.util import parse_url

from sqlnorm import __version__
from sqlnorm.errors import DownloadError, UsageError
from sqlnorm.messages import counted, printable

Result = TypeVar("Result")

DEFAULT_MIRROR = "https://dumps.wikimedia.org"
CONNECTIONS = 3  # Wikimedia's limit for one address.
STALL_SECONDS = 60.0
RETRY_SECONDS: tuple[float, ...] = (1, 2, 4, 8, 16, 32, 60)
_DEFAULT_PORTS = {"http": 80, "https": 443}
_LONGEST_PAUSE = 900  # A server that asks for more gets its next request after this.
_MOST_REDIRECTS = 5
_LARGEST_INDEX = 256 << 20  # index.json has every file of a thousand wikis.
_RETRYABLE_STATUSES = (408, 429, 500, 502, 503, 504)


class NotFound(DownloadError):
    """A mirror does not have a file, a wiki or a run."""


class RetryableError(Exception):
    """A request failed, and may succeed if it is repeated."""

    def __init__(self, problem: str, retry_after: float = 0) -> None:
        super().__init__(problem)
        self.retry_after = retry_after  # The seconds that the server asks us to wait.


def _user_agent() -> str:
    about = "converts SQL table dumps"
    if contact := environ.get("SQLNORM_CONTACT", "").encode("ascii", "ignore").decode():
        about += f"; {printable(contact)}"
    return f"sqlnorm/{__version__} ({about})"


def _server_of(url: str) -> tuple[str, str, int] | None:
    """The scheme, host and port. None unless it is an HTTP address without a login."""
    with suppress(LocationParseError):
        parts = parse_url(url)
        if parts.scheme in _DEFAULT_PORTS and parts.host and not parts.auth:
            return parts.scheme, parts.host, parts.port or _DEFAULT_PORTS[parts.scheme]
    return None


def _connection_pool(scheme: str, host: str) -> urllib3.PoolManager:
    """A pool that goes through the environment's proxy, if that applies to the host."""
    is_direct = host in ("localhost", "127.0.0.1") or proxy_bypass(host)
    proxy = getproxies().get(scheme)
    if is_direct or not proxy:
        return urllib3.PoolManager(maxsize=CONNECTIONS, block=True)
    login = urllib3.make_headers(proxy_basic_auth=parse_url(proxy).auth)
    return urllib3.ProxyManager(proxy, proxy_headers=login, maxsize=CONNECTIONS, block=True)


class HttpClient:
    """Gets files from one mirror, with retries. Any number of threads may share one."""

    def __init__(self, url: str | None) -> None:
        self.url = (url or DEFAULT_MIRROR).rstrip("/")
        server = _server_of(self.url)
        if not server or "?" in self.url or "#" in self.url:
            raise UsageError(f"{url} is not a mirror's address. Write it as http[s]://HOST[/PATH].")
        scheme, host, _ = server
        self._pool = _connection_pool(scheme, host)
        self._headers = {"User-Agent": _user_agent()}
        self._closed = threading.Event()

    def close(self) -> None:
        """Close the connections, and cancel downloads on other threads."""
        self._closed.set()
        self._pool.clear()

    def read(self, path: str) -> bytes:
        """The whole content of a small file, such as an index."""

        def attempt() -> bytes:
            body = bytearray()
            with self.get(path) as response:
                for chunk in self.chunks(response):
                    body += chunk
                    if len(body) > _LARGEST_INDEX:
                        raise DownloadError(f"{self.url}/{path} is too large for an index.")
            return bytes(body)

        return self.with_retries(path, attempt)

    def with_retries(
        self, path: str, attempt: Callable[[], Result], received: Callable[[], int] = lambda: 0
    ) -> Result:
        """Call `attempt` until it succeeds, or until the pauses in RETRY_SECONDS are used up.

        `received` counts the bytes so far. The pauses start again whenever it reaches a new high.
        """
        pauses, most_received = iter(RETRY_SECONDS), received()
        tries = 0
        while True:
            tries += 1
            try:
                return attempt()
            except (RetryableError, HTTPError) as failure:
                if received() > most_received:
                    pauses, most_received = iter(RETRY_SECONDS), received()
                pause = next(pauses, None)
                if pause is None or _is_bad_certificate(failure):
                    problem = f"{_describe(failure)} (tried {counted(tries, 'time')})"
                    raise DownloadError(f"cannot get {self.url}/{path}: {problem}.") from None
                if isinstance(failure, RetryableError):
                    pause = max(pause, min(failure.retry_after, _LONGEST_PAUSE))
                self._wait(pause)

    def _wait(self, seconds: float) -> None:
        self._closed.wait(seconds)
        self._require_open()

    def _require_open(self) -> None:
        if self._closed.is_set():
            raise DownloadError("the download was cancelled.")

    def chunks(self, response: urllib3.BaseHTTPResponse) -> Iterator[bytes]:
        """A response's body, as it arrives."""
        # read1 returns what has arrived, so that a cut connection loses nothing.
        while chunk := response.read1(1 << 20, decode_content=False):
            yield chunk
            self._require_open()

    @contextmanager
    def get(self, path: str, start: int = 0) -> Iterator[urllib3.BaseHTTPResponse]:
        """Request a file once. With a `start`, the status may be 206 or 416 as well as 200."""
        url = f"{self.url}/{path}"
        headers, accepted = dict(self._headers), [200]
        if start:
            headers["Range"] = f"bytes={start}-"
            accepted += [206, 416]
        for _ in range(_MOST_REDIRECTS):
            self._require_open()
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
                    _require_success(response, url, accepted)
                    yield response
                    return
            finally:
                response.close()  # A body that was read to its end has freed its connection.
                response.release_conn()
            url = self._redirect_target(url, location)
        raise DownloadError(f"{self.url}/{path} redirects too many times.")

    def _redirect_target(self, url: str, location: str) -> str:
        with suppress(ValueError):
            new_url = urljoin(url, location)
            if _server_of(new_url) == _server_of(self.url):
                return new_url
        raise DownloadError(
            f"{url} redirects to {location}, which is not this mirror. "
            "If you trust that site, name it as the mirror."
        )


def _require_success(response: urllib3.BaseHTTPResponse, url: str, accepted: list[int]) -> None:
    status = response.status
    if status in _RETRYABLE_STATUSES:
        retry_after = 0.0
        with suppress(InvalidHeader):
            retry_after = urllib3.Retry().get_retry_after(response) or 0
        raise RetryableError(f"the server answers {status}", retry_after)
    if status in (404, 410):
        raise NotFound(f"{url} was not found.")
    if status == 403:
        raise DownloadError(
            f"{url} is forbidden (403). Wikimedia requires https and a way to contact you: "
            "set SQLNORM_CONTACT to your e-mail address."
        )
    if status not in accepted:
        raise DownloadError(f"cannot get {url}: the server answers {status}.")


def _is_bad_certificate(failure: Exception) -> bool:
    """Whether the server's certificate was refused, which trying again cannot change."""
    if not isinstance(failure, SSLError):
        return False
    return any(isinstance(cause, ssl.SSLCertVerificationError) for cause in failure.args)


def _describe(failure: Exception) -> str:
    if isinstance(failure, urllib3.exceptions.ReadTimeoutError):
        return f"the server sent nothing for {STALL_SECONDS:g} s"
    if isinstance(failure, urllib3.exceptions.ProtocolError):
        return "the connection was cut"
    return str(failure.__cause__ or failure)
