"""Nothing private gets onto a site unless it is asked for."""

import gzip
import json
import os
import stat

import pyarrow.parquet as pq
import pytest

import sqlnorm
from harness.compression import plain_bytes
from sqlnorm.schema import releases
from sqlnorm.schema.public_tables import PUBLIC_TABLES
from tests.support.running import cli
from tests.support.sites import (
    everything_in,
    fixture_dump,
    published,
    put_dumps,
    read_json,
    runs_on,
    statuses,
)

USERS = b"""
CREATE TABLE user (user_id int PRIMARY KEY, user_name text, user_password text);
INSERT INTO user VALUES (1, 'Example', 'SECRET');
"""


def test_only_public_tables_are_published_by_default(tmp_path):
    dumps = {
        "user": USERS,
        "page": gzip.decompress(fixture_dump("page")) + USERS,
        "category": b"CREATE TABLE category (a text); INSERT INTO category VALUES ('SECRET');",
    }
    site = tmp_path / "site"
    report = sqlnorm.publish(put_dumps(tmp_path / "in", "xxwiki", "20260101", dumps), output=site)
    assert [job.table for job in report.published] == ["page"]
    assert 'extra_tables = ["category"]' in report.failures[0].message
    assert b"SECRET" not in everything_in(site)


def test_a_named_table_is_published_less_its_dropped_columns(tmp_path):
    dumps, site = (
        put_dumps(tmp_path / "in", "xxwiki", "20260101", {"user": USERS}),
        tmp_path / "site",
    )
    slip = sqlnorm.publish(dumps, output=site, tables="user", drop_columns="user.user_pasword")
    assert "drop_columns names `user_pasword`" in slip.failures[0].message
    published(dumps, site, tables="user", drop_columns="user.USER_PASSWORD")
    assert b"Example" in everything_in(site)
    assert b"SECRET" not in everything_in(site)


def test_the_manifest_names_only_the_kinds_of_what_is_left_out(in_process, tmp_path):
    dump = b"""CREATE TABLE user (user_id int PRIMARY KEY, user_name text, FULLTEXT SECRET (user_name))
        PARTITION BY HASH (user_id); INSERT INTO user VALUES (1, 'Example');"""
    dumps = put_dumps(tmp_path / "in", "xxwiki", "20260101", {"user": dump})
    published(dumps, tmp_path / "site", tables="user", formats="postgres")
    everything = everything_in(tmp_path / "site")
    assert b"left out of some or all files: partitioning, FULLTEXT index" in everything
    assert b"SECRET" not in everything


@pytest.fixture
def live(mariadb):
    for dump in (fixture_dump("page"), fixture_dump("redirect"), USERS):
        mariadb.restore(dump)
    mariadb.query("ALTER TABLE page ADD page_note text")
    mariadb.query("UPDATE page SET page_note = 'SECRET'")
    return mariadb


def test_a_live_column_that_no_reference_knows_waits_for_a_decision(live, tmp_path):
    site, settings = tmp_path / "site", {"wikis": "livewiki", "date": "20260101"}
    (failure,) = sqlnorm.publish(live.url, output=site, jobs=1, **settings).failures
    assert 'keep_columns = ["page.page_note"]' in failure.message
    assert 'drop_columns = ["page.page_note"]' in failure.message
    assert statuses(site / "livewiki/20260101") == {"pagetable": "failed", "redirecttable": "done"}
    assert b"SECRET" not in everything_in(site)

    published(live.url, site, keep_columns="page.page_note", **settings)
    assert b"SECRET" in everything_in(site)

    (job,) = published(live.url, site, drop_columns="page.page_note", **settings).published
    assert job.rows == 48
    for private in (b"SECRET", b"page_note", live.password.encode(), b"mysql://"):
        assert private not in everything_in(site)


