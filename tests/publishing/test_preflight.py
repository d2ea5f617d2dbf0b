"""Settings that match nothing are found before anything is published or deleted."""

import json

import pytest

import sqlnorm
from tests.support.imitation import add_run
from tests.support.sites import data_files, fixture_dumps, put_dumps, runs_on, statuses

pytestmark = pytest.mark.usefixtures("in_process")

BOTH = fixture_dumps("page", "redirect")
DROP = 'drop_columns = ["page.page_len"]'


@pytest.fixture
def site(tmp_path):
    return tmp_path / "site"


@pytest.fixture
def publish(tmp_path, site):
    def with_config(source, text, **settings):
        (config := tmp_path / "mirror.toml").write_text(text)
        settings |= {"config": config, "output": site, "formats": "parquet", "keep": 1, "jobs": 1}
        return sqlnorm.publish(source, **settings)

    return with_config


@pytest.fixture(params=["folder", "mirror"])
def add(request, mirror, tmp_path):
    """Adds a run of two wikis, and returns the source."""

    def add_to_source(date):
        for wiki in ("aawiki", "xxwiki"):
            put_dumps(tmp_path / "dumps", wiki, date, BOTH)
            add_run(mirror.root, wiki, date, BOTH)
        (mirror.root / "index.json").write_text(json.dumps({"wikis": ["aawiki", "xxwiki"]}))
        return mirror.url if request.param == "mirror" else tmp_path / "dumps"

    return add_to_source


def jobs(report):
    return sorted(f"{job.wiki}:{job.table}" for job in report.published)


@pytest.mark.parametrize(
    ("text", "subject"),
    [
        (f"[wiki.xxwik]\n{DROP}", "[wiki.xxwik]"),
        (f'wikis = ["xxwiki"]\n[wiki.xxwik]\n{DROP}', "[wiki.xxwik]"),
        ('[wiki.xxwik]\ntables = ["redirect"]', "[wiki.xxwik]"),
        ('tables = ["paeg", "redirect"]', "paeg"),
        ('[wiki.xxwiki]\nextra_tables = ["usre"]', "usre"),
        ('drop_columns = ["redirect.page_len"]', "redirect.page_len"),
        ('drop_columns = ["pagelinks.page_len"]', "pagelinks.page_len"),
        ('[wiki.xxwiki]\ndrop_columns = ["page.page_lne"]', "page.page_lne"),
        ('keep_columns = ["page.page_lne"]', "page.page_lne"),
    ],
)
def test_a_name_that_matches_nothing_changes_nothing(publish, add, site, text, subject):
    assert publish(add("20260101"), "").failures == []
    before = data_files(site)
    (failure,) = publish(add("20260201"), text).failures
    assert failure.subject == subject
    assert failure.message.endswith("Nothing was published or deleted.")
    assert data_files(site) == before
    assert runs_on(site) == ["20260101"]


def test_a_section_for_a_wiki_that_is_left_out_is_no_mistake(publish, add):
    report = publish(add("20260101"), f"[wiki.xxwiki]\n{DROP}", wikis="aawiki")
    assert (report.failures, jobs(report)) == ([], ["aawiki:page", "aawiki:redirect"])


def test_checking_a_column_costs_no_second_download(publish, mirror):
    add_run(mirror.root, "xxwiki", "20260101", BOTH)
    for _ in range(2):
        assert publish(mirror.url, DROP, wikis="xxwiki").failures == []
    assert len(mirror.asked_for("page.sql.gz")) == 1


def test_an_unconfirmed_section_holds_back_the_tables_that_it_restricts(publish, mirror, site):
    add_run(mirror.root, "xxwiki", "20260101", BOTH)
    mirror.faults["/xxwik/"] += [(503, {})] * 20
    report = publish(mirror.url, f"[wiki.xxwik]\n{DROP}", wikis="xxwiki")
    assert jobs(report) == ["xxwiki:redirect"]
    assert "did not publish page" in report.failures[0].message
    assert statuses(site / "xxwiki/20260101")["pagetable"] == "waiting"


def test_a_listed_wiki_that_cannot_be_reached_stops_no_other(publish, mirror):
    add_run(mirror.root, "aawiki", "20260101", BOTH)
    (mirror.root / "index.json").write_text(json.dumps({"wikis": ["aawiki", "xxwiki"]}))
    mirror.faults["/xxwiki/"] += [(503, {})] * 20
    report = publish(mirror.url, f"[wiki.xxwiki]\n{DROP}")
    assert [failure.subject for failure in report.failures] == ["xxwiki"]
    assert jobs(report) == ["aawiki:page", "aawiki:redirect"]


@pytest.mark.parametrize("kind", ["mirror", "folder"])
def test_a_section_s_own_source_that_is_away_stops_no_other(publish, mirror, tmp_path, kind):
    dumps = put_dumps(tmp_path / "dumps", "aawiki", "20260101", BOTH)
    mirror.faults["/xxwiki/"] += [(503, {})] * 20
    source = mirror.url if kind == "mirror" else tmp_path / "not mounted"
    report = publish(dumps, f'[wiki.xxwiki]\nfrom = "{source}"\n{DROP}')
    assert [failure.subject for failure in report.failures] == ["xxwiki"]
    assert jobs(report) == ["aawiki:page", "aawiki:redirect"]


@pytest.mark.parametrize("wikis", [None, "livewiki"])
def test_a_live_database_s_section_and_columns(publish, mariadb, site, wikis):
    for dump in BOTH.values():
        mariadb.restore(dump)
    name = wikis or mariadb.name
    for text in (f"[wiki.livewik]\n{DROP}", f'[wiki.{name}]\ndrop_columns = ["page.page_lne"]'):
        assert len(publish(mariadb.url, text, wikis=wikis).failures) == 1
        assert data_files(site) == {}
    report = publish(mariadb.url, f"[wiki.{name}]\n{DROP}", wikis=wikis)
    assert (report.failures, jobs(report)) == ([], [f"{name}:page", f"{name}:redirect"])
