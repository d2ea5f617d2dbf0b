"""What each released version stored must go on opening. Never write tests/stored again: add to it."""

import re
import shutil
import tarfile
from decimal import Decimal
from pathlib import Path

import pytest

import sqlnorm
from harness.paths import ROOT
from sqlnorm.mirror.mirror import Mirror
from sqlnorm.model.fingerprint import Fingerprint
from tests.databases.targets import opened, target_of
from tests.support.running import converted, rows_in, write_sql
from tests.support.sites import published, read_json

STORED = ROOT / "tests/stored"


def stored_site(version, folder):
    with tarfile.open(STORED / f"site-{version}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder / "site"


def test_a_parquet_file_and_a_change_set(tmp_path):
    assert [row[0] for row in rows_in(STORED / "table-1.parquet")] == [4, 7, 8, 30]
    assert b"`word` varchar(20) NULL DEFAULT" in converted(STORED / "table-1.parquet", "mysql")
    sqlnorm.apply(
        STORED / "changes-1.parquet",
        onto=STORED / "table-1.parquet",
        output=tmp_path / "new.parquet",
    )
    assert [row[0] for row in rows_in(tmp_path / "new.parquet")] == [4, 8, 9, 30]


def test_a_description_of_version_2():
    assert converted(STORED / "description-2.parquet", "csv") == (
        b"keyname,value,exptime,is_warm\nk,\\x00ff,2026-01-02T03:04:05Z,true\n"
    )


def test_in_a_description_of_version_1_a_sort_key_is_bytes():
    table = sqlnorm.read(STORED / "categorylinks-1.parquet").to_arrow()
    assert table.to_pylist() == [{"cl_to": "Tea", "cl_sortkey": b"\xff"}]


@pytest.mark.parametrize("kind", ["postgres", "mariadb", "duckdb"])
def test_a_loaded_tables_record_of_version_1(kind, request, tmp_path):
    target = target_of(kind, request)
    sqlnorm.load(STORED / "table-1.parquet", into=target.url)
    target.query("DROP TABLE sqlnorm_tables")
    script = (STORED / "records-1.sql").read_text()
    for statement in script.replace("public.", "").replace(" without time zone", "").split(";")[:2]:
        target.query(statement)
    sqlnorm.load(write_sql(tmp_path, "CREATE TABLE other (id int);"), into=target.url)
    sqlnorm.apply(STORED / "changes-1.parquet", into=target.url)
    assert target.query("SELECT price FROM things WHERE id = 8") == [(Decimal("10000.02"),)]


def test_a_loaded_tables_record_of_version_2(postgres):
    postgres.psql(converted(STORED / "table-1.parquet", "postgres"))
    postgres.query((STORED / "records-2.sql").read_text())
    with opened(postgres) as database:
        assert database.records.read()[0].loaded_description.table.key == ("id",)
    sqlnorm.apply(STORED / "changes-1.parquet", into=postgres.url)
    assert postgres.query("SELECT price FROM things WHERE id = 8") == [(Decimal("10000.02"),)]
    postgres.query("CREATE INDEX mine ON things (price)")
    report = sqlnorm.load(STORED / "table-1.parquet", into=postgres.url, replace=True)
    assert "kept from the old table: index `mine`" in report.tables[0].notes


def test_fingerprints():
    for name, stored in read_json(STORED / "fingerprints-1.json").items():
        rows = sqlnorm.read(STORED / name).to_arrow()
        fingerprint = Fingerprint(rows.schema)
        for batch in rows.to_batches():
            fingerprint.add(Fingerprint.measure(batch))
        assert str(fingerprint) == stored, name


def test_a_site(tmp_path):
    site = stored_site(1, tmp_path)
    assert sqlnorm.verify(site, deep=True).problems == []
    (dumps := tmp_path / "dumps").mkdir()
    (dumps / "xxwiki-20260301-things.sql").write_bytes(
        converted(STORED / "table-1.parquet", "mysql")
    )
    report = sqlnorm.publish(dumps, output=site, extra_tables=["things"], formats=["parquet"])
    assert (report.failures, report.changes) == ([], ["xxwiki/20260301:things"])
    verified = sqlnorm.verify(site, deep=True)
    assert (verified.runs, verified.problems) == (3, [])


def test_a_site_with_an_xml_dump(tmp_path):
    assert sqlnorm.verify(stored_site(2, tmp_path), deep=True).problems == []
    part = "site/xxwiki/20260101/xxwiki-20260101-pages-meta-history.part-0001-of-0003.parquet"
    texts = sqlnorm.read(tmp_path / part).to_arrow()["revision_text"].to_pylist()
    assert texts == ["Old text", "Text", "Text", "Text", "Text"]


def test_a_sites_indexes_lead_a_client_to_its_files(serve, tmp_path):
    server = serve(stored_site(1, tmp_path))
    server.is_object_store = True  # With no folder listings, only the JSON indexes can.
    with Mirror(server.url) as mirror:
        assert (mirror.wikis(), mirror.dates("xxwiki")) == (["xxwiki"], ["20260201", "20260101"])
        assert mirror.run("xxwiki", "20260201").changes["things"].since == "20260101"
    (file,) = sqlnorm.fetch("xxwiki", mirror=server.url, output=tmp_path / "out").files
    assert [row[0] for row in rows_in(Path(file.path))] == [4, 8, 9, 30]


def test_a_sites_withdrawals(tmp_path, in_process):
    site = stored_site(1, tmp_path)
    withdrawals = shutil.copy(STORED / "withdrawn-1.txt", site / "withdrawn.txt")
    (dumps := tmp_path / "dumps").mkdir()
    (dumps / "xxwiki-20260301-page.sql").write_text("This is never read.")
    report = published(dumps, site, extra_tables="things", formats="parquet")
    assert report.withdrawn == ["xxwiki/20260201:things.price", "xxwiki/20260101:things.price"]
    assert report.published[0].table == "things"

    withdrawals.write_text("# Format 2. It may have lines that mean something else.\n")
    with pytest.raises(sqlnorm.DumpError, match="newer"):
        sqlnorm.publish(dumps, output=site)


def test_some_test_opens_each_sample():
    tests = "".join(path.read_text("utf-8") for path in (ROOT / "tests").rglob("test_*.py"))
    samples = {path.name.partition(".")[0] for path in STORED.iterdir()}
    # `stored_site` takes the number of a site.
    tests = re.sub(r"stored_site\((\d+)", r"site-\1", tests)
    assert {sample for sample in samples if sample not in tests} == set()
