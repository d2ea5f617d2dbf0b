"""Which jobs run, and what becomes of runs over time."""

import gzip
import subprocess

import pytest
from filelock import FileLock

import sqlnorm
from harness import programs
from tests.support.imitation import add_run
from tests.support.running import cli
from tests.support.sites import (
    fixture_dump,
    fixture_dumps,
    links_dump,
    no_links_dump,
    published,
    put_dumps,
    read_json,
    statuses,
)

BOTH = fixture_dumps("page", "redirect")


@pytest.fixture
def dumps(tmp_path):
    return put_dumps(tmp_path / "dumps", "xxwiki", "20260101", BOTH)


@pytest.fixture
def site(tmp_path):
    return tmp_path / "site"


def jobs(report):
    return [f"{job.wiki}/{job.date}:{job.table}" for job in report.published]


def changes(site):
    paths = [path for path in site.rglob("*") if ".sqlnorm" not in path.parts and path.is_file()]
    return {path: (path.lstat().st_ino, path.lstat().st_mtime_ns) for path in paths}


def test_one_cron_line_is_silent_and_then_touches_nothing(dumps, site):
    done = cli("publish", "--from", dumps, "-o", site)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", "")
    run = site / "xxwiki/20260101"
    assert sorted(path.name for path in run.glob("*-page.*")) == [
        f"xxwiki-20260101-page.{ending}"
        for ending in ("csv.xz", "mysql.sql.xz", "parquet", "pg.sql.xz")
    ]
    for program in ("sha1sum", "sha256sum", "md5sum"):
        listed = subprocess.check_output(
            [programs.find(program), "-c", f"xxwiki-20260101-{program}s.txt"], cwd=run
        )
        assert listed.count(b": OK") == 8
    before = changes(site)
    assert published(dumps, site).up_to_date == 2
    assert changes(site) == before
    assert list((site / ".sqlnorm/staging").iterdir()) == []


def test_a_failed_job_stops_no_other_and_is_tried_again(dumps, site):
    put_dumps(dumps, "xxwiki", "20260101", {"page": BOTH["page"][:900]})
    done = cli("publish", "--from", dumps, "-o", site)
    assert done.returncode == 1
    assert done.stderr.startswith("error: xxwiki/20260101:page: ")
    assert statuses(site / "xxwiki/20260101") == {"pagetable": "failed", "redirecttable": "done"}
    assert not any(str(dumps).encode() in path.read_bytes() for path in changes(site))
    put_dumps(dumps, "xxwiki", "20260101", {"page": BOTH["page"]})
    assert jobs(published(dumps, site)) == ["xxwiki/20260101:page"]


def test_a_job_is_redone_for_new_settings_or_a_lost_file(dumps, site):
    published(dumps, site, formats=["csv", "parquet"], part_size="2K")
    assert len(jobs(published(dumps, site, formats="jsonl"))) == 2
    names = {path.name.partition("-page.")[2] for path in site.glob("xxwiki/*/*-page.*")}
    assert names == {"jsonl.xz", "json"}
    (site / "xxwiki/20260101/xxwiki-20260101-page.jsonl.xz").unlink()
    assert jobs(published(dumps, site, formats="jsonl")) == ["xxwiki/20260101:page"]
    assert sqlnorm.verify(site).problems == []


def test_the_wiki_with_the_oldest_run_comes_first(tmp_path, site):
    dumps, page = tmp_path / "dumps", fixture_dumps("page")
    put_dumps(dumps, "aawiki", "20260201", page)
    put_dumps(dumps, "bbwiki", "20260101", page)
    published(dumps, site)
    for wiki in ("aawiki", "bbwiki", "ccwiki"):
        put_dumps(dumps, wiki, "20260301", page)
    assert [job.wiki for job in published(dumps, site).published] == ["ccwiki", "bbwiki", "aawiki"]


