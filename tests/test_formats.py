"""Every registered format works wherever a format can be named."""

import pytest

import sqlnorm
from harness.paths import FIXTURES
from sqlnorm.formats import FORMATS, FileName, file_types
from sqlnorm.runtime.decompression import read_chunks
from sqlnorm.sinks.base import count_rows
from tests.support.notes import notes
from tests.support.running import cli, write_sql
from tests.support.sites import put_dumps

PAGE, ROWS = FIXTURES / "examplewiki-20261201-page.sql.gz", 48

every_format = pytest.mark.parametrize("known", FORMATS.values(), ids=FORMATS)
every_row_format = pytest.mark.parametrize(
    "known",
    [known for known in FORMATS.values() if not known.is_script],
    ids=lambda known: known.name,
)


def rows_in(paths, known):
    """The number of rows in one table's files."""
    if known.reader:
        return sqlnorm.check(paths[0]).tables[0].rows
    return sum(count_rows(known, read_chunks(path)) for path in paths)


def ending_of(known):
    return file_types([known.name], "xz")[0].ending


def rows_in_plain_file(path, known):
    """The number of rows in a file that is no table of ours."""
    if known.is_text:
        return count_rows(known, read_chunks(path))
    return sqlnorm.query(f"FROM '{path}'", PAGE).rows


@every_format
def test_convert(known, tmp_path):
    assert cli("convert", PAGE, "--to", known.name, cwd=tmp_path).returncode == 0
    by_ending = tmp_path / f"named{ending_of(known)}"
    sqlnorm.convert(PAGE, output=by_ending)
    written = tmp_path / f"examplewiki-20261201-page{ending_of(known)}"
    assert written.read_bytes() == by_ending.read_bytes()
    assert rows_in([written], known) == ROWS


@every_format
def test_parts(known, tmp_path):
    sqlnorm.convert(PAGE, output=tmp_path, to=known.name, part_size="2K")
    paths = sorted(tmp_path.iterdir())
    count = len(paths)
    assert count > 1
    assert [path.name for path in paths] == [
        f"examplewiki-20261201-page.part-{number:04}-of-{count:04}{ending_of(known)}"
        for number in range(1, count + 1)
    ]
    assert {FileName.parse(path.name).format for path in paths} == {known}
    assert rows_in(paths, known) == ROWS


@every_format
def test_publish_verify_and_fetch(known, tmp_path, serve, in_process):
    dumps, site = tmp_path / "dumps", serve(tmp_path / "site")
    for date, count in (("20260101", 60), ("20260201", 61)):
        put_dumps(dumps, "xxwiki", date, {"notes": notes(*["x" * 30] * count).encode()})
    report = sqlnorm.publish(
        dumps, output=site.root, tables="notes", formats=known.name, part_size="1K"
    )
    assert (report.failures, sorted(table.rows for table in report.published)) == ([], [60, 61])
    assert sqlnorm.verify(site.root, deep=True).problems == []
    assert known.title in (site.root / "xxwiki/20260201/index.html").read_text()
    assert known.media_type in (site.root / "catalog.jsonld").read_text()

    sqlnorm.fetch("xxwiki", mirror=site.url, formats=known.name, output=tmp_path / "fetched")
    fetched = sorted((tmp_path / "fetched").iterdir())
    assert len(fetched) > 1
    assert rows_in(fetched, known) == 61

    damaged = site.root / "xxwiki/20260201" / fetched[-1].name
    damaged.write_bytes(damaged.read_bytes()[:-1])
    assert [problem.path for problem in sqlnorm.verify(site.root).problems] == [str(damaged)]


@every_format
def test_diff(known, tmp_path):
    old = write_sql(tmp_path, notes("steady", "before"), "old.sql")
    new = write_sql(tmp_path, notes("steady", "after", "added"), "new.sql")
    output = tmp_path / f"changes{ending_of(known)}"
    report = sqlnorm.diff(old, new, output=output)
    assert (report.inserted, report.updated, report.file.format) == (1, 1, known.name)
    if known.is_script:
        script = b"".join(read_chunks(output))
        assert b"after" in script and b"added" in script and b"steady" not in script
    else:
        assert rows_in_plain_file(output, known) == 2


@every_row_format
def test_query(known, tmp_path):
    output = tmp_path / f"answer{ending_of(known)}"
    answer = sqlnorm.query(
        "SELECT page_id, [page_len] AS list FROM page LIMIT 5", PAGE, output=output
    )
    assert answer.rows == rows_in_plain_file(output, known) == 5
