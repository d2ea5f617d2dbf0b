"""How a load keeps DuckDB within --memory: streamed rows, short row groups, and settings."""

import weakref
from contextlib import closing

import duckdb
import pyarrow as pa
import pytest

import sqlnorm
from sqlnorm.databases.duckdb import long_rows
from sqlnorm.databases.duckdb.inserting import StreamedInsert
from sqlnorm.databases.registry import connect
from sqlnorm.options import DdlOptions, Resources
from sqlnorm.runtime import machine
from sqlnorm.runtime.duckdb import connect_to_duckdb
from sqlnorm.runtime.workspace import Workspace
from tests.databases.targets import DuckdbFile
from tests.support.notes import bodies, notes
from tests.support.running import write_sql
from tests.support.stages import AtStage, killed_at

LONG_TEXT = "id int PRIMARY KEY, body longtext"
TABLES = "SELECT table_name, comment FROM duckdb_tables() ORDER BY 1"
OUR_TABLES = [("notes", None), ("sqlnorm_tables", None)]
ROW_GROUPS = "SELECT count(DISTINCT row_group_id) FROM pragma_storage_info('notes')"
SETTINGS = "SELECT current_setting('memory_limit'), current_setting('threads')"


def long_bodies(letters, length):
    return [letter * length for letter in letters]


def long_notes(folder, letters, length=1000):
    return write_sql(folder, notes(*long_bodies(letters, length), columns=LONG_TEXT))


@pytest.fixture
def file(tmp_path):
    return DuckdbFile(str(tmp_path / "wiki.duckdb"))


@pytest.fixture
def small_vectors(monkeypatch):
    """Rows of 1,000 bytes count as long, and two of them end a row group."""
    monkeypatch.setattr(long_rows, "VECTOR_BYTES", 1500)


def opened_with(file, **resources):
    workspace = Workspace(Resources(**resources))
    return closing(connect(file.url, workspace, DdlOptions()))


def test_batches_are_not_held_until_the_commit(file):
    class Memory(bytearray):
        pass

    buffers = []

    def batches():
        for _ in range(200):
            memory = Memory(8000)
            buffers.append(weakref.ref(memory))
            values = pa.Array.from_buffers(pa.int64(), 1000, [None, pa.py_buffer(memory)])
            yield pa.record_batch({"id": values})

    with opened_with(file, threads=1) as target, target.transaction():
        target.execute("CREATE TABLE t (id BIGINT)")
        target.insert("t", batches())
        assert sum(buffer() is not None for buffer in buffers) < 10
    assert file.query("SELECT count(*) FROM t") == [(200_000,)]


@pytest.mark.parametrize("bad_batch", [0, 20, 49])
@pytest.mark.parametrize("threads", [1, 4])
def test_a_failed_insert_reaches_the_writer(bad_batch, threads):
    connection = duckdb.connect(config={"threads": threads})
    connection.execute("CREATE TABLE t (id BIGINT NOT NULL)")

    def insert_all():
        with StreamedInsert(connection, "t") as insert:
            for number in range(50):
                ids = pa.array([None if number == bad_batch else number] * 5000, pa.int64())
                insert.write(pa.record_batch({"id": ids}))

    with pytest.raises(duckdb.ConstraintException):
        insert_all()
    assert connection.execute("SELECT count(*) FROM t").fetchall() == [(0,)]


@pytest.mark.parametrize(
    ("resources", "expected"),
    [
        ({"threads": 3}, ("1.0 GiB", 3)),
        ({"threads": 64, "memory": "512MiB"}, ("512.0 MiB", 4)),
        ({"threads": 64, "memory": "1k"}, ("256.0 MiB", 2)),
    ],
)
def test_the_budget_reaches_duckdb(resources, expected, file, monkeypatch):
    monkeypatch.setattr(machine, "default_memory", lambda: 1 << 30)
    with opened_with(file, **resources) as target:
        assert target.execute(SETTINGS) == [expected]


@pytest.mark.parametrize(("index", "limit"), [(False, "256.0 MiB"), (True, "512.0 MiB")])
def test_duckdb_shares_the_budget_unless_it_needs_it_for_an_index(index, limit, file, tmp_path):
    sqlnorm.load(write_sql(tmp_path, notes("old")), into=file.url)
    if index:
        file.query("CREATE INDEX mine ON notes (body)")
    seen = []

    def look():
        with connect_to_duckdb(tmp_path / "wiki.duckdb") as other:
            seen.extend(other.execute(SETTINGS).fetchone())

    new = write_sql(tmp_path, notes("new"))
    progress = AtStage("loading", look)
    sqlnorm.load(new, into=file.url, replace=True, memory="512MiB", threads=1, progress=progress)
    assert seen == [limit, 1]


