"""Fixtures for mirrors on loopback, and for a published site."""

import gzip

import pytest

from harness.paths import FIXTURES
from sqlnorm.mirror import client
from sqlnorm.progress import Progress
from sqlnorm.publishing import publisher
from sqlnorm.publishing.runners import LocalRunner
from sqlnorm.publishing.worker import attempt
from tests.support.imitation import Imitation
from tests.support.samples import EVERY_TYPE
from tests.support.sites import published, put_dumps


@pytest.fixture(autouse=True)
def offline_and_impatient(monkeypatch):
    """Keeps tests off the real mirror, and takes the pauses out of retries."""
    monkeypatch.setattr(client, "DEFAULT_MIRROR", "no test may use the default mirror")
    monkeypatch.setattr(client, "RETRY_SECONDS", (0, 0, 0))
    monkeypatch.setattr(publisher, "RETRY_SECONDS", (0, 0))


@pytest.fixture
def in_process(monkeypatch):
    """Tasks run in the test's own process, which is quicker and can be interfered with."""

    monkeypatch.setattr(LocalRunner, "run", lambda _, task: attempt(task, Progress()))


@pytest.fixture
def serve():
    """A function that serves a folder on loopback until the test ends."""
    servers = []

    def start(root, prefix=""):
        root.mkdir(exist_ok=True)
        servers.append(Imitation(root, prefix))
        return servers[-1]

    yield start
    for server in servers:
        server.close()


@pytest.fixture
def mirror(serve, tmp_path):
    """An empty mirror, under a path as real mirrors are."""
    return serve(tmp_path / "upstream", "/mirror/wikimedia.org")


HOSTILE = b"""
CREATE TABLE odd (`<img src=x onerror=alert(1)>` varchar(300) PRIMARY KEY, b enum('</table>&'));
INSERT INTO odd VALUES ('<script>alert(2)</script>%b', NULL), ('10', NULL), ('9', NULL), %b;
""" % (b"x" * 200, b",".join(b"('<b>%03d%b', '</table>&')" % (n, b"y" * 99) for n in range(40)))


@pytest.fixture(scope="session")
def example(tmp_path_factory):
    """A site with every format, parts, and odd text. Tests change only copies."""
    folder = tmp_path_factory.mktemp("example")
    dumps = folder / "dumps"
    put_dumps(dumps, "oddwiki", "20260101", {"things": EVERY_TYPE, "odd": HOSTILE})
    for path in FIXTURES.glob("*.sql.gz"):
        if any(table in path.name for table in ("page", "redirect", "categorylinks")):
            (dumps / path.name).write_bytes(path.read_bytes())
    (dumps / "examplewiki-20261201-siteinfo-namespaces.json.gz").write_bytes(gzip.compress(b"{}"))
    server = Imitation(folder / "site", "/dumps")
    formats = ["csv", "postgres", "mysql", "parquet", "jsonl"]
    settings = {"extra_tables": ["things", "odd"], "part_size": "4K", "base_url": server.url}
    published(dumps, server.root, formats=formats, **settings)
    yield server
    server.close()
