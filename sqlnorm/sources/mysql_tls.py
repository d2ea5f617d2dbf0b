"""TLS for connections to MySQL, from the `ssl-` options that its own clients take."""

import ssl
from collections.abc import Mapping
from enum import Enum, auto

from sqlnorm.errors import UsageError

# The options that an option file may have.
OPTIONS = ("ssl-mode", "ssl-ca", "ssl-capath", "ssl-cert", "ssl-key", "ssl-password", "ssl-cipher")


class SslMode(Enum):
    """The values of MySQL's `ssl-mode`."""

    DISABLED = auto()
    PREFERRED = auto()  # Encrypt if the server can.
    REQUIRED = auto()
    VERIFY_CA = auto()  # The server's certificate must also be signed by the given authority.
    VERIFY_IDENTITY = auto()  # It must also name the host.


def _has_authority(options: Mapping[str, str]) -> bool:
    return "ssl-ca" in options or "ssl-capath" in options


def ssl_mode(options: Mapping[str, str]) -> SslMode:
    """The mode that the options name, or else the strictest one that they imply."""
    if "ssl-mode" not in options:
        if _has_authority(options):
            return SslMode.VERIFY_IDENTITY
        return SslMode.REQUIRED if options else SslMode.PREFERRED
    mode = SslMode.__members__.get(options["ssl-mode"].upper())
    if mode is None:
        raise UsageError(f"ssl-mode must be one of {', '.join(SslMode.__members__)}.")
    if mode is SslMode.VERIFY_CA and not _has_authority(options):
        raise UsageError(
            "ssl-mode=VERIFY_CA needs the certificate of the authority that signed the server's. "
            "Add ssl-ca=FILE to the address."
        )
    return mode


def ssl_context(mode: SslMode, options: Mapping[str, str]) -> ssl.SSLContext:
    """A context that verifies as much as the mode asks for."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = mode is SslMode.VERIFY_IDENTITY
    try:
        if mode not in (SslMode.VERIFY_CA, SslMode.VERIFY_IDENTITY):
            context.verify_mode = ssl.CERT_NONE
        elif _has_authority(options):
            context.load_verify_locations(options.get("ssl-ca"), options.get("ssl-capath"))
        else:
            context.load_default_certs()
        if "ssl-cert" in options:
            context.load_cert_chain(
                options["ssl-cert"], options.get("ssl-key"), options.get("ssl-password")
            )
        if "ssl-cipher" in options:
            context.set_ciphers(options["ssl-cipher"])
    except OSError as error:
        given = [name for name in options if name not in ("ssl-mode", "ssl-password")]
        shown = ", ".join(f"{name}={options[name]}" for name in given)
        raise UsageError(f"cannot set up TLS with {shown}: {error.strerror or error}.") from None
    return context
