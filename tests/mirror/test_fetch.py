"""fetch, against a server that imitates Wikimedia's."""

import hashlib
import json
import random
import shutil

import pytest
import urllib3

import sqlnorm
from sqlnorm.errors import DownloadError
from sqlnorm.mirror import client
from tests.support.imitation import add_run
from tests.support.running import cli
from tests.support.sites import read_json

DATA = random.Random(0).randbytes(50_000)
PAGE = "xxwiki-20260101-page.sql.gz"


@pytest.fixture
def run(mirror):
    return add_run(mirror.root, "xxwiki", "20260101", {"page": DATA}, namespaces=None)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def fetch(mirror, out, *tables, **options):
    return sqlnorm.fetch("xxwiki", *tables, mirror=mirror.url, output=out, **options)


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def change_status(run, change):
    status = read_json(run / "dumpstatus.json")
    change(status)
    (run / "dumpstatus.json").write_text(json.dumps(status))


def shorten_the_stall(monkeypatch):
    """Let only the read that the server will never answer time out quickly."""
    real_chunks = client.HttpClient.chunks

    def chunks(self, response):
        received = 0
        for chunk in real_chunks(self, response):
            yield chunk
            received += len(chunk)
            if received == response.length_remaining == len(DATA) // 2:
                assert response.connection.sock.gettimeout() == client.STALL_SECONDS
                response.connection.sock.settimeout(0.01)

    monkeypatch.setattr(client.HttpClient, "chunks", chunks)


def test_all_tables_come_from_the_newest_run_that_has_them_done(mirror, out):
    add_run(mirror.root, "xxwiki", "20260101", {"page": b"old", "change_tag": b"old"})
    add_run(mirror.root, "xxwiki", "20260201", {"page": b"new"}, {"change_tag": "in-progress"})
    (mirror.root / "xxwiki/20260301").mkdir()
    (mirror.root / "xxwiki/latest").mkdir()
    assert fetch(mirror, out, "page", "change_tag").date == "20260101"
    assert names(out) == [
        "xxwiki-20260101-change_tag.sql.gz",
        "xxwiki-20260101-page.sql.gz",
        "xxwiki-20260101-siteinfo-namespaces.json.gz",
    ]
    assert fetch(mirror, out).date == "20260101"
    assert fetch(mirror, out, "page").date == "20260201"
    assert not [path for path, _ in mirror.requests if "latest" in path]
    with pytest.raises(DownloadError, match="in 20260201, change_tag is in-progress"):
        fetch(mirror, out, "change_tag", date="20260201")


@pytest.mark.parametrize(
    ("wiki", "table", "date", "message"),
    [
        ("yywiki", "page", None, "no run of a wiki called yywiki"),
        ("xxwiki", "pages", None, "has no pages in xxwiki/20260101. Did you mean `page`"),
        ("xxwiki", "page", "20250101", "no run xxwiki/20250101"),
        ("xxwiki", "page", "2025-01-01", "no run xxwiki/20250101"),
        ("xxwiki/20260101:page", "page", None, "`sqlnorm fetch xxwiki page`.*--date 20260101"),
        ("../xxwiki", "page", None, "not the name of a wiki"),
        ("xxwiki", "page", "latest", "not a date"),
    ],
)
def test_what_is_not_there_is_named(mirror, run, out, wiki, table, date, message):
    with pytest.raises(sqlnorm.SqlnormError, match=message):
        sqlnorm.fetch(wiki, table, date=date, mirror=mirror.url, output=out)
    assert not out.exists()


def test_an_address_that_includes_the_wiki(mirror, run, out):
    with pytest.raises(DownloadError, match="Leave /xxwiki and what follows it out"):
        sqlnorm.fetch("xxwiki", mirror=f"{mirror.url}/xxwiki/20260101/", output=out)


def test_the_list_names_unfinished_tables_and_not_their_jobs(mirror):
    add_run(mirror.root, "xxwiki", "20260101", {}, {"page_props": "waiting", "odd": "failed"})
    (run,) = sqlnorm.fetch("xxwiki", mirror=mirror.url, list_only=True).runs
    assert run.unfinished == {"page_props": "waiting", "oddtable": "failed"}


def test_the_user_agent_is_one_that_the_server_takes(mirror, run, out, monkeypatch):
    assert urllib3.request("GET", f"{mirror.url}/xxwiki/").status == 403
    monkeypatch.setenv("SQLNORM_CONTACT", "me\r\nX-Other: header")
    fetch(mirror, out)
    (headers,) = mirror.asked_for(PAGE)
    assert headers["User-Agent"].startswith("sqlnorm/")
    assert "; me" in headers["User-Agent"]
    assert "X-Other" not in headers


def test_it_keeps_to_three_connections(mirror, out):
    add_run(mirror.root, "xxwiki", "20260101", {f"t{n}": DATA for n in range(9)})
    mirror.linger = 0.05
    assert len(fetch(mirror, out).files) == 10
    assert mirror.most_busy <= 3