def test_an_old_run_goes_only_when_a_newer_one_has_all_of_it(dumps, site):
    old, latest = site / "xxwiki/20260101", site / "xxwiki/latest"
    settings = {"keep": 1, "formats": "parquet", "base_url": "https://example.org"}
    published(dumps, site, **settings)
    (old / "notes.txt").write_text("not ours")
    put_dumps(dumps, "xxwiki", "20260201", {"page": BOTH["page"]})
    assert published(dumps, site, **settings).deleted == []
    assert (latest / "xxwiki-latest-page.parquet").resolve().parent.name == "20260201"
    assert (latest / "xxwiki-latest-redirect.parquet").resolve().parent.name == "20260101"
    put_dumps(dumps, "xxwiki", "20260201", {"redirect": b"damaged"})
    assert sqlnorm.publish(dumps, output=site, **settings).deleted == []
    put_dumps(dumps, "xxwiki", "20260201", {"redirect": BOTH["redirect"]})
    assert published(dumps, site, **settings).deleted == ["xxwiki/20260101"]
    assert [path.name for path in old.iterdir()] == ["notes.txt"]
    assert published(dumps, site, **settings).published == []
    assert sqlnorm.verify(site).problems == []


def test_a_mirror_s_run_in_progress_is_followed(mirror, site):
    add_run(mirror.root, "xxwiki", "20251201", BOTH)
    add_run(mirror.root, "xxwiki", "20260101", BOTH)
    add_run(mirror.root, "xxwiki", "20260201", fixture_dumps("page"), {"redirect": "in-progress"})
    mirror.linger, settings = 0.02, {"wikis": "xxwiki", "keep": 1, "formats": "csv"}
    mirror.faults["20260101-page.sql.gz"] += ["cut", (503, {})]
    assert len(published(mirror.url, site, **settings).published) == 3
    new = site / "xxwiki/20260201"
    assert statuses(new) == {
        "namespaces": "done",
        "pagetable": "done",
        "pagechanges": "done",
        "redirecttable": "waiting",
    }
    assert (new / "xxwiki-20260201-siteinfo-namespaces.json.gz").read_bytes() == b"namespaces"
    add_run(mirror.root, "xxwiki", "20260201", BOTH)
    report = published(mirror.url, site, **settings)
    assert (jobs(report), report.deleted) == (["xxwiki/20260201:redirect"], ["xxwiki/20260101"])
    assert len(mirror.asked_for("20260201-page.sql.gz")) == 1
    assert mirror.most_busy <= 3


def test_a_mistyped_source_makes_no_site(site, tmp_path):
    with pytest.raises(sqlnorm.UsageError, match="there is no such folder"):
        sqlnorm.publish(tmp_path / "dumsp", output=site)
    assert not site.exists()


def test_an_error_names_a_download_by_its_address(mirror, site, in_process):
    add_run(mirror.root, "xxwiki", "20260101", {"page": BOTH["page"][:900]})
    report = sqlnorm.publish(mirror.url, output=site, wikis="xxwiki", date="2026-01-01")
    address = f"{mirror.url}/xxwiki/20260101/xxwiki-20260101-page.sql.gz"
    assert report.failures[0].message.startswith(f"{address} is incomplete")


def test_a_wiki_or_a_download_that_fails_stops_no_other(mirror, site):
    add_run(mirror.root, "xxwiki", "20260101", BOTH)
    mirror.faults["page.sql.gz"] += ["flip"] * 2
    report = sqlnorm.publish(mirror.url, output=site, wikis=["nowiki", "xxwiki"])
    assert [failure.subject for failure in report.failures] == ["nowiki", "xxwiki/20260101:page"]
    assert jobs(report) == ["xxwiki/20260101:redirect"]


def test_a_failure_in_the_publisher_s_own_process_names_no_foreign_option(mirror, site):
    """Looking for rows in an older run happens there, and not in a worker."""
    cut = links_dump(5).partition(b"(0,")[0] + b"(0,"
    for date, dump in {"20260101": cut, "20260201": no_links_dump()}.items():
        add_run(mirror.root, "xxwiki", date, {"pagelinks": gzip.compress(dump)})
    (failure,) = sqlnorm.publish(mirror.url, output=site, wikis="xxwiki", jobs=1).failures
    assert "cannot tell whether it has rows" in failure.message
    assert "incomplete" in failure.message
    assert "--" not in failure.message


