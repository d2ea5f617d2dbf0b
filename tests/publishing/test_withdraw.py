"""Withdrawing tables and columns, dry runs, and damage to one run."""

import errno
import os
import re
import shutil
import tarfile

import duckdb
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

import sqlnorm
from harness.compression import plain_bytes
from sqlnorm.cli.group import sqlnorm_command
from sqlnorm.publishing import site_files
from sqlnorm.publishing.site_files import SiteFiles
from tests.publishing.test_xml import HISTORY, KEYS, add_history, history, keys_in
from tests.support.sites import links_dump, published, put_dumps, read_json, runs_on
from tests.test_stored_formats import STORED

pytestmark = pytest.mark.usefixtures("in_process")

SETTINGS = {
    "tables": ["user", "pagelinks"],
    "formats": ["csv", "parquet"],
    "compress": "gz",
    "base_url": "https://example.org",
    "threads": 1,
}
BOTH_RUNS = ["xxwiki/20260201:user", "xxwiki/20260101:user"]


def add_run(dumps, month, wiki="xxwiki"):
    users = f"""CREATE TABLE user (id int, login varchar(20), email text, PRIMARY KEY (id, login));
        INSERT INTO user VALUES (1, 'LOGIN{month}', 'SECRET{month}');"""
    tables = {"user": users.encode(), "pagelinks": links_dump(3)}
    return put_dumps(dumps, wiki, f"20260{month}01", tables)


def content(site):
    """Every byte of the site, decompressed, and every value in its Parquet files."""
    files = [path for path in site.rglob("*") if path.is_file()]
    rows = [pq.read_table(path).to_pylist() for path in files if path.suffix == ".parquet"]
    return b"".join(map(plain_bytes, files)) + repr(rows).encode()


def snapshot(site):
    return {path: path.lstat().st_mtime_ns for path in (site, *site.rglob("*"))}


def assert_sound(site):
    assert sqlnorm.verify(site, deep=True).problems == []


@pytest.fixture
def dumps(tmp_path):
    return tmp_path / "in"


@pytest.fixture
def site(dumps, tmp_path):
    """Two runs, of which the source now has only the second."""
    add_run(dumps, 1)
    published(add_run(dumps, 2), tmp_path / "site", **SETTINGS)
    for path in dumps.glob("*-20260101-*"):
        path.unlink()
    return tmp_path / "site"


def test_a_table_stays_out_until_its_line_is_deleted(dumps, site):
    (notes := site / "xxwiki/20260101/notes.txt").write_text("mine")
    settings = SETTINGS | {"drop_columns": "user.login"}
    assert published(dumps, site, withdraw="user", **settings).withdrawn == BOTH_RUNS
    shutil.rmtree(site / ".sqlnorm")
    published(add_run(dumps, 3), site, **settings)
    assert (list(site.rglob("*user*")), notes.read_text()) == ([], "mine")
    for gone in (b"SECRET", b"-user", b"usertable", b"user.html"):
        assert gone not in content(site)
    assert len(list(site.glob("xxwiki/*/*.torrent"))) == 3
    assert_sound(site)

    (site / "withdrawn.txt").write_text("\ufeff# user\r\n")
    assert len(published(dumps, site, **SETTINGS).published) == 2


@pytest.mark.parametrize(("column", "value"), [("EMAIL", b"SECRET"), ("login", b"LOGIN")])
def test_a_column_leaves_every_file(dumps, site, column, value, serve, tmp_path):
    options = {"into": tmp_path / "wiki.duckdb", "mirror": serve(site).url}
    sqlnorm.sync("xxwiki", "user", **options)
    report = published(dumps, site, withdraw=f"user.{column}", **SETTINGS)
    assert report.withdrawn == [f"{table}.{column.lower()}" for table in BOTH_RUNS]
    published(add_run(dumps, 3), site, **SETTINGS)
    assert value not in content(site)
    assert len(list(site.glob("xxwiki/2*/*-user.parquet"))) == 3
    assert_sound(site)
    sqlnorm.sync("xxwiki", "user", **options)
    with duckdb.connect(options["into"]) as database:
        other = "LOGIN3" if column == "EMAIL" else "SECRET3"
        assert database.sql("FROM user").fetchall() == [(1, other)]


# Its columns are out of order, and an index and a note would name `rd_secret`.
REDIRECTS = b"""CREATE TABLE redirect (
  rd_namespace int NOT NULL, rd_from int unsigned NOT NULL PRIMARY KEY, rd_secret date,
  rd_title varbinary(255) NOT NULL, rd_interwiki varbinary(32), rd_fragment varbinary(255),
  KEY secrets (rd_secret), KEY rd_ns_title (rd_namespace, rd_secret)
) CHARSET=binary;
INSERT INTO redirect VALUES (0, 1, '0000-00-00', 'A', '', '');"""