@pytest.mark.parametrize(
    ("faults", "starts"),
    [
        (["cut"], [0, 25000]),
        (["stall"], [0, 25000]),
        (["cut"] * 5, [0, 25000, 37500, 43750, 46875, 48437]),  # Progress earns more tries.
        (["cut", "ignore range"], [0, 25000]),
        (["cut", "wrong range"], [0, 25000, 0]),
        ([(503, {}), (429, {"Retry-After": "soon"})], [0, 0, 0]),
        (["flip"], [0, 0]),
        (["longer"], [0, 0]),
        ([(302, {"Location": f"./{PAGE}"})], [0, 0]),
    ],
    ids=str,
)
def test_a_passing_fault_ends_in_the_right_file(mirror, run, out, faults, starts, monkeypatch):
    if "stall" in faults:
        shorten_the_stall(monkeypatch)
    mirror.faults[PAGE] += faults
    mirror.faults["dumpstatus.json"] += ["cut"]
    fetch(mirror, out)
    assert names(out) == [PAGE]
    assert (out / PAGE).read_bytes() == DATA
    assert [int(h.get("Range", "bytes=0-")[6:-1]) for h in mirror.asked_for(PAGE)] == starts


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("flip", "its sha1 checksum is"),
        ("longer", "has 50,004 bytes, not 50,000"),
        ((503, {}), r"answers 503 \(tried 4 times\)"),
        ((403, {}), "private, or it is missing"),
        ((404, {}), "was not found"),
        ((302, {"Location": PAGE}), "redirects too many times"),
    ],
    ids=str,
)
def test_a_lasting_fault_leaves_no_file_under_its_name(mirror, run, out, fault, message):
    mirror.faults[PAGE] += [fault] * 9
    with pytest.raises(DownloadError, match=message):
        fetch(mirror, out)
    assert not (out / PAGE).exists()


def test_retry_after_is_heeded(mirror, run, out, monkeypatch):
    pauses = []
    monkeypatch.setattr(client.HttpClient, "_wait", lambda _, seconds: pauses.append(seconds))
    mirror.faults[PAGE] += [(503, {"Retry-After": "120"})]
    fetch(mirror, out)
    assert list(filter(None, pauses)) == [120]


def test_a_later_run_resumes_and_then_skips(mirror, run, out):
    mirror.faults[PAGE] += ["cut", (404, {})]
    with pytest.raises(DownloadError):
        fetch(mirror, out)
    assert fetch(mirror, out).files[0].downloaded
    assert mirror.asked_for(PAGE)[-1]["Range"] == "bytes=25000-"
    assert not fetch(mirror, out).files[0].downloaded
    assert len(mirror.asked_for(PAGE)) == 3
    assert names(out) == [PAGE]


def test_another_file_of_the_name_needs_force(mirror, run, out):
    out.mkdir()
    (out / PAGE).write_bytes(DATA[::-1])
    with pytest.raises(sqlnorm.OutputError, match="--force"):
        fetch(mirror, out)
    assert (out / PAGE).read_bytes() == DATA[::-1]
    fetch(mirror, out, force=True)
    assert (out / PAGE).read_bytes() == DATA


def test_a_status_file_cannot_send_us_elsewhere(mirror, serve, run, out, tmp_path):
    other = serve(tmp_path / "other")

    def mislead(status):
        files = status["jobs"]["pagetable"]["files"]
        files[PAGE]["url"] = f"{other.url}/{PAGE}"
        for name in ("../{}", "xxwiki-20260101-/../../{}", f"{tmp_path}/{{}}"):
            files[name.format(PAGE)] = files[PAGE]

    change_status(run, mislead)
    fetch(mirror, out)
    assert names(out) == [PAGE]
    assert not (tmp_path / PAGE).exists()
    assert other.requests == []


@pytest.mark.parametrize("text", ["<html>", "[]", '{"jobs": {"a": 1}}'])
def test_a_status_that_is_none_is_an_error(mirror, run, out, text):
    (run / "dumpstatus.json").write_text(text)
    with pytest.raises(DownloadError, match="not a run's status"):
        fetch(mirror, out)


def test_a_newer_site_is_refused(mirror, run, out):
    change_status(run, lambda status: status.update(sqlnorm={"format": 2}))
    with pytest.raises(sqlnorm.DumpError, match="newer sqlnorm"):
        fetch(mirror, out)


@pytest.mark.parametrize("algorithm", ["md5", "sha1"])
def test_an_old_run_has_only_checksums(mirror, run, out, algorithm):
    (run / "dumpstatus.json").unlink()
    digits = hashlib.new(algorithm, DATA).hexdigest()
    (run / f"xxwiki-20260101-{algorithm}sums.txt").write_text(f"{digits}  {PAGE}\n")
    mirror.faults[PAGE] += ["cut", "flip"]
    fetch(mirror, out, "page")
    assert (out / PAGE).read_bytes() == DATA


@pytest.mark.parametrize(
    ("sample", "path", "table", "size"),
    [
        ("enwiki_20230301_dumpstatus.json", "enwiki/20230301/dumpstatus.json", "page", 2087289681),
        (
            name := "wikidatawiki-20140210-md5sums.txt",
            f"wikidatawiki/20140210/{name}",
            "sites",
            None,
        ),
    ],
)
def test_real_status_files(shared, mirror, sample, path, table, size):
    (mirror.root / path).parent.mkdir(parents=True)
    shutil.copy(shared / "corpus/status" / sample, mirror.root / path)
    (run,) = sqlnorm.fetch(path.split("/")[0], mirror=mirror.url, list_only=True).runs
    assert run.tables[table] == {"sql": size}
    assert len(run.tables) > 20
    assert {"pages-articles", "stub-meta-history", "pages-logging"} < set(run.tables)
    assert run.unfinished == {}


def test_the_command_lists_and_fetches(mirror, run, tmp_path):
    add_run(mirror.root, "xxwiki", "20260201", {}, {"page": "waiting"})
    listed = cli("fetch", "xxwiki", "page", "--list", "--mirror", mirror.url).stdout.decode()
    assert listed == "xxwiki/20260201\n  page  waiting\nxxwiki/20260101\n  page  50.0 kB\n"
    done = cli("fetch", "xxwiki", "--mirror", mirror.url, cwd=tmp_path)
    assert (done.returncode, (tmp_path / PAGE).read_bytes()) == (0, DATA)
    assert f"wrote   {PAGE} (50.0 kB)" in done.stderr
