"""--part-size, and a set of parts as one source."""

from itertools import pairwise
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import sqlnorm
from harness.programs import ProgramFailedError
from tests.support import oracle
from tests.support.running import cli, converted, rows_in, write_sql
from tests.support.sites import links_dump

FORMATS = ["csv", "postgres", "mysql", "parquet", "jsonl"]
NOTES = """
CREATE TABLE notes (id bigint unsigned AUTO_INCREMENT PRIMARY KEY, body text, KEY b (body(9)));
INSERT INTO notes VALUES {};
""".format(",".join(f"({n}, 'line\\n\"{'x' * n}')" for n in range(90, 0, -1)))


def in_parts(sql, folder, to, size="1K", **options):
    source = write_sql(folder, sql, "db.sql")
    options = {"output": folder / "out", "compress": "none"} | options
    report = sqlnorm.convert(source, to=to, part_size=size, **options)
    return [Path(file.path) for file in report.tables[0].files]


def test_the_bytes_depend_on_neither_threads_nor_memory(tmp_path):
    def written(**options):
        paths = in_parts(links_dump(5000), tmp_path, FORMATS, "40K", force=True, **options)
        return {path.name: path.read_bytes() for path in paths}

    files = written(threads=1)
    assert len(files) > 3 * len(FORMATS)
    assert written(threads=3, memory="200K") == files


def test_parts_are_as_full_as_the_size_allows(tmp_path):
    parts = [path.read_bytes() for path in in_parts(links_dump(900), tmp_path, "jsonl")]
    assert b"".join(parts) == converted(links_dump(900), "jsonl")
    for part, following in pairwise(parts):
        assert len(part) <= 1024 < len(part) + following.index(b"\n") + 1


def test_a_row_longer_than_a_part_gets_its_own(tmp_path):
    sql = f"CREATE TABLE t (a text); INSERT INTO t VALUES ('a'), ('{'b' * 2000}'), ('c');"
    parts = [path.read_text() for path in in_parts(sql, tmp_path, "csv")]
    assert parts == ["a\na\n", f"a\n{'b' * 2000}\n", "a\nc\n"]


@pytest.mark.parametrize("sql", [NOTES, "CREATE TABLE notes (a int);"], ids=["rows", "empty"])
def test_a_table_that_fits_is_the_usual_file(sql, tmp_path):
    for to, path in zip(FORMATS, in_parts(sql, tmp_path, FORMATS, "1M"), strict=True):
        assert "part" not in path.name
        assert path.read_bytes() == converted(sql, to)


@pytest.mark.parametrize("to", ["csv", "mysql", "parquet"])
def test_any_way_to_name_the_parts_gives_the_table_once(to, tmp_path):
    paths = in_parts(NOTES, tmp_path, to, compress="xz")
    for number, named in enumerate([paths, paths[-1:], [paths[0].parent]]):
        sqlnorm.convert(*named, output=tmp_path / str(number), to="csv", compress="none")
        assert [path.name for path in (tmp_path / str(number)).iterdir()] == ["db-notes.csv"]
        assert (tmp_path / f"{number}/db-notes.csv").read_bytes() == converted(NOTES, "csv")


@pytest.mark.parametrize("to", ["csv", "mysql", "parquet"])
@pytest.mark.parametrize("place", [0, 2, -1])
def test_a_missing_part_is_an_error(to, place, tmp_path):
    paths = in_parts(NOTES, tmp_path, to)
    paths[place].unlink()
    for source in (paths[1], paths[1].parent):
        with pytest.raises(sqlnorm.IncompleteDump, match=f"{paths[place].name} is missing"):
            sqlnorm.check(source)


def test_each_parquet_part_is_a_table(tmp_path):
    paths = in_parts(NOTES, tmp_path, "parquet")
    alone = [
        rows_in(path.rename(tmp_path / "alone.parquet"), allow_incomplete=True) for path in paths
    ]
    assert [row for rows in alone for row in rows] == rows_in(NOTES)
    assert pq.read_schema(tmp_path / "alone.parquet").names == ["id", "body"]


def test_postgres_parts_load_in_turn_and_alone(postgres, tmp_path):
    paths = in_parts(NOTES, tmp_path, "postgres", "2K")
    for path in paths:
        postgres.psql(path)
    assert oracle.postgres_rows(postgres, "notes").rows == rows_in(NOTES)
    assert postgres.query("SELECT count(*) FROM pg_indexes WHERE tablename = 'notes'") == [(2,)]
    for again in paths[:2]:
        with pytest.raises(ProgramFailedError, match="already exists"):
            postgres.psql(again)
    counts = []
    for path in paths:
        postgres.query("DROP TABLE notes")
        postgres.psql(path)
        counts += postgres.query("SELECT count(*) FROM notes")[0]
        assert postgres.query("INSERT INTO notes DEFAULT VALUES RETURNING id") == [(91,)]
    assert sum(counts) == 90


def test_mysql_parts_load_in_turn_and_alone(mariadb, second_mariadb, tmp_path):
    second_mariadb.restore(NOTES.encode())
    paths = in_parts(NOTES, tmp_path, "mysql", "2K")
    for path in paths:
        mariadb.restore(path)
    assert oracle.exact_rows(mariadb, "notes") == oracle.exact_rows(second_mariadb, "notes")
    assert len(mariadb.query("SHOW INDEX FROM notes")) == 2
    counts = []
    for path in paths:
        mariadb.query("DROP TABLE notes")
        mariadb.restore(path)
        counts += mariadb.query("SELECT count(*) FROM notes")[0]
    assert sum(counts) == 90


def test_a_new_set_replaces_the_old_one_only_by_force(tmp_path):
    first = in_parts(NOTES, tmp_path, "csv")
    with pytest.raises(sqlnorm.OutputError, match="--force"):
        in_parts(NOTES, tmp_path, "csv", "2K")
    with pytest.raises(sqlnorm.OutputError, match="is a source"):
        options = {"to": "csv", "compress": "none", "force": True}
        sqlnorm.convert(first[0], output=first[0].parent, part_size="2K", **options)
    second = in_parts(NOTES, tmp_path, "csv", "2K", force=True)
    assert sorted((tmp_path / "out").iterdir()) == second != first


def test_two_sets_in_a_folder_are_refused(tmp_path):
    in_parts(NOTES, tmp_path, "csv")
    for path in in_parts(NOTES, tmp_path, "csv", "2K", output=tmp_path / "other"):
        path.rename(tmp_path / "out" / path.name)
    with pytest.raises(sqlnorm.DumpError, match="two sets"):
        sqlnorm.check(tmp_path / "out")


@pytest.mark.parametrize("arguments", [["1G", "-o", "-"], ["5"]])
def test_wrong_usage(arguments, tmp_path):
    done = cli("convert", write_sql(tmp_path, NOTES), "--part-size", *arguments, cwd=tmp_path)
    assert (done.returncode, "--part-size" in done.stderr) == (2, True)
