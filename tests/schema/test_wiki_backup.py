"""The backup of a real MediaWiki, with all its private tables."""

import zlib
from datetime import datetime

import pyarrow.parquet as pq

import sqlnorm
from sqlnorm.schema.public_tables import PUBLIC_TABLES
from tests.support import oracle
from tests.support.running import write_sql

TEXT = "Grüße from the [[coast]]. " * 20
NO_DIFFERENCES = {"empty-table", "row-order", "no-column-list", "no-primary-key"}


def test_a_backup_is_text_and_loses_no_byte(
    mediawiki_on_mariadb, mariadb, second_mariadb, tmp_path
):
    wiki = mediawiki_on_mariadb
    wiki.run("edit.php", "--user=Admin", "--summary=Begun", "Plain", stdin=TEXT.encode())
    with (wiki.folder / "LocalSettings.php").open("a") as settings:
        settings.write("$wgCompressRevisions = true;\n")
    wiki.run("edit.php", "--user=Admin", "Packed", stdin=TEXT.encode())
    backup = write_sql(tmp_path, mariadb.dump())

    report = sqlnorm.convert(backup, output=tmp_path / "out", to="parquet")
    for table in report.tables:
        assert table.reference, table.name
        if table.name not in (*PUBLIC_TABLES, "searchindex"):  # Its unique index becomes the key.
            differences = {finding.kind for finding in table.findings}
            assert differences <= NO_DIFFERENCES, table.findings
    paths = {table.name: table.files[0].path for table in report.tables}

    def column(table, name):
        return pq.read_table(paths[table])[name].to_pylist()

    assert column("user", "user_name")[0] == "Admin"
    assert "Begun" in column("comment", "comment_text")
    assert {type(time) for time in column("revision", "rev_timestamp")} == {datetime}
    plain, packed = column("text", "old_text")
    assert plain == TEXT.strip()
    assert zlib.decompress(sqlnorm.original_bytes(packed), -zlib.MAX_WBITS).decode() == plain
    assert {type(value) for value in column("objectcache", "value")} == {bytes}

    sqlnorm.load(backup, into=second_mariadb.url)
    for table in report.tables:
        names = [each.name for each in table.columns]
        expected = oracle.exact_rows(mariadb, table.name, names)
        assert oracle.exact_rows(second_mariadb, table.name, names) == expected, table.name
