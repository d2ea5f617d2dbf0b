"""Our Parquet files: other readers, what the metadata records, damage, and sets of parts."""

import json
import shutil
from decimal import Decimal

import duckdb
import fastparquet
import pandas as pd
import polars as pl
import pyarrow.parquet as pq
import pytest

import sqlnorm
from harness.paths import FIXTURES, ROOT
from sqlnorm.formats import file_types
from sqlnorm.model.database import Origin
from sqlnorm.normalize.planner import Planner
from sqlnorm.normalize.reader import SourceReader
from sqlnorm.options import Resources
from sqlnorm.runtime.files import PendingFile
from sqlnorm.runtime.workspace import Workspace
from sqlnorm.sinks import parquet as parquet_sink
from sqlnorm.sinks.file_set import WriteOptions
from sqlnorm.sinks.parts import Splitter
from sqlnorm.sources.own.parquet import metadata_of, row_groups
from sqlnorm.sources.registry import open_file
from tests.support.engines import rows_of
from tests.support.notes import notes
from tests.support.running import cli, converted, rows_in, write_sql
from tests.support.samples import EVERY_TYPE

STORED = ROOT / "tests/stored"
# Delta coding needs more than 32 bits for the steps between these.
SPARSE_IDS = [-(2**63), -5, *(n**5 * 977 for n in range(1, 1500)), 2**63 - 1]
SPARSE = "CREATE TABLE t (id bigint PRIMARY KEY, n int); INSERT INTO t VALUES {};".format(
    ",".join(f"({value},{value % 7})" for value in SPARSE_IDS)
)


def as_parquet(source, folder, name="table.parquet", **options):
    source = write_sql(folder, source) if isinstance(source, str | bytes) else source
    sqlnorm.convert(source, output=folder / name, **options)
    return folder / name


def flips(path, every_bit=False):
    """Damage each byte of a file in turn, and restore it at the end."""
    whole = path.read_bytes()
    for position in range(len(whole)):
        for bit in range(8) if every_bit else [position % 8]:
            damaged = bytearray(whole)
            damaged[position] ^= 1 << bit
            path.write_bytes(damaged)
            yield position
    path.write_bytes(whole)


def test_every_file_has_only_plain_and_dictionary_encodings(tmp_path):
    table = as_parquet(SPARSE, tmp_path)
    other = write_sql(tmp_path, SPARSE.replace(",0)", ",9)"), "other.sql")
    sqlnorm.diff(table, other, output=tmp_path / "changes.parquet")
    sqlnorm.query("SELECT *, n > 2 FROM t", table, output=tmp_path / "answer.parquet")
    as_parquet(EVERY_TYPE, tmp_path, "types.parquet")
    found = duckdb.sql(f"SELECT encodings FROM parquet_metadata('{tmp_path}/*.parquet')")
    encodings = {name for (names,) in found.fetchall() for name in names.split(", ")}
    assert encodings == {"PLAIN", "RLE_DICTIONARY", "RLE"}  # RLE is how NULLs are marked.


def with_fastparquet(path):
    with path.open("rb") as file:
        frame = fastparquet.ParquetFile(file).to_pandas()
    return {name: [None if pd.isna(v) else v for v in frame[name]] for name in frame}


def with_duckdb(path):
    return duckdb.read_parquet(str(path)).to_arrow_table().to_pydict()


def with_polars(path):
    return pl.read_parquet(path).to_dict(as_series=False)


@pytest.mark.parametrize("read", [with_fastparquet, with_duckdb, with_polars])
def test_other_readers_get_the_keys(read, tmp_path):
    assert read(as_parquet(SPARSE, tmp_path))["id"] == SPARSE_IDS