@pytest.mark.parametrize("exact_format", ["mysql", "parquet"])
@pytest.mark.parametrize("has_source", [True, False])
def test_columns_go_one_after_another_and_leave_no_name(tmp_path, exact_format, has_source):
    dumps = put_dumps(tmp_path / "in", "xxwiki", "20260101", {"redirect": REDIRECTS})
    site, settings = tmp_path / "site", {"formats": exact_format, "compress": "none", "threads": 1}
    published(dumps, site, **settings)
    if not has_source:
        shutil.rmtree(dumps)
        put_dumps(dumps, "yywiki", "20260101", {"pagelinks": links_dump(1)})
    for column in ("rd_secret", "rd_interwiki", "rd_fragment"):
        published(dumps, site, withdraw=f"redirect.{column}", **settings)
    table = read_json(site / "xxwiki/20260101/manifest.json")["tables"]["redirect"]
    assert [each["name"] for each in table["columns"]] == ["rd_from", "rd_namespace", "rd_title"]
    assert "column-order" in [finding["kind"] for finding in table["findings"]]
    (site / "withdrawn.txt").unlink()
    assert re.findall(rb".{0,40}(?:secret|rd_interwiki|rd_fragment).{0,40}", content(site)) == []


def test_a_table_that_cannot_be_rebuilt_goes_even_without_a_source(dumps, site):
    parquet = site / "xxwiki/20260101/xxwiki-20260101-user.parquet"
    parquet.write_bytes(bytes(parquet.stat().st_size))
    shutil.rmtree(dumps)
    report = sqlnorm.publish(dumps, output=site, withdraw="user.email", **SETTINGS)
    assert report.withdrawn == ["xxwiki/20260101:user", "xxwiki/20260201:user.email"]
    assert report.warnings[0].startswith("xxwiki/20260101:user cannot be written again")
    assert [failure.subject for failure in report.failures] == ["publishing stopped"]
    assert b"SECRET" not in content(site)
    assert_sound(site)


def test_names_are_checked_first(dumps, site, tmp_path):
    published(add_run(dumps, 2, "yywiki"), site, **SETTINGS)
    for name, wikis in [("usr", ()), ("user.mail", ()), ("zzwiki:user", ()), ("user", "xxwiki")]:
        names = [name, "xxwiki:pagelinks"]
        report = sqlnorm.publish(dumps, output=site, withdraw=names, wikis=wikis, **SETTINGS)
        assert [failure.subject for failure in report.failures] == [f"cannot withdraw {name}"]
        assert (report.withdrawn, (site / "withdrawn.txt").exists()) == ([], False)

    (config := tmp_path / "site.toml").write_text('[wiki.yywiki]\nwithdraw = ["user"]')
    assert published(dumps, site, config=config, **SETTINGS).withdrawn == ["yywiki/20260201:user"]


def test_a_mistyped_table_does_not_make_the_others_look_unwanted(dumps, site):
    report = sqlnorm.publish(dumps, output=site, **SETTINGS | {"tables": ["user", "pagelnks"]})
    assert "Did you mean `pagelinks`?" in report.failures[0].message
    assert report.unlisted == []


def test_a_new_site_never_gets_a_withdrawn_column(dumps, tmp_path):
    put_dumps(dumps, "yywiki", "20260101", {"user": b"CREATE TABLE user (id int);"})
    report = published(add_run(dumps, 1), tmp_path / "site", withdraw="user.email", **SETTINGS)
    assert len(report.published) == 3
    assert b"SECRET" not in content(tmp_path / "site")


@pytest.mark.parametrize(
    ("name", "step", "file"),
    [
        ("user", "remove", "user"),
        ("user.email", "remove", "0101-user"),
        ("user.email", "add_staged", "0101-user"),
    ],
)
def test_an_interrupted_withdrawal_is_finished(dumps, site, monkeypatch, name, step, file):
    original = getattr(SiteFiles, step)

    def interrupted(*arguments):
        original(*arguments)
        if file in repr(arguments).replace(str(site), ""):
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(SiteFiles, step, interrupted)
        published(dumps, site, withdraw=name, **SETTINGS)
    published(dumps, site, **SETTINGS)
    assert b"SECRET" not in content(site)
    assert (b"LOGIN1" in content(site)) == (name == "user.email")
    assert sqlnorm.verify(site).problems == []