def test_a_toml_file_names_tables_for_all_wikis_and_for_one(dumps, tmp_path):
    for wiki in ("xxwiki", "yywiki"):
        put_dumps(dumps, wiki, "20260101", BOTH | {"iwlinks": fixture_dump("iwlinks")})
    (config := tmp_path / "mirror.toml").write_text("""
        from = "dumps"
        output = "site"
        tables = ["page"]
        formats = ["csv"]
        compress = "gz"
        [wiki.yywiki]
        extra_tables = ["iwlinks"]
    """)
    sqlnorm.publish(config=config, compress="zst", jobs=1)
    assert sorted(path.name for path in tmp_path.glob("site/*/2*/*.csv*")) == [
        "xxwiki-20260101-page.csv.zst",
        "yywiki-20260101-iwlinks.csv.zst",
        "yywiki-20260101-page.csv.zst",
    ]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("tabels = []", "unknown setting, `tabels`. Did you mean `tables`"),
        ('tables = "page"', "list of strings"),
        ("tables = []", "is empty"),
        ('tables = ["../page"]', "not the name of a table"),
        ("keep = 0", r"`keep` in .*mirror\.toml must be more than 0"),
        ("keep = true", "a number"),
        ('formats = ["xml"]', "cannot write XML"),
        ('base_url = "https://example.org/$(date)"', "plain address"),
        ('drop_columns = ["paeg.page_len"]', "TABLE.COLUMN"),
        ("[wiki.xxwiki]\nkeep = 2", "not keep"),
        ("[wiki.xxwiki]\ntables = []", "is empty"),
        ('withdraw = ["../page"]', "Write TABLE or TABLE.COLUMN"),
        ('[wiki.aa]\ntables = ["user"]\n[wiki.bb]\ndrop_columns = ["user.a"]', "does not publish"),
        ('date = "20249999"', "not a calendar date"),
        ('date = "99990101"', "in the future"),
        ("wiki = 3", r"a \[section\]"),
        ("= 3", "cannot read"),
        ("\ufeffkeep = 0\r\n", "must be more than 0"),
        (r'temp_dir = "C:\Users"', "single ones if it has a backslash"),
    ],
)
def test_a_mistake_in_the_settings_is_refused_at_once(dumps, site, tmp_path, line, message):
    (config := tmp_path / "mirror.toml").write_text(line)
    with pytest.raises(sqlnorm.UsageError, match=message):
        sqlnorm.publish(dumps, output=site, config=config)
    assert not site.exists()


def test_a_table_that_no_wiki_has_is_a_failure(dumps, site):
    (failure,) = sqlnorm.publish(dumps, output=site, tables="paeg").failures
    assert "paeg" in failure.subject + failure.message


def test_a_second_publisher_is_turned_away(dumps, site):
    (site / ".sqlnorm").mkdir(parents=True)
    with FileLock(site / ".sqlnorm/lock"):
        done = cli("publish", "--from", dumps, "-o", site)
    assert (done.returncode, "another publisher" in done.stderr) == (1, True)
    assert not (site / "index.json").exists()


def test_a_folder_that_is_not_ours_is_left_alone(dumps, site):
    site.mkdir()
    (site / "index.html").write_text("a home page")
    with pytest.raises(sqlnorm.OutputError, match="holds other files"):
        published(dumps, site)
    (site / "index.json").write_text('{"sqlnorm": {"format": 2}}')
    with pytest.raises(sqlnorm.DumpError, match="newer sqlnorm"):
        published(dumps, site)
    assert (site / "index.html").read_text() == "a home page"
    assert read_json(site / "index.json") == {"sqlnorm": {"format": 2}}
