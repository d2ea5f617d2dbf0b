"""Mirrors that differ from Wikimedia's own server: redirects, object stores and gaps."""

import json

import pytest

import sqlnorm
from sqlnorm.errors import DownloadError
from sqlnorm.mirror import redirects
from sqlnorm.mirror.redirects import Server
from tests.support.imitation import add_run
from tests.support.sites import read_json

DATA = bytes(range(256)) * 100
PAGE = "xxwiki-20260101-page.sql.gz"


@pytest.fixture
def run(mirror):
    return add_run(mirror.root, "xxwiki", "20260101", {"page": DATA}, namespaces=None)


@pytest.fixture
def other(mirror, serve):
    """A second server with the mirror's files, which the mirror sends its downloads to."""
    server = serve(mirror.root)
    mirror.redirects[".gz"] = server.url.replace("127.0.0.1", "localhost")
    return server


def fetch(mirror, tmp_path, *tables, **options):
    return sqlnorm.fetch("xxwiki", *tables, mirror=mirror.url, output=tmp_path / "out", **options)


def test_a_file_with_a_checksum_may_come_from_another_host(mirror, run, other, tmp_path):
    other.faults[PAGE] += ["cut"]
    fetch(mirror, tmp_path)
    assert (tmp_path / "out" / PAGE).read_bytes() == DATA
    assert len(mirror.asked_for(PAGE)) == 2  # The other host was not remembered.
    resumed = other.asked_for(PAGE)[1]
    assert (resumed["Range"], resumed["Host"]) == ("bytes=12800-", f"localhost:{other.server_port}")


def test_the_other_host_is_held_to_the_checksum(mirror, run, other, tmp_path):
    other.faults[PAGE] += ["flip", "flip"]
    with pytest.raises(DownloadError, match="its sha1 checksum is"):
        fetch(mirror, tmp_path)


@pytest.mark.parametrize("unchecked", ["status", "file"])
def test_what_has_no_checksum_stays_on_the_mirror(mirror, run, other, tmp_path, unchecked):
    if unchecked == "status":
        mirror.redirects["dumpstatus.json"] = other.url
    status = read_json(run / "dumpstatus.json")
    status["jobs"]["pagetable"]["files"][PAGE] = {"size": len(DATA)}
    (run / "dumpstatus.json").write_text(json.dumps(status))
    with pytest.raises(DownloadError, match="not this mirror"):
        fetch(mirror, tmp_path)
    assert other.requests == []


def test_a_redirect_with_a_login_is_refused(mirror, run, other, tmp_path):
    mirror.redirects[".gz"] = other.url.replace("//", "//me:secret@")
    with pytest.raises(DownloadError, match="without a login") as refusal:
        fetch(mirror, tmp_path)
    assert "secret" not in str(refusal.value)
    assert other.requests == []


def test_https_is_never_left_for_http():
    home = Server("https", "a.test", 443)
    with pytest.raises(DownloadError, match="would leave https") as refusal:
        redirects.redirect_target("https://a.test/f", "http://a.test/f?key=1", home, any_host=True)
    assert "key" not in str(refusal.value)


@pytest.mark.parametrize(
    ("home", "target", "is_allowed"),
    [
        (["1.1.1.1"], ["1.0.0.1", "2606:4700::1"], True),
        (["10.0.0.1"], ["192.168.0.1"], True),
        (["10.0.0.1"], ["1.1.1.1"], True),
        (["1.1.1.1"], ["1.0.0.1", "10.0.0.1"], False),
        (["1.1.1.1", "10.0.0.1"], ["10.0.0.2"], False),
        (["1.1.1.1"], ["::ffff:127.0.0.1"], False),
        (["10.0.0.1"], ["127.0.0.1"], False),
        (["10.0.0.1"], ["169.254.0.1"], False),
        ([], ["10.0.0.1"], False),
    ],
    ids=str,
)
def test_a_redirect_stays_out_of_private_networks(home, target, is_allowed, monkeypatch):
    """Nothing is looked up or contacted here."""
    servers = Server("https", "target.test", 443), Server("https", "home.test", 443)
    addresses = dict(zip(servers, (target, home), strict=True))
    monkeypatch.setattr(redirects, "addresses_of", addresses.get)
    if is_allowed:
        assert redirects.checked_addresses(*servers) == target
    else:
        with pytest.raises(DownloadError, match="private address"):
            redirects.checked_addresses(*servers)


def test_a_private_host_gets_no_request(mirror, run, other, tmp_path, monkeypatch):
    def addresses_of(server):  # The mirror seems to be known only to a proxy.
        return [] if server.port == mirror.server_port else ["127.0.0.1"]

    monkeypatch.setattr(redirects, "addresses_of", addresses_of)
    with pytest.raises(DownloadError, match="private address"):
        fetch(mirror, tmp_path)
    assert other.requests == []


def test_our_site_in_an_object_store(example, serve, tmp_path):
    store = serve(example.root)
    store.is_object_store = True
    report = sqlnorm.fetch("examplewiki", "redirect", mirror=store.url, output=tmp_path)
    assert report.date == "20261201"
    with pytest.raises(DownloadError, match="no run of a wiki called xxwiki"):
        fetch(store, tmp_path)
    with pytest.raises(DownloadError, match="no run xxwiki/20260101"):
        fetch(store, tmp_path, date="20260101")


def test_a_copy_of_wikimedia_in_an_object_store(mirror, run, tmp_path):
    mirror.is_object_store = True
    with pytest.raises(DownloadError, match=r"cannot list the runs.*--date"):
        fetch(mirror, tmp_path)
    assert fetch(mirror, tmp_path, date="20260101").date == "20260101"
    index = {"wikis": {"xxwiki": read_json(run / "dumpstatus.json")}}
    (mirror.root / "index.json").write_text(json.dumps(index))
    assert fetch(mirror, tmp_path).date == "20260101"


@pytest.mark.parametrize("date", [None, "20260101"])
@pytest.mark.parametrize("contact", ["", "jörg@example.org"])
def test_a_server_that_refuses_everything(mirror, run, tmp_path, monkeypatch, date, contact):
    monkeypatch.setenv("SQLNORM_CONTACT", contact)
    mirror.faults[""] += [(403, {})] * 9
    with pytest.raises(DownloadError, match="forbidden") as refusal:
        fetch(mirror, tmp_path, date=date)
    assert ("SQLNORM_CONTACT" in str(refusal.value)) == (not contact)
    assert ("j%C3%B6rg@example.org)" in mirror.requests[0][1]["User-Agent"]) == bool(contact)


def test_a_gap_names_the_whole_run_before_it(mirror, run, tmp_path):
    for date in ("20260201", "20260301"):
        folder = add_run(mirror.root, "xxwiki", date, {"page": DATA, "redirect": DATA})
        (folder / f"xxwiki-{date}-page.sql.gz").unlink()
    with pytest.raises(DownloadError, match=r"xxwiki/20260301 is incomplete.*--date 20260101"):
        fetch(mirror, tmp_path, "page")
    with pytest.raises(DownloadError, match=r"whole there is xxwiki/20260101\. Try .* mirror\.$"):
        sqlnorm.check("xxwiki:page", mirror=mirror.url)
    (run / PAGE).unlink()
    with pytest.raises(DownloadError, match=r"is incomplete\. Try again"):
        fetch(mirror, tmp_path, "page")