def test_of_unlisted_files_only_ours_are_deleted(dumps, site, monkeypatch):
    original = SiteFiles.add_staged

    def interrupted(*arguments):
        original(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(SiteFiles, "add_staged", interrupted)
        published(add_run(dumps, 3), site, **SETTINGS | {"tables": "user"})
    (copy := site / "xxwiki/20260101/xxwiki-20260101-user.csv").write_text("mine")
    (failure,) = sqlnorm.publish(dumps, output=site, withdraw="user", **SETTINGS).failures
    assert failure.message.startswith(f"{copy.name} may hold user")
    assert list(site.rglob("*user*")) == [copy]


def test_an_xml_dump_loses_a_column_and_a_table(dumps, tmp_path):
    site, settings = tmp_path / "site", {"tables": HISTORY}
    run = add_history(dumps, files=history("SECRET"))
    published(dumps, site, **settings)
    shutil.rmtree(run)
    add_history(dumps, "20260201", history("SECRET"))
    published(
        dumps, site, withdraw=[f"{HISTORY}.revision_text", f"{HISTORY}-revision_slots"], **settings
    )
    for gone in (b"SECRET", b"in a slot"):
        assert gone not in content(site)
    assert keys_in(site) == keys_in(site, date="20260201") == KEYS
    assert_sound(site)
    published(dumps, site, withdraw=HISTORY, **settings)
    assert runs_on(site) == []


def test_a_site_of_the_first_release(dumps, tmp_path):
    with tarfile.open(STORED / "site-1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    site = tmp_path / "site"
    *kept, column = pq.read_schema(site / "xxwiki/latest/xxwiki-latest-things.parquet").names
    settings = SETTINGS | {"tables": ["user", "things"]}
    sqlnorm.publish(add_run(dumps, 3), output=site, withdraw=f"things.{column}", **settings)
    assert [pq.read_schema(path).names for path in site.glob("*/2*/*-things.parquet")] == [kept] * 2
    assert_sound(site)


@pytest.mark.parametrize("formats", [["parquet"], ["parquet", "mysql"]], ids="+".join)
def test_no_expression_names_a_withdrawn_column(formats, dumps, tmp_path):
    dump = b"""CREATE TABLE t (
        id int PRIMARY KEY, secret int, secret2 int, twice int AS (Secret * 2) STORED,
        next int DEFAULT (`secret` + 1), KEY ((secret + 3)), CHECK (secret <> 4),
        CHECK (secret2 <> 5));
        INSERT INTO t VALUES (1, 1, 1, 2, 2);"""
    settings = SETTINGS | {"tables": "t", "formats": formats}
    site = tmp_path / "site"
    published(put_dumps(dumps, "xxwiki", "20260101", {"t": dump}), site, **settings)
    shutil.rmtree(dumps)  # So that the table has to be written from the site's own files.
    put_dumps(dumps, "yywiki", "20260101", {"t": dump})
    published(dumps, site, withdraw="t.secret", **settings)
    assert not re.search(rb"(?i)secret\b", content(site / "xxwiki"))
    (parquet,) = site.glob("xxwiki/20260101/*.parquet")
    assert b"<> 5" in parquet.read_bytes()
    assert pq.read_table(parquet).to_pylist() == [{"id": 1, "secret2": 1, "twice": 2, "next": 2}]


def test_a_dry_run_foretells_the_real_one(dumps, site, tmp_path):
    settings = SETTINGS | {"withdraw": "user.email", "keep": 2}
    before = snapshot(site)
    dry = published(add_run(dumps, 3), site, dry_run=True, **settings)
    assert snapshot(site) == before
    real = published(dumps, site, **settings)
    assert (dry.withdrawn, dry.deleted) == (real.withdrawn, ["xxwiki/20260101"])
    assert sorted(dry.changes) == sorted(real.changes)
    assert len(real.published) == 4
    assert {(job.date, job.table) for job in dry.published} == {
        (job.date, job.table) for job in real.published
    }

    arguments = ["--from", str(dumps), "-o", str(tmp_path / "new"), "--dry-run"]
    printed = CliRunner().invoke(sqlnorm_command, ["publish", *arguments]).stdout
    assert "Would publish 2 tables" in printed
    assert "xxwiki/20260301:pagelinks, if its columns and key stay the same" in printed
    assert not (tmp_path / "new").exists()


def test_a_table_that_left_the_list_is_reported(dumps, site):
    assert published(dumps, site, **SETTINGS | {"tables": "user"}).unlisted == ["xxwiki:pagelinks"]


def test_a_damaged_manifest_stops_only_its_run(dumps, site):
    (site / "xxwiki/20260201/manifest.json").write_text("{")
    before = snapshot(site / "xxwiki/20260201")
    report = sqlnorm.publish(add_run(dumps, 2, "yywiki"), output=site, withdraw="user", **SETTINGS)
    assert [failure.subject for failure in report.failures] == ["xxwiki/20260201"]
    assert report.withdrawn == ["xxwiki/20260101:user"]
    assert list(read_json(site / "index.json")["wikis"]) == ["xxwiki", "yywiki"]
    assert snapshot(site / "xxwiki/20260201") == before


def test_a_full_disk_names_its_path(dumps, tmp_path, monkeypatch):
    def full(path):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(site_files, "_sync", full)
    with pytest.raises(sqlnorm.SqlnormError, match=r"cannot write .*site/index\.json: No space"):
        sqlnorm.publish(add_run(dumps, 1), output=tmp_path / "site")


def test_cron_hears_of_an_unlisted_table_only_with_a_new_run(dumps, site):
    arguments = ["--from", str(add_run(dumps, 3)), "-o", str(site), "--table", "user"]
    arguments += ["--to", "parquet"]
    first, second = (
        CliRunner().invoke(sqlnorm_command, ["publish", *arguments]).stderr for _ in range(2)
    )
    assert first.startswith("warning: the site still has xxwiki:pagelinks")
    assert second == ""