@pytest.mark.parametrize("formats", ["parquet", "mysql", "csv"])
def test_files_name_the_published_wiki_and_not_the_database(in_process, mariadb, formats, tmp_path):
    mariadb.restore(fixture_dump("redirect"))
    for date in ("20260101", "20260201"):
        published(mariadb.url, tmp_path, wikis="livewiki", date=date, formats=formats)
    paths = list(tmp_path.glob("livewiki/2*/*.parquet"))
    assert any("changes-from" in path.name for path in paths)
    for path in paths:
        metadata = pq.read_metadata(path).metadata
        header = json.loads(metadata.get(b"sqlnorm.changes") or metadata[b"sqlnorm"])
        assert (header["wiki"], header["date"]) == ("livewiki", path.parent.name)
    assert mariadb.name.encode() not in everything_in(tmp_path)


def test_a_live_dead_column_waits_for_a_decision_only_if_it_has_data(in_process, mariadb, tmp_path):
    mariadb.restore(fixture_dump("page"))
    mariadb.query("ALTER TABLE page ADD page_counter bigint unsigned NOT NULL DEFAULT 0")
    settings = {"wikis": "livewiki", "formats": ["csv", "mysql"]}

    def csv_of(date):
        return plain_bytes(tmp_path / f"livewiki/{date}/livewiki-{date}-page.csv.xz")

    published(mariadb.url, tmp_path, date="20260101", **settings)
    assert b"page_counter" not in csv_of("20260101")

    mariadb.query("UPDATE page SET page_counter = 987654321987")
    settings["date"] = "20260201"
    for others in ({}, {"drop_columns": "page.page_len"}):
        (failure,) = sqlnorm.publish(mariadb.url, output=tmp_path, **settings, **others).failures
        assert 'keep_columns = ["page.page_counter"]' in failure.message
    published(mariadb.url, tmp_path, drop_columns="page.page_counter", **settings)
    assert b"987654321987" not in everything_in(tmp_path)
    published(mariadb.url, tmp_path, keep_columns="page.page_counter", **settings)
    assert b"987654321987" in csv_of("20260201")


def test_the_table_option_leaves_the_file_s_other_tables_alone(in_process, tmp_path):
    tables = {"user": USERS, "redirect": fixture_dump("redirect")}
    dumps, site = put_dumps(tmp_path / "in", "xxwiki", "20260101", tables), tmp_path / "site"
    (config := tmp_path / "mirror.toml").write_text('tables = ["redirect", "user"]')
    published(dumps, site, config=config)
    assert published(dumps, site, config=config, tables="redirect").up_to_date == 1
    assert (site / "xxwiki/20260101/xxwiki-20260101-user.parquet").exists()


def test_a_definition_does_not_make_a_table_public(in_process, tmp_path, monkeypatch):
    assert set(releases.table_names()) >= PUBLIC_TABLES
    files = {release: dict(tables) for release, tables in releases._files().items()}
    files["1.45"]["secrets"] = "(id int, secret text)"
    monkeypatch.setattr(releases, "_files", lambda: files)
    for name in ("table_names", "history"):  # Without their caches.
        monkeypatch.setattr(releases, name, getattr(releases, name).__wrapped__)
    secrets = (
        b"CREATE TABLE secrets (id int, secret text); INSERT INTO secrets VALUES (1,'SECRET');"
    )
    dumps = {"secrets": secrets, "page": fixture_dump("page")}
    report = published(put_dumps(tmp_path / "in", "xxwiki", "20260101", dumps), tmp_path / "site")
    assert "secrets" in releases.table_names()
    assert [job.table for job in report.published] == ["page"]
    assert b"SECRET" not in everything_in(tmp_path / "site")


def wiki_tables(names, prefix=""):
    """SQL for empty tables, as the newest release that has each one defines it."""
    definitions = {
        name: sql for tables in releases._files().values() for name, sql in tables.items()
    }
    return "".join(
        f"CREATE TABLE {prefix}{name} {definitions[name]}"
        + (";" if name == "searchindex" else " CHARSET=binary;")
        for name in names
    ).encode()


