"""A source that is named by its http address."""

import base64
import gzip
import threading
import zlib
from dataclasses import dataclass, field
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import sqlnorm
from sqlnorm.mirror import client
from sqlnorm.runtime import cache
from tests.sources.test_archives import zip_of
from tests.support.notes import notes


@dataclass
class Site:
    url: str
    files: dict = field(default_factory=dict)  # Bytes, or the address to redirect to.
    validator: str | None = "ETag"
    has_length: bool = True
    cuts: list = field(default_factory=list)  # For each request, how many bytes it gets.
    after_cut: dict = field(default_factory=dict)  # The files that replace others at a cut.
    requests: list = field(default_factory=list)


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        site = self.server.site
        site.requests.append((self.path, self.headers))
        body = site.files.get(self.path.partition("?")[0][1:])
        if not isinstance(body, bytes):
            self.send_response(302 if body else 404)
            self.send_header("Location", body or "")
            self.end_headers()
            return
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        self.send_response(206 if start else 200)
        if start:
            self.send_header("Content-Range", f"bytes {start}-{len(body) - 1}/{len(body)}")
        if site.validator == "ETag":
            self.send_header("ETag", f'"{zlib.crc32(body)}"')
        elif site.validator:
            self.send_header("Last-Modified", site.validator)
        if site.has_length:
            self.send_header("Content-Length", str(len(body) - start))
        self.end_headers()
        cut = site.cuts.pop(0) if site.cuts else None
        if cut:
            site.files |= site.after_cut
        self.wfile.write(body[start:][:cut])


@pytest.fixture
def serve(monkeypatch):
    monkeypatch.setattr(client, "RETRY_SECONDS", (0, 0))
    servers = []

    def start(files):
        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        server.handle_error = lambda *_: None  # Clients hang up.
        server.site = Site(f"http://127.0.0.1:{server.server_port}", files)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        servers.append(server)
        return server.site

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def sql(*bodies):
    return notes(*bodies).encode()


def bodies_at(url):
    return sqlnorm.read(url).to_arrow()["body"].to_pylist()


def test_outputs_are_named_after_the_file(serve, tmp_path):
    site = serve({"db/shop.sql.gz": gzip.compress(sql("a")), "x.zip": zip_of({"b.sql": sql("b")})})
    sqlnorm.convert(
        f"{site.url}/db/shop.sql.gz", f"{site.url}/x.zip", output=tmp_path, to="parquet"
    )
    assert {path.name for path in tmp_path.iterdir()} == {"shop-notes.parquet", "b-notes.parquet"}


@pytest.mark.parametrize("validator", ["ETag", formatdate(0, usegmt=True)], ids=["tag", "time"])
def test_an_unchanged_file_is_not_downloaded_again(serve, validator):
    site = serve({"a.sql": sql("a")})
    site.validator = validator
    bodies_at(f"{site.url}/a.sql")
    site.cuts = [0] * 10
    assert bodies_at(f"{site.url}/a.sql") == ["a"]
    assert [(entry.kind, entry.name) for entry in cache.clear()] == [("download", "a.sql")]


@pytest.mark.parametrize("validator", ["ETag", "just now", None])
def test_a_changed_file_is_never_stale(serve, validator):
    site = serve({})
    site.validator = formatdate(usegmt=True) if validator == "just now" else validator
    for body in ("old", "new"):
        site.files["a.sql"] = sql(body)
        assert bodies_at(f"{site.url}/a.sql") == [body]


@pytest.mark.parametrize(("validator", "resumed_from"), [("ETag", "bytes=50-"), (None, None)])
def test_a_cut_download_resumes_only_if_it_is_of_one_version(serve, validator, resumed_from):
    site = serve({"a.sql": sql("a")})
    site.validator, site.cuts = validator, [None, 50]
    assert bodies_at(f"{site.url}/a.sql") == ["a"]
    assert site.requests[-1][1]["Range"] == resumed_from


def test_pieces_of_two_versions_are_not_joined(serve):
    site = serve({"a.sql": sql("old", "old")})
    site.cuts, site.after_cut = [None, len(sql("old"))], {"a.sql": sql("new", "new")}
    assert bodies_at(f"{site.url}/a.sql") == ["new", "new"]


def test_a_download_that_stays_cut_is_an_error(serve):
    site = serve({"a.csv": b"id,body\n1,a\n2,b\n"})
    site.validator, site.cuts = None, [12] * 10
    with pytest.raises(sqlnorm.DownloadError, match="the connection was cut"):
        bodies_at(f"{site.url}/a.csv")


def test_without_a_length_only_compressed_data_is_taken(serve):
    site = serve({"a.sql": sql("a"), "a.sql.gz": gzip.compress(sql("a"))})
    site.has_length = False
    assert bodies_at(f"{site.url}/a.sql.gz") == ["a"]
    for _ in range(2):
        with pytest.raises(sqlnorm.DownloadError, match="does not say where the file ends"):
            bodies_at(f"{site.url}/a.sql")


def test_one_part_brings_the_others(serve):
    names = [f"t.part-000{number}-of-0002.csv" for number in (1, 2)]
    site = serve({names[0]: b"id,body\n1,a\n", names[1]: b"id,body\n2,b\n"})
    assert bodies_at(f"{site.url}/{names[1]}") == ["a", "b"]


def test_credentials_go_to_their_server_and_nowhere_else(serve, tmp_path):
    store = serve({"blob": sql("a"), "two": zip_of({"a.sql": sql("a"), "b.sql": sql("b")})})
    site = serve({"a.sql": f"{store.url}/blob", "two.zip": f"{store.url}/two"})
    base = site.url.replace("//", "//SECRETuser:SECRET%2Fword@")
    report = sqlnorm.convert(f"{base}/a.sql?key=SECRET", output=tmp_path, to="mysql")
    path, headers = site.requests[0]
    assert path == "/a.sql?key=SECRET"
    assert base64.b64decode(headers["Authorization"].split()[1]) == b"SECRETuser:SECRET/word"
    assert not any("Authorization" in headers or "?" in path for path, headers in store.requests)

    shown = [repr(report)]
    for url in (f"{base}/no.sql?key=SECRET", f"{base}/two.zip?SECRET", base.replace("%2F", "/")):
        with pytest.raises(sqlnorm.SqlnormError) as error:
            bodies_at(url)
        shown.append(str(error.value))
    for file in cache.folder().rglob("*"):
        shown += [str(file), file.read_text("latin-1") if file.is_file() else ""]
    assert "SECRET" not in "".join(shown)


@pytest.mark.parametrize(
    ("name", "content", "shown"),
    [
        ("my%20shop.sql", b"CREATE TABLE t (a money);", "my%20shop.sql, byte 0"),
        ("shop.zip", zip_of({"in/t.sql": b"CREATE TABLE t (a money);"}), "shop.zip/in/t.sql, byte"),
        ("t.parquet", b"PAR1" * 9, "t.parquet is damaged"),
    ],
    ids=["sql", "zip", "parquet"],
)
def test_a_message_shows_the_address_without_its_secrets(serve, tmp_path, name, content, shown):
    site = serve({f"backups/{name}": content})
    address = f"{site.url.replace('//', '//ann:word@')}/backups/{name}?key=sign"
    with pytest.raises(sqlnorm.DumpError) as caught:
        sqlnorm.convert(address, output=tmp_path / "out")
    assert str(caught.value).startswith(f"{site.url}/backups/{shown}")
