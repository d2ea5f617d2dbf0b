"""A bad newer run never takes the place of a good older one."""

import gzip
from datetime import UTC, datetime, timedelta

import pytest

import sqlnorm
from sqlnorm.publishing import site as site_module
from sqlnorm.publishing import upstream as origins
from tests.support.imitation import add_run
from tests.support.sites import (
    fixture_dump,
    links_dump,
    no_links_dump,
    published,
    put_dumps,
    read_json,
    runs_on,
)

pytestmark = pytest.mark.usefixtures("in_process")

REDIRECT = {"redirect": fixture_dump("redirect")}
RUNS = {
    "good": REDIRECT | {"pagelinks": gzip.compress(links_dump(5))},
    "empty": REDIRECT | {"pagelinks": gzip.compress(no_links_dump())},
    "damaged": REDIRECT | {"pagelinks": gzip.compress(links_dump(5))[:60]},
    "partial": REDIRECT,
}
SOON = (datetime.now(UTC) + timedelta(days=3)).strftime("%Y%m%d")
BAD_DATES = [
    ("20249999", "not a calendar date"),
    ("20250229", "not a calendar date"),
    (SOON, "in the future"),
]


@pytest.fixture
def dumps(tmp_path):
    return tmp_path / "dumps"


@pytest.fixture
def site(tmp_path):
    return tmp_path / "site"


def date_of(month):
    return f"2024{month:02}01"


def publish(source, site, keep=1, **settings):
    return sqlnorm.publish(source, output=site, keep=keep, formats="parquet", jobs=1, **settings)


@pytest.mark.parametrize("at_once", [False, True], ids=["run by run", "at once"])
@pytest.mark.parametrize(
    ("kinds", "keep", "months"),
    [
        ("good empty", 1, [1, 2]),
        ("good good empty empty", 1, [2, 4]),
        ("good good good empty", 2, [2, 3, 4]),
        ("good empty good", 1, [3]),
        ("empty empty empty", 1, [3]),
        ("good good damaged", 1, [2, 3]),
        ("good good partial", 1, [2, 3]),
        ("good good partial", 2, [1, 2, 3]),
    ],
    ids=str,
)
def test_which_runs_stay(dumps, site, kinds, keep, months, at_once):
    for month, kind in enumerate(kinds.split(), 1):
        put_dumps(dumps, "xxwiki", date_of(month), RUNS[kind])
        if not at_once:
            publish(dumps, site, keep)
    report = publish(dumps, site, keep)
    assert len(report.failures) == kinds.count("damaged")
    assert runs_on(site) == list(map(date_of, months))
    assert {job.date for job in report.published} <= set(runs_on(site))
    again = publish(dumps, site, keep)
    assert (again.published, again.deleted) == ([], [])
    assert sqlnorm.verify(site).problems == []


def test_the_report_says_why_a_run_stays(dumps, site):
    put_dumps(dumps, "xxwiki", "20240101", RUNS["good"])
    put_dumps(dumps, "xxwiki", "20240201", RUNS["empty"])
    assert publish(dumps, site).kept == [
        "xxwiki/20240101, because these tables are missing or empty in newer runs: pagelinks"
    ]


@pytest.mark.parametrize(("first", "months"), [("good", [1, 3]), ("empty", [3])])
def test_a_mirror_s_older_run_makes_up_for_an_empty_table(mirror, site, first, months):
    for month, kind in enumerate([first, "empty", "empty"], 1):
        add_run(mirror.root, "xxwiki", date_of(month), RUNS[kind])
    for _ in range(2):
        assert publish(mirror.url, site, wikis="xxwiki").failures == []
        assert runs_on(site) == list(map(date_of, months))
    assert len(mirror.asked_for("pagelinks.sql.gz")) == 3