def test_no_private_core_table_is_published(in_process, mariadb, tmp_path):
    private = set(releases.table_names()) - PUBLIC_TABLES
    assert {"user", "text", "revision", "archive", "watchlist", "bot_passwords"} <= private
    dumps = {name: wiki_tables([name]) for name in private} | {"redirect": fixture_dump("redirect")}
    mariadb.restore(wiki_tables(private))
    mariadb.restore(dumps["redirect"])
    folder = put_dumps(tmp_path / "in", "xxwiki", "20260101", dumps)
    for number, source in enumerate([folder, mariadb.url]):
        report = published(source, tmp_path / str(number), wikis="xxwiki", formats="csv")
        assert [job.table for job in report.published] == ["redirect"]


def test_a_private_table_under_a_public_name_is_refused(in_process, tmp_path):
    text = wiki_tables(["text"], "wbt_") + b"INSERT INTO wbt_text VALUES (1, 'SECRET', '');"
    dumps = put_dumps(tmp_path / "in", "xxwiki", "20260101", {"wbt_text": text})
    (failure,) = sqlnorm.publish(dumps, output=tmp_path / "site").failures
    assert "has the name of a public table" in failure.message
    assert b"SECRET" not in everything_in(tmp_path / "site")


@pytest.fixture
def prefixed(in_process, mariadb):
    """A wiki whose tables begin with mw_, in a database that it shares with a shop."""
    mariadb.restore(fixture_dump("redirect"))
    mariadb.restore(
        wiki_tables(["text"], "mw_")
        + b"""RENAME TABLE redirect TO mw_redirect; INSERT INTO mw_text VALUES (1, 'SECRET', '');
        CREATE TABLE category (a text); INSERT INTO category VALUES ('SECRET');"""
    )
    return mariadb


def test_a_live_wiki_with_a_prefix_is_published_like_any_other(prefixed, tmp_path):
    settings = {"wikis": "xxwiki", "date": "20260101", "formats": "mysql"}
    published(prefixed.url, tmp_path / "prefixed", **settings)
    assert b"SECRET" not in everything_in(tmp_path / "prefixed")
    prefixed.query("DROP TABLE category")
    prefixed.query("RENAME TABLE mw_redirect TO redirect")
    published(prefixed.url, tmp_path / "plain", **settings)
    path = "xxwiki/20260101/xxwiki-20260101-redirect.mysql.sql.xz"
    assert plain_bytes(tmp_path / "prefixed" / path) == plain_bytes(tmp_path / "plain" / path)


@pytest.mark.parametrize("name", ["text", "mw_text"])
def test_each_column_of_a_live_private_table_waits_for_a_decision(name, prefixed, tmp_path):
    report = sqlnorm.publish(prefixed.url, output=tmp_path, wikis="xxwiki", tables=name)
    assert f'keep_columns = ["{name}.old_id", "{name}.old_text"' in report.failures[0].message
    assert b"SECRET" not in everything_in(tmp_path)


def test_among_several_prefixes_one_must_be_chosen(prefixed, tmp_path):
    prefixed.restore(wiki_tables(["page"], "staff_"))
    site = tmp_path / "site"
    (failure,) = sqlnorm.publish(prefixed.url, output=site, wikis="xxwiki").failures
    assert "several prefixes: `mw_`, `staff_`" in failure.message
    (config := tmp_path / "site.toml").write_text('[wiki.xxwiki]\ntable_prefix = "mw_"')
    report = published(prefixed.url, site, config=config, wikis="xxwiki", formats="csv")
    assert [job.table for job in report.published] == ["redirect"]


@pytest.mark.parametrize("umask", [0o022, 0o027], ids=oct)
def test_a_site_follows_the_umask_and_not_its_source(umask, tmp_path):
    dumps, site = tmp_path / "in", tmp_path / "site"
    for date in ("20260101", "20260201"):
        put_dumps(dumps, "xxwiki", date, {"redirect": fixture_dump("redirect")})
    (dumps / "xxwiki-20260201-siteinfo-namespaces.json.gz").write_bytes(gzip.compress(b"{}"))
    for path in dumps.iterdir():
        path.chmod(0o600)
    earlier = os.umask(umask)
    try:
        published(dumps, site, base_url="https://example.org")
    finally:
        os.umask(earlier)
    paths = [path for path in site.rglob("*") if ".sqlnorm" not in path.parts]
    for kind in ("changes-from", "namespaces", ".torrent", ".csv.xz"):
        assert any(kind in path.name for path in paths)
    for path in paths:
        assert stat.S_IMODE(path.stat().st_mode) == (0o777 if path.is_dir() else 0o666) & ~umask
    assert stat.S_IMODE((site / ".sqlnorm").stat().st_mode) == 0o770 & ~umask


