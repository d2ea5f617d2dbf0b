"""HTTP requests to one mirror, within the limits that Wikimedia sets."""

import ssl
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from os import environ
from typing import TypeVar
from urllib.parse import quote
from urllib.request import getproxies, proxy_bypass

import urllib3
from urllib3.exceptions import ConnectTimeoutError, HTTPError, InvalidHeader, SSLError
from urllib3.util import parse_url

from sqlnorm import __version__
from sqlnorm.errors import DownloadError, UsageError
from sqlnorm.messages import counted
from sqlnorm.mirror.redirects import (
    Server,
    checked_addresses,
    redirect_target,
    server_of,
    without_query,
)

Result = TypeVar("Result")

DEFAULT_MIRROR = "https://dumps.wikimedia.org"
CONNECTIONS = 3  # Wikimedia's limit for one address.
STALL_SECONDS = 60.0
RETRY_SECONDS: tuple[float, ...] = (1, 2, 4, 8, 16, 32, 60)
_LONGEST_PAUSE = 900  # A server that asks for more gets its next request after this.
_MOST_REDIRECTS = 5
_LARGEST_INDEX = 256 << 20  # index.json has every file of a thousand wikis.
_RETRYABLE_STATUSES = (408, 429, 500, 502, 503, 504)


class NotOnServer(DownloadError):
    """A mirror does not have a file, a wiki or a run."""


class Forbidden(DownloadError):
    """A server answers 403. Object stores do that for folders, and for missing files."""


class RetryableError(Exception):
    """A request failed, and may succeed if it is repeated."""

    def __init__(self, problem: str, retry_after: float = 0) -> None:
        super().__init__(problem)
        self.retry_after = retry_after  # The seconds that the server asks the client to wait.


def _user_agent(contact: str) -> str:
    """The User-Agent in the form that Wikimedia's policy gives."""
    about = "converts wiki dumps"
    if contact:
        about += "; " + quote(contact, safe=" :/@+=?&#%;,<>", errors="replace")
    return f"sqlnorm/{__version__} ({about})"


def _proxy_for(server: Server) -> str | None:
    """The environment's proxy, if that applies to the server."""
    if server.host in ("localhost", "127.0.0.1") or proxy_bypass(server.host):
        return None
    return getproxies().get(server.scheme)


def _connection_pool(proxy: str | None) -> urllib3.PoolManager:
    if not proxy:
        return urllib3.PoolManager(maxsize=CONNECTIONS, block=True)
    login = urllib3.make_headers(proxy_basic_auth=parse_url(proxy).auth)
    return urllib3.ProxyManager(proxy, proxy_headers=login, maxsize=CONNECTIONS, block=True)