@pytest.mark.parametrize("read", [with_fastparquet, with_duckdb, with_polars])
def test_other_readers_get_every_type(read, tmp_path):
    dump = EVERY_TYPE
    if read is with_fastparquet:  # It holds a date as nanoseconds, which begin in 1677.
        dump = dump.replace(b"1000-01-01", b"1700-01-01")
    path = as_parquet(dump, tmp_path, text="huge")  # None of them has 65-digit decimals.
    table = pq.read_table(path)
    expected = table.to_pydict()
    if read is not with_polars:  # Parquet has no type for a duration.
        expected["took"] = table["took"].cast("int64").to_pylist()
    if read is with_fastparquet:  # It gives floats for decimals, and times without a zone.
        expected["price"] = [v and pytest.approx(float(v)) for v in expected["price"]]
        for name in ("born", "stamp"):
            expected[name] = table[name].cast("timestamp[us]").to_pylist()
    assert read(path) == expected


@pytest.mark.parametrize("read", [with_fastparquet, with_duckdb, with_polars])
@pytest.mark.parametrize("repeats", [1, 5])
def test_other_readers_get_more_text_than_arrows_dictionary_holds(repeats, read, tmp_path):
    bodies = [f"{number // repeats:0500}" for number in range(4000 * repeats)]
    table = as_parquet(notes(*bodies, columns="id int PRIMARY KEY, body text"), tmp_path)
    sqlnorm.query("FROM notes", table, output=tmp_path / "answer.parquet")
    assert read(table)["body"] == read(tmp_path / "answer.parquet")["body"] == bodies


def test_a_renamed_file_keeps_its_wiki_and_date(tmp_path):
    dump = FIXTURES / "examplewiki-20261201-page.sql.gz"
    page = as_parquet(dump, tmp_path, "otherwiki-20200101-page.parquet")
    assert open_file(page).origin == Origin("examplewiki", "20261201")
    assert converted(page, "parquet", threads=3, memory="10k") == converted(dump, "parquet")


def test_a_view_refuses_the_parquet_of_two_wikis(tmp_path):
    redirect = FIXTURES / "examplewiki-20261201-redirect.sql.gz"
    other = shutil.copy(redirect, tmp_path / "otherwiki-20261201-redirect.sql.gz")
    page = as_parquet(FIXTURES / "examplewiki-20261201-page.sql.gz", tmp_path, "a.parquet")
    assert sqlnorm.query("FROM redirects", page, as_parquet(redirect, tmp_path, "b.parquet")).rows
    with pytest.raises(sqlnorm.QueryError, match="page of examplewiki"):
        sqlnorm.query("FROM redirects", page, as_parquet(other, tmp_path, "c.parquet"))


def test_a_file_that_records_no_wiki_goes_by_its_name(tmp_path):
    old = shutil.copy(STORED / "table-1.parquet", tmp_path / "xxwiki-20260101-things.parquet")
    new = as_parquet(notes("a"), tmp_path, "xxwiki-20260101-notes.parquet")
    assert open_file(old).origin == open_file(new).origin == Origin("xxwiki", "20260101")


def test_the_stored_files_of_version_2():
    path = STORED / "table-2.parquet"
    assert json.loads(metadata_of(path)[b"sqlnorm"])["format"] == 2
    assert open_file(path).origin == Origin("xxwiki", "20260101")
    assert rows_in(path) == rows_in(STORED / "table-1.parquet")
    assert rows_of(sqlnorm.query("SELECT max(price) FROM things", path)) == [(Decimal("10000.01"),)]
    parts = STORED / "parts-2.part-0001-of-0002.parquet"
    assert rows_in(parts) == [[1, "a" * 600], [2, "b" * 600]]


def test_a_file_of_version_1_can_be_queried():
    answer = sqlnorm.query("SELECT id FROM things WHERE id > 4", STORED / "table-1.parquet")
    assert rows_of(answer) == [(7,), (8,), (30,)]