def site_with_passwords(tmp_path, **settings):
    """Three runs, of which the source now has only the last."""
    dumps, site = tmp_path / "in", tmp_path / "site"
    for month in "123":
        users = USERS.replace(b"'SECRET'", f"'SECRET{month}'".encode())
        tables = {"user": users, "redirect": fixture_dump("redirect")}
        put_dumps(dumps, "xxwiki", f"20260{month}01", tables)
    published(dumps, site, extra_tables="user", **settings)
    for path in dumps.glob("*-20260[12]01-*"):
        path.unlink()
    return dumps, site


@pytest.mark.parametrize("formats", [["csv", "parquet"], ["csv", "mysql"]], ids=str)
def test_a_dropped_column_leaves_runs_that_the_source_no_longer_has(in_process, formats, tmp_path):
    dumps, site = site_with_passwords(tmp_path, formats=formats)
    settings = {"formats": formats, "extra_tables": "user", "drop_columns": "user.user_password"}
    assert len(published(dumps, site, **settings).published) == 3
    for private in (b"SECRET", b"user_password"):
        assert private not in everything_in(site)
    tables = sorted(site.glob("xxwiki/2*/*-user.csv.xz"))
    assert list(map(plain_bytes, tables)) == [b"user_id,user_name\n1,Example\n"] * 3
    assert len(list(site.glob("xxwiki/2*/*-user.changes-*"))) == 2
    assert published(dumps, site, **settings).published == []
    assert sqlnorm.verify(site, deep=True).problems == []


def test_a_dropped_column_that_cannot_be_taken_out_is_a_failure(in_process, tmp_path):
    dumps, site = site_with_passwords(tmp_path, formats="postgres")
    settings = {"formats": "postgres", "extra_tables": "user", "drop_columns": "user.user_password"}
    failures = sqlnorm.publish(dumps, output=site, **settings).failures
    assert [failure.subject for failure in failures] == [
        "xxwiki/20260201:user",
        "xxwiki/20260101:user",
    ]
    assert "still serves it in xxwiki-20260201-user.pg.sql.xz" in failures[0].message


def test_a_private_table_that_is_no_longer_named_fails_until_it_is_removed(in_process, tmp_path):
    dumps, site = site_with_passwords(tmp_path)
    done = cli("publish", "--from", dumps, "-o", site)
    assert done.returncode == 1
    for words in ("xxwiki-20260101-user.parquet", "user.changes-from", "--withdraw user"):
        assert words in done.stderr
    assert b"SECRET1" in everything_in(site)
    done = cli("publish", "--from", dumps, "-o", site, "--withdraw", "user")
    assert (done.returncode, done.stderr) == (0, "")
    assert list(site.rglob("*user*")) == []
    assert b"SECRET" not in everything_in(site)
    assert len(list(site.glob("xxwiki/2*/*-redirect.parquet"))) == 3
    assert sqlnorm.verify(site).problems == []


def test_a_run_goes_with_its_only_table(in_process, tmp_path):
    dumps, site = tmp_path / "in", tmp_path / "site"
    published(put_dumps(dumps, "xxwiki", "20260101", {"user": USERS}), site, tables="user")
    put_dumps(dumps, "xxwiki", "20260201", {"redirect": fixture_dump("redirect")})
    assert published(dumps, site, withdraw="user").withdrawn == ["xxwiki/20260101:user"]
    assert runs_on(site) == list(read_json(site / "xxwiki/index.json")["runs"]) == ["20260201"]
