"""A site from which something was deleted, and whose source cannot make it again."""

import shutil

import pytest

import sqlnorm
from tests.support.sites import fixture_dumps, published, put_dumps


@pytest.fixture
def site_and_dumps(tmp_path):
    dumps = tmp_path / "dumps"
    for wiki in ("aawiki", "xxwiki"):
        put_dumps(dumps, wiki, "20260101", fixture_dumps("redirect"))
    published(dumps, tmp_path / "site")
    (dumps / "xxwiki-20260101-redirect.sql.gz").unlink()
    return tmp_path / "site", dumps


def test_a_lost_file_is_a_failure_that_costs_no_other_file(site_and_dumps):
    site, dumps = site_and_dumps
    (site / "xxwiki/20260101/xxwiki-20260101-redirect.parquet").unlink()
    (failure,) = sqlnorm.publish(dumps, output=site, base_url="http://127.0.0.1/x").failures
    assert "xxwiki-20260101-redirect.parquet is missing" in failure.message
    assert len(list(site.glob("xxwiki/20260101/*.xz"))) == 3


def test_no_index_names_a_wikis_last_run_once_it_is_deleted(site_and_dumps):
    site, dumps = site_and_dumps
    shutil.rmtree(site / "xxwiki/20260101")
    published(dumps, site)
    left = [path for path in (site / "xxwiki").rglob("*") if not path.is_dir()]
    assert sorted(path.name for path in left) == ["index.html", "index.json"]
    assert not any("20260101" in path.read_text() for path in left)
    assert sqlnorm.verify(site).problems == []
