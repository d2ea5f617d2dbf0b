"""Each `ssl-mode`, against a server whose certificate names `localhost` and not its address."""

import datetime
import tempfile
from pathlib import Path

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

import sqlnorm
from harness.programs import is_oracle_mysql
from harness.servers import mysql_server
from sqlnorm.sources.mysql_server import MysqlAddress


def write_certificate(path):
    """A certificate that signs itself, with its key in the same file."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string(f"CN={path.stem}")
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), serial_number=1)
        .not_valid_before(datetime.datetime(2000, 1, 1))
        .not_valid_after(datetime.datetime(2200, 1, 1))
        .add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    path.write_bytes(certificate.public_bytes(pem) + private)
    path.chmod(0o644)


@pytest.fixture(scope="module")
def certificates():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)  # The server runs as another user.
        for owner in ("server", "stranger"):
            write_certificate(folder / f"{owner}.pem")
        yield folder


@pytest.fixture(scope="module")
def server(certificates, mariadb_server):  # The second one skips these tests if there is none.
    own = certificates / "server.pem"
    with mysql_server(f"--ssl-cert={own}", f"--ssl-key={own}", f"--ssl-ca={own}") as running:
        yield running


@pytest.fixture
def url(server, certificates, monkeypatch):
    monkeypatch.chdir(certificates)
    return server.new_database().url


def is_encrypted(url):
    with MysqlAddress.parse(url).connect() as connection, connection.cursor() as cursor:
        cursor.execute("SHOW SESSION STATUS LIKE 'Ssl_cipher'")
        return bool(cursor.fetchone()[1])


@pytest.mark.parametrize(
    ("host", "query", "expected"),
    [
        # This is the user's first login, for which MySQL wants RSA if there is no TLS.
        ("127.0.0.1", "ssl-mode=DISABLED&ssl-ca=stranger.pem", False),
        ("127.0.0.1", "", True),
        ("127.0.0.1", "ssl-mode=preferred", True),
        ("127.0.0.1", "ssl-mode=REQUIRED&ssl-ca=stranger.pem", True),
        ("127.0.0.1", "ssl-mode=VERIFY_CA&ssl-ca=server.pem", True),
        ("localhost", "ssl-mode=VERIFY_IDENTITY&ssl-ca=server.pem", True),
        ("localhost", "ssl-ca=server.pem", True),
    ],
)
def test_a_mode_that_connects(host, query, expected, url):
    assert is_encrypted(f"{url.replace('127.0.0.1', host)}?{query}") == expected


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("ssl-mode=VERIFY_CA&ssl-ca=stranger.pem", "certificate is not accepted"),
        ("ssl-mode=VERIFY_IDENTITY", "certificate is not accepted"),
        ("ssl-mode=VERIFY_IDENTITY&ssl-ca=server.pem", "mismatch.*ssl-mode=VERIFY_CA"),
        ("ssl-ca=server.pem", "mismatch.*ssl-mode=VERIFY_CA"),
        ("ssl-mode=VERIFY_CA", "Add ssl-ca=FILE"),
        ("ssl-mode=yes", "one of DISABLED, PREFERRED, REQUIRED, VERIFY_CA, VERIFY_IDENTITY"),
        ("ssl-ca=absent.pem", "ssl-ca=absent.pem: No such file"),
    ],
)
def test_a_mode_that_refuses(query, message, url):
    with pytest.raises(sqlnorm.SqlnormError, match=message):
        is_encrypted(f"{url}?{query}")


def test_the_option_file_counts_unless_the_address_overrides_it(url, tmp_path, monkeypatch):
    (tmp_path / ".my.cnf").write_text('[client]\nssl_mode = "VERIFY_CA"\nssl-ca = stranger.pem\n')
    monkeypatch.setenv("HOME", str(tmp_path))
    with pytest.raises(sqlnorm.DatabaseError, match="certificate is not accepted"):
        is_encrypted(url)
    assert is_encrypted(f"{url}?ssl-ca=server.pem")


def test_a_client_certificate_is_presented(url, server):
    server.grant("SELECT ON *.*", "certified", server.password)
    server.as_superuser("ALTER USER certified@'127.0.0.1' REQUIRE X509")
    url = url.replace("tester", "certified")
    with pytest.raises(sqlnorm.DatabaseError, match="Access denied"):
        is_encrypted(url)
    assert is_encrypted(f"{url}?ssl-mode=PREFERRED&ssl-cert=server.pem&ssl-key=server.pem")


def test_only_preferred_goes_on_without_tls(mariadb):
    if is_oracle_mysql() or mariadb.query("SELECT @@have_ssl") == [("YES",)]:
        pytest.skip("this server makes a certificate for itself")
    assert not is_encrypted(f"{mariadb.url}?ssl-mode=PREFERRED")
    with pytest.raises(sqlnorm.DatabaseError, match="SSL is required"):
        is_encrypted(f"{mariadb.url}?ssl-mode=REQUIRED")