@pytest.mark.parametrize("harm", ["delete", "flip"])
def test_a_newer_run_with_a_bad_file_deletes_nothing(dumps, site, harm):
    for month in (1, 2):
        put_dumps(dumps, "xxwiki", date_of(month), RUNS["good"])
    publish(dumps, site, keep=2)
    for path in dumps.glob("*-20240201-*"):
        path.unlink()
    path = site / "xxwiki/20240201/xxwiki-20240201-pagelinks.parquet"
    if harm == "delete":
        path.unlink()
    else:
        path.write_bytes(b"?" + path.read_bytes()[1:])
    report = publish(dumps, site)
    assert path.name in report.failures[0].message
    assert runs_on(site) == ["20240101", "20240201"]


def test_publishing_one_table_does_not_delete_the_only_copy_of_another(dumps, site):
    publish(put_dumps(dumps, "xxwiki", "20240101", RUNS["good"]), site)
    put_dumps(dumps, "xxwiki", "20240201", RUNS["good"])
    assert publish(dumps, site, tables="redirect").deleted == []
    assert publish(dumps, site).deleted == ["xxwiki/20240101"]


def test_an_empty_dump_of_the_same_date_replaces_nothing(dumps, site):
    publish(put_dumps(dumps, "xxwiki", "20240101", RUNS["good"]), site)
    (failure,) = publish(put_dumps(dumps, "xxwiki", "20240101", RUNS["empty"]), site).failures
    assert "has no rows now" in failure.message
    assert read_json(site / "xxwiki/20240101/manifest.json")["tables"]["pagelinks"]["rows"] == 5


@pytest.mark.parametrize(("date", "reason"), BAD_DATES, ids=["99", "29", "soon"])
class TestAnImpossibleDate:
    def test_in_a_folder(self, dumps, site, date, reason):
        publish(put_dumps(dumps, "xxwiki", "20240101", REDIRECT), site)
        (failure,) = publish(put_dumps(dumps, "xxwiki", date, REDIRECT), site).failures
        assert failure.subject.endswith(f"xxwiki-{date}-redirect.sql.gz")
        assert reason in failure.message
        assert runs_on(site) == ["20240101"]

    def test_on_a_mirror(self, mirror, site, tmp_path, date, reason):
        for each in ("20240101", date):
            add_run(mirror.root, "xxwiki", each, REDIRECT)
        notes = [f"xxwiki/{date} is not a run: {date} is {reason}"]
        assert published(mirror.url, site, wikis="xxwiki", keep=1).notes == notes
        assert runs_on(site) == ["20240101"]
        fetched = sqlnorm.fetch("xxwiki", mirror=mirror.url, output=tmp_path)
        assert (fetched.date, fetched.notes) == ("20240101", notes)
        with pytest.raises(sqlnorm.UsageError, match=reason):
            sqlnorm.fetch("xxwiki", mirror=mirror.url, output=tmp_path, date=date)
        with pytest.raises(sqlnorm.UsageError, match=reason):
            sqlnorm.check(f"xxwiki/{date}:redirect", mirror=mirror.url)

    def test_on_the_site(self, dumps, site, monkeypatch, date, reason):
        with monkeypatch.context() as patch:  # As release 0.1.0 took any eight digits.
            for module in (origins, site_module):
                patch.setattr(module, "date_problem", lambda date: None)
            publish(put_dumps(dumps, "xxwiki", date, REDIRECT), site)
        (dumps / f"xxwiki-{date}-redirect.sql.gz").unlink()
        (failure,) = publish(put_dumps(dumps, "xxwiki", "20240101", REDIRECT), site).failures
        assert (failure.subject, reason in failure.message) == (f"xxwiki/{date}", True)
        latest = site / "xxwiki/latest/xxwiki-latest-redirect.parquet"
        assert latest.resolve().parent.name == "20240101"
        assert list(read_json(site / "xxwiki/index.json")["runs"]) == ["20240101"]
        assert (site / f"xxwiki/{date}/xxwiki-{date}-redirect.parquet").exists()
        (problem,) = sqlnorm.verify(site).problems
        assert reason in problem.message