def test_parquet_of_an_incomplete_dump_stays_incomplete(tmp_path):
    first = as_parquet(notes("a", "b")[:-4], tmp_path, allow_incomplete=True)
    second = as_parquet(first, tmp_path, "again.parquet", allow_incomplete=True)
    assert second.read_bytes() == first.read_bytes()
    for use in (sqlnorm.check, rows_in, lambda path: sqlnorm.query("FROM notes", path)):
        with pytest.raises(sqlnorm.IncompleteDump, match="--allow-incomplete"):
            use(second)
    assert sqlnorm.check(second, allow_incomplete=True).sources[0].complete is False
    answer = sqlnorm.query("FROM notes", second, allow_incomplete=True)
    assert answer.rows == 1 and "incomplete" in answer.notes[0]


@pytest.fixture
def small_groups(monkeypatch):
    monkeypatch.setattr(parquet_sink, "GROUP_BYTES", 10)


TINY = "CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1),(2),(3),(4);"


@pytest.mark.parametrize("dump", [TINY, "CREATE TABLE t (id int);"], ids=["rows", "empty"])
def test_every_flipped_bit_in_a_table_is_noticed(dump, small_groups, tmp_path):
    path = as_parquet(dump, tmp_path)
    for _ in flips(path, every_bit=True):
        with pytest.raises(sqlnorm.DumpError, match=r"table\.parquet is damaged"):
            list(row_groups(path, open_file(path).header.description.schema))


def test_every_flipped_byte_stops_check_and_query(small_groups, tmp_path):
    path = as_parquet(TINY, tmp_path)
    assert pq.read_metadata(path).num_row_groups > 1
    for _ in flips(path):
        with pytest.raises(sqlnorm.DumpError, match=r"table\.parquet"):
            sqlnorm.check(path)
        with pytest.raises(sqlnorm.DumpError, match=r"table\.parquet"):
            sqlnorm.query("SELECT sum(id) FROM t", path)


def test_every_flipped_byte_in_a_change_set_is_noticed(tmp_path):
    old, changes = as_parquet(TINY, tmp_path), tmp_path / "changes.parquet"
    sqlnorm.diff(old, write_sql(tmp_path, TINY.replace("(4)", "(5)"), "new.sql"), output=changes)
    for _ in flips(changes):
        with pytest.raises(sqlnorm.DumpError, match=r"changes\.parquet is damaged"):
            sqlnorm.apply(changes, onto=old, output=tmp_path / "new.csv")


def test_a_flipped_byte_in_version_1_never_changes_the_rows(tmp_path):
    path = shutil.copy(STORED / "numbers-1.parquet", tmp_path / "numbers.parquet")
    expected = [{"id": number} for number in range(1, 41)]
    assert list(sqlnorm.read(path)) == expected
    for position in flips(path):
        try:
            rows = list(sqlnorm.read(path))
        except sqlnorm.DumpError:
            continue
        assert rows == expected, position


def test_a_query_does_not_trust_the_statistics_of_version_1(tmp_path):
    whole = (STORED / "numbers-1.parquet").read_bytes()
    highest, lower = (b"\x04" + number.to_bytes(4, "little") for number in (40, 8))
    assert highest in whole
    path = write_sql(tmp_path, whole.replace(highest, lower), "numbers.parquet")
    assert rows_of(sqlnorm.query("SELECT count(*) FROM numbers WHERE id > 30", path)) == [(10,)]


def test_added_bytes_are_noticed(tmp_path):
    path = as_parquet(TINY, tmp_path)
    path.write_bytes(path.read_bytes() * 2)
    done = cli("check", path)
    assert done.returncode == 1 and "bytes have been added" in done.stderr


def in_parts(folder, letters, to="parquet"):
    """One row in each part."""
    folder.mkdir()
    dump = notes(*(letter * 600 for letter in letters), columns="id int PRIMARY KEY, body text")
    sqlnorm.convert(write_sql(folder, dump), output=folder, to=to, part_size="1K")
    return sorted(folder.glob("*.part-*"))


@pytest.mark.parametrize("place", range(3))
def test_parts_of_two_conversions_are_refused(place, tmp_path):
    ours, theirs = in_parts(tmp_path / "a", "abc"), in_parts(tmp_path / "b", "xyz")
    assert rows_of(sqlnorm.query("SELECT count(*) FROM notes", ours[0])) == [(3,)]
    shutil.copy(theirs[place], ours[place])
    for use in (sqlnorm.check, rows_in, lambda path: sqlnorm.query("FROM notes", path)):
        with pytest.raises(sqlnorm.DumpError, match="not parts of the same conversion"):
            use(ours[0])


