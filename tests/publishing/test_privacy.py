"""Nothing private gets onto a site unless it is asked for."""

import gzip

import pytest

import sqlnorm
from tests.publishing.sites import fixture_dump, published, put_dumps, statuses
from tests.support.compression import plain_bytes

USERS = b"""
CREATE TABLE user (user_id int PRIMARY KEY, user_name text, user_password text);
INSERT INTO user VALUES (1, 'Example', 'SECRET');
"""


def everything_in(site):
    paths = [path for path in site.rglob("*") if path.is_file()]
    return b"".join(plain_bytes(path) for path in paths)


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