class HttpClient:
    """Gets files from one mirror, with retries. Any number of threads may share one.

    `contact` tells the mirror who is asking, unless SQLNORM_CONTACT does.
    """

    def __init__(self, url: str | None, contact: str = "") -> None:
        self.url = (url or DEFAULT_MIRROR).rstrip("/")
        server = server_of(self.url)
        if not server or "?" in self.url or "#" in self.url:
            raise UsageError(f"{url} is not a mirror's address. Write it as http[s]://HOST[/PATH].")
        self._server = server
        self._contact = environ.get("SQLNORM_CONTACT", "").strip() or contact
        self._pools: dict[str | None, urllib3.PoolManager] = {}  # By proxy.
        self.has_succeeded = False  # After that, a 403 does not mean that sqlnorm is blocked.
        self._closed = threading.Event()

    def close(self) -> None:
        """Close the connections, and cancel downloads on other threads."""
        self._closed.set()
        for pool in list(self._pools.values()):
            pool.clear()

    def has(self, path: str, *, any_host: bool = False) -> bool:
        """Whether the mirror would deliver a file. None of it is read."""

        def attempt() -> bool:
            with suppress(NotOnServer, Forbidden), self.get(path, any_host=any_host):
                return True
            return False

        return self.with_retries(path, attempt)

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
    def get(
        self, path: str, start: int = 0, *, any_host: bool = False
    ) -> Iterator[urllib3.BaseHTTPResponse]:
        """Request a file once. With a `start`, the status may be 206 or 416 as well as 200.

        `any_host` allows redirects to other servers, for a file whose checksum is known. They
        are not remembered: each request starts at the mirror.
        """
        with self._get(path, f"{start}-" if start else None, any_host=any_host) as response:
            yield response

    def get_range(
        self, path: str, start: int, stop: int
    ) -> AbstractContextManager[urllib3.BaseHTTPResponse]:
        """Request some of a file once, from the mirror itself. The status is 200, 206 or 416."""
        return self._get(path, f"{start}-{stop - 1}", any_host=False)

    @contextmanager
    def _get(
        self, path: str, byte_range: str | None, *, any_host: bool
    ) -> Iterator[urllib3.BaseHTTPResponse]:
        url = f"{self.url}/{path}"
        headers, accepted = {"User-Agent": _user_agent(self._contact)}, [200]
        if byte_range:
            headers["Range"] = f"bytes={byte_range}"
            accepted += [206, 416]
        for _ in range(_MOST_REDIRECTS):
            self._require_open()
            response = self._request(url, headers)
            try:
                if not (location := response.get_redirect_location()):
                    self._require_success(response, without_query(url), accepted)
                    yield response
                    return
            finally:
                response.close()  # A body that was read to its end has freed its connection.
                response.release_conn()
            url = redirect_target(url, location, self._server, any_host=any_host)
        raise DownloadError(f"{self.url}/{path} redirects too many times.")

    def _request(self, url: str, headers: dict[str, str]) -> urllib3.BaseHTTPResponse:
        server = server_of(url)
        assert server
        proxy = _proxy_for(server)
        pool = self._pools.get(proxy) or self._pools.setdefault(proxy, _connection_pool(proxy))
        if server != self._server:
            addresses = checked_addresses(server, self._server)
            if not proxy:
                return _request_at(addresses, pool, url, headers)
        return _send(pool, url, headers)

    def _require_success(
        self, response: urllib3.BaseHTTPResponse, url: str, accepted: list[int]
    ) -> None:
        status = response.status
        if status in _RETRYABLE_STATUSES:
            retry_after = 0.0
            with suppress(InvalidHeader):
                retry_after = urllib3.Retry().get_retry_after(response) or 0
            raise RetryableError(f"the server answers {status}", retry_after)
        if status in (404, 410):
            raise NotOnServer(f"{url} was not found.")
        if status == 403:
            raise Forbidden(f"{url} is forbidden (403). {self._why_forbidden()}")
        if status not in accepted:
            raise DownloadError(f"cannot get {url}: the server answers {status}.")
        self.has_succeeded = True

    def _why_forbidden(self) -> str:
        causes = ["It is private, or it is missing: object stores give one answer for both."]
        if self.has_succeeded:
            return causes[0]
        if self._server.scheme == "http":
            causes.append("Some mirrors refuse plain http, so try https.")
        if not self._contact:
            causes.append(
                "Wikimedia also wants a way to contact you: set SQLNORM_CONTACT to your e-mail "
                "address."
            )
        return " ".join(causes)


def _send(
    pool: urllib3.PoolManager | urllib3.HTTPConnectionPool, url: str, headers: dict[str, str]
) -> urllib3.BaseHTTPResponse:
    return pool.request(
        "GET",
        url,
        headers=headers,
        timeout=STALL_SECONDS,
        retries=False,
        redirect=False,
        preload_content=False,
    )


def _request_at(
    addresses: list[str], pool: urllib3.PoolManager, url: str, headers: dict[str, str]
) -> urllib3.BaseHTTPResponse:
    """Send a request to the first of a server's addresses that answers.

    To look its name up again could give other addresses than those that were checked.
    """
    parts = parse_url(url)
    host = (parts.host or "").strip("[]")
    failure: Exception = RetryableError(f"cannot find the address of {host}")
    for address in addresses:
        connections = pool.connection_from_host(
            address, parts.port, parts.scheme, pool_kwargs={"server_hostname": host}
        )
        try:
            return _send(connections, parts.request_uri, headers | {"Host": parts.netloc or ""})
        except ConnectTimeoutError as error:  # A refused connection is one too.
            failure = error
    raise failure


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