@pytest.mark.parametrize("finished", [1, 2])
def test_parts_written_after_a_restart_have_the_same_bytes(finished, tmp_path):
    paths = in_parts(tmp_path / "a", "abc")
    outs = {}

    def create(number):
        outs[number] = PendingFile(tmp_path / str(number))
        return [outs[number]]

    source = open_file(tmp_path / "a/dump.sql")
    with (
        Workspace(Resources()) as workspace,
        SourceReader([source], Planner(), workspace).read(source) as read,
    ):
        splitter = Splitter(
            read.tables[0], WriteOptions(file_types(["parquet"], "none")), 1024, workspace
        )
        for part in splitter.write(create, [1] * finished):
            outs[part.number].rename()
    assert [out.path.read_bytes() for out in outs.values()] == [
        path.read_bytes() for path in paths[finished:]
    ]


def test_parts_that_were_swapped_or_renamed_are_refused(tmp_path):
    paths = in_parts(tmp_path / "a", "abc")
    for path in paths[:2]:
        fewer = shutil.copy(path, tmp_path / path.name.replace("of-0003", "of-0002"))
    with pytest.raises(sqlnorm.DumpError, match="not part 2 of 2"):
        sqlnorm.check(fewer)
    second, third = paths[1].read_bytes(), paths[2].read_bytes()
    paths[1].write_bytes(third)
    paths[2].write_bytes(second)
    with pytest.raises(sqlnorm.DumpError, match="not parts of the same conversion"):
        sqlnorm.check(paths[0])


@pytest.mark.parametrize("number", [1, 2, 3])
def test_a_part_under_another_name_is_incomplete(number, tmp_path):
    alone = in_parts(tmp_path / "a", "abc")[number - 1].rename(tmp_path / "alone.parquet")
    for use in (sqlnorm.check, rows_in, lambda path: sqlnorm.query("FROM notes", path)):
        with pytest.raises(sqlnorm.IncompleteDump, match=f"only part {number}.*--allow-incomplete"):
            use(alone)
    assert sqlnorm.check(alone, allow_incomplete=True).sources[0].complete is False
    answer = sqlnorm.query("FROM notes", alone, allow_incomplete=True)
    assert answer.rows == 1 and f"only part {number}" in answer.notes[0]
    with pytest.raises(sqlnorm.IncompleteDump):
        sqlnorm.check(as_parquet(alone, tmp_path, allow_incomplete=True))


def test_parts_of_version_1_are_refused_if_their_keys_overlap(tmp_path):
    for number in (1, 2):
        part = tmp_path / f"numbers.part-000{number}-of-0002.parquet"
        shutil.copy(STORED / "numbers-1.parquet", part)
    with pytest.raises(sqlnorm.DumpError, match="not parts of the same conversion"):
        sqlnorm.query("SELECT count(*) FROM numbers", part)


def test_arithmetic_in_pandas_does_not_wrap_around(tmp_path):
    columns = "a tinyint NOT NULL, b smallint, c int NOT NULL, d bigint unsigned NOT NULL"
    sql = f"CREATE TABLE t ({columns}); INSERT INTO t VALUES (100, 30000, 2000000000, 1);"
    dump = write_sql(tmp_path, sql)
    frame = sqlnorm.read(dump).to_pandas()
    assert list(map(str, frame.dtypes)) == ["int64", "Int64", "int64", "uint64"]
    assert (frame[["a", "b", "c"]] * 1000).iloc[0].tolist() == [10**5, 3 * 10**7, 2 * 10**12]
    frame = sqlnorm.query("SELECT a::UTINYINT AS a, c::UINTEGER AS c FROM t", dump).to_pandas()
    assert (frame - 101).iloc[0].tolist() == [-1, 1999999899]
