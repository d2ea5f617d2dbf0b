"""Which redirects a download may follow."""

import ipaddress
import socket
from contextlib import suppress
from enum import Enum, auto
from typing import NamedTuple
from urllib.parse import urljoin

from urllib3.exceptions import LocationParseError
from urllib3.util import parse_url

from sqlnorm.errors import DownloadError

_DEFAULT_PORTS = {"http": 80, "https": 443}


class Server(NamedTuple):
    """The scheme, host and port of an address."""

    scheme: str
    host: str
    port: int


def server_of(url: str) -> Server | None:
    """The server in an address. None unless it is an HTTP address without a login."""
    with suppress(LocationParseError):
        parts = parse_url(url)
        if parts.scheme in _DEFAULT_PORTS and parts.host and parts.auth is None:
            return Server(parts.scheme, parts.host, parts.port or _DEFAULT_PORTS[parts.scheme])
    return None


def redirect_target(url: str, location: str, mirror: Server, *, any_host: bool) -> str:
    """The address that a Location header leads to. Raises DownloadError if it is not to be used.

    Without `any_host`, a redirect must stay on the mirror's own server.
    """
    try:
        target = urljoin(url, location)
    except ValueError:
        target = ""
    server = server_of(target)
    if not server:
        problem = "which is not an HTTP address without a login"
    elif url.startswith("https:") and server.scheme != "https":
        problem = "which would leave https for plain http"
    elif server != mirror and not any_host:
        problem = (
            "which is not this mirror, and the file has no checksum to show that it is the right "
            "one. If you trust that site, name it as the mirror"
        )
    else:
        return target
    raise DownloadError(f"{without_query(url)} redirects to {without_query(location)}, {problem}.")


def without_query(url: str) -> str:
    """An address for messages. The query of a signed address is as good as a password."""
    return url.partition("?")[0]


class Network(Enum):
    """Who can reach an IP address."""

    PUBLIC = auto()
    PRIVATE = auto()
    LINK_LOCAL = auto()  # Where clouds hand out a machine's credentials.
    THIS_MACHINE = auto()


def network_of(address: str) -> Network:
    """The kind of network that an IP address is in."""
    parsed = ipaddress.ip_address(address)
    if isinstance(parsed, ipaddress.IPv6Address):
        parsed = parsed.ipv4_mapped or parsed
    if parsed.is_loopback or parsed.is_unspecified:
        return Network.THIS_MACHINE
    if parsed.is_link_local:
        return Network.LINK_LOCAL
    return Network.PUBLIC if parsed.is_global else Network.PRIVATE


def addresses_of(server: Server) -> list[str]:
    """A server's IP addresses. There are none if only a proxy can look its name up."""
    try:
        found = socket.getaddrinfo(server.host.strip("[]"), server.port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        return []
    return [str(socket_address[0]) for *_, socket_address in found]


def checked_addresses(server: Server, mirror: Server) -> list[str]:
    """The addresses of a server that a mirror redirects to.

    They must be public, or in the same kind of network as the mirror.
    Otherwise a public mirror could make sqlnorm send requests into the user's own network.
    """
    addresses = addresses_of(server)
    networks = set(map(network_of, addresses)) - {Network.PUBLIC}
    if networks:
        mirror_networks = set(map(network_of, addresses_of(mirror)))
        if Network.PUBLIC in mirror_networks or not networks <= mirror_networks:
            raise DownloadError(
                f"{mirror.host} redirects to {server.host}, which is a private address. "
                "If you trust that site, name it as the mirror."
            )
    return addresses