@pytest.mark.usefixtures("small_vectors")
def test_long_rows_get_short_row_groups_and_keep_them(file, tmp_path):
    dump = long_notes(tmp_path, "abcdefgh")
    sqlnorm.load(dump, into=file.url, memory="10k")
    ((groups,),) = file.query(ROW_GROUPS)
    assert groups > 1
    assert sqlnorm.load(dump, into=file.url).skipped == ["notes"]
    sqlnorm.load(write_sql(tmp_path, notes("a", name="other")), into=file.url)
    assert file.query(ROW_GROUPS) == [(groups,)]
    assert bodies(file) == long_bodies("abcdefgh", 1000)


@pytest.mark.usefixtures("small_vectors")
def test_long_rows_replace_a_table_at_once_and_keep_the_users_additions(file, tmp_path):
    sqlnorm.load(long_notes(tmp_path, "ab"), into=file.url)
    file.query("CREATE UNIQUE INDEX mine ON notes (body); COMMENT ON TABLE notes IS 'mine'")
    seen = []

    def read():
        with connect_to_duckdb(tmp_path / "wiki.duckdb") as reader:
            seen.extend(reader.execute("SELECT body[1] FROM notes").fetchall())

    new, progress = long_notes(tmp_path, "cdef"), AtStage("loading", read)
    sqlnorm.load(new, into=file.url, replace=True, memory="10k", progress=progress)
    assert seen == [("a",), ("b",)]
    with pytest.raises(sqlnorm.DatabaseError, match="could not rebuild index `mine`"):
        sqlnorm.load(long_notes(tmp_path, "ghig"), into=file.url, replace=True, memory="10k")
    assert bodies(file) == long_bodies("cdef", 1000)
    assert file.query(TABLES) == [("notes", "mine"), ("sqlnorm_tables", None)]
    assert file.query("SELECT index_name FROM duckdb_indexes()") == [("mine",)]


@pytest.mark.parametrize("length", [10, 1000])
@pytest.mark.usefixtures("small_vectors")
def test_an_interrupted_load_leaves_the_old_table_and_nothing_else(length, file, tmp_path):
    def interrupt():
        raise KeyboardInterrupt

    sqlnorm.load(write_sql(tmp_path, notes("old")), into=file.url)
    new, progress = long_notes(tmp_path, "abcdef", length), AtStage("loading", interrupt)
    with pytest.raises(KeyboardInterrupt):
        sqlnorm.load(new, into=file.url, replace=True, progress=progress)
    assert (bodies(file), file.query(TABLES)) == (["old"], OUR_TABLES)


def test_the_next_load_clears_what_a_killed_one_left_and_no_more(file, tmp_path):
    old = write_sql(tmp_path, notes("old"), "old.sql")
    sqlnorm.load(old, into=file.url)
    killed_at("loading", "load", long_notes(tmp_path, "abc", 6 << 20), into=file.url, replace=True)
    assert (bodies(file), len(file.query(TABLES))) == (["old"], 3)
    file.query("CREATE TABLE sqlnorm_staging_mine (id int)")
    (tmp_path / "wiki.duckdb.sqlnorm-tmp" / "duckdb_temp_storage_DEFAULT-0.tmp").write_text("rows")

    sqlnorm.load(old, into=file.url)
    names = [name for name, _ in file.query(TABLES)]
    assert names == ["notes", "sqlnorm_staging_mine", "sqlnorm_tables"]
    assert [path.name for path in tmp_path.glob("wiki*")] == ["wiki.duckdb"]


@pytest.mark.usefixtures("small_vectors")
def test_a_load_leaves_the_staging_table_of_another_thread(file, tmp_path):
    def clear_leftovers():
        with opened_with(file) as target:
            target.clear_leftovers()

    progress = AtStage("loading", clear_leftovers)
    sqlnorm.load(long_notes(tmp_path, "abcd"), into=file.url, progress=progress)
    assert bodies(file) == long_bodies("abcd", 1000)


def test_rows_that_are_too_long_for_the_limit_can_still_be_appended(file, tmp_path):
    file.query("CREATE TABLE notes (id int, body text)")
    dump = long_notes(tmp_path, "ab" * 70, 1 << 20)
    sqlnorm.load(dump, into=file.url, data_only=True, memory="256MiB")
    assert file.query("SELECT count(*), sum(strlen(body)) FROM notes") == [(140, 140 << 20)]


def test_the_folder_for_spilled_rows_is_removed_after_use(file, tmp_path):
    with opened_with(file, threads=1) as target, target.transaction():
        target.execute("CREATE TABLE t (id int); SET memory_limit = '20MB'")
        target.execute("CREATE TEMP TABLE large AS SELECT md5(range::text) FROM range(600_000)")
        assert any((tmp_path / "wiki.duckdb.sqlnorm-tmp").iterdir())
    assert [path.name for path in tmp_path.glob("wiki*")] == ["wiki.duckdb"]
