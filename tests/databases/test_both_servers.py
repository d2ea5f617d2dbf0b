"""What `load` promises for Postgres and MySQL alike."""

import hashlib
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

import sqlnorm
from harness.paths import FIXTURES, WIKIMEDIA_DUMPS, shared_files
from sqlnorm.normalize import forecast
from tests.support import oracle
from tests.support.notes import bodies, notes
from tests.support.running import cli, write_sql
from tests.support.samples import EVERY_TYPE
from tests.support.stages import AtStage, killed_at

STAGES = ["reading", "loading", "indexing", "swapping"]


@pytest.fixture(params=["postgres", "mariadb"])
def database(request):
    return request.getfixturevalue(request.param)


def is_postgres(database):
    return database.url.startswith("postgresql")


def objects_in(database):
    if not is_postgres(database):
        return sorted(name for (name,) in database.query("SHOW TABLES"))
    sql = "SELECT relname FROM pg_class WHERE relnamespace = 'public'::regnamespace"
    return sorted(name for (name,) in database.query(sql))


def end_connections(database):
    if is_postgres(database):
        database.query(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
            "WHERE application_name = 'sqlnorm' AND datname = current_database()"
        )
        return
    sql = "SELECT id FROM information_schema.processlist WHERE db = database() AND id <> connection_id()"
    for (connection,) in database.query(sql):
        try:
            database.query(f"KILL {connection}")
        except Exception as error:  # One of the test's own, which has just closed.
            assert "Unknown thread" in str(error)


@pytest.mark.parametrize(
    "dump",
    [*sorted(FIXTURES.glob("*page*")), *WIKIMEDIA_DUMPS, *shared_files("corpus/other/world*")],
    ids=lambda path: path.name,
)
def test_dumps_load_value_for_value(dump, mariadb, second_mariadb, postgres):
    mariadb.restore(dump)
    sqlnorm.load(dump, into=second_mariadb.url)
    for table in sqlnorm.load(dump, into=postgres.url).tables:
        loaded = oracle.postgres_rows(postgres, table.name)
        is_mediawiki = table.reference is not None
        assert loaded.rows == oracle.portable_rows(
            mariadb, table.name, loaded.columns, is_mediawiki, key=table.key
        )
        kept = [name for name in loaded.columns if name in oracle.column_types(mariadb, table.name)]
        assert oracle.exact_rows(second_mariadb, table.name, kept) == oracle.exact_rows(
            mariadb, table.name, kept
        )


def test_every_type_loads(mariadb, second_mariadb, postgres, tmp_path):
    mariadb.restore(EVERY_TYPE)
    for target in (second_mariadb, postgres):
        sqlnorm.load(write_sql(tmp_path, EVERY_TYPE), into=target.url)
    assert oracle.exact_rows(second_mariadb, "things") == oracle.exact_rows(mariadb, "things")
    assert oracle.postgres_rows(postgres, "things").rows == oracle.portable_rows(mariadb, "things")


@pytest.mark.unpooled("it starts a pooler of its own")
def test_a_copy_that_is_cut_off_behind_a_pooler_is_an_error(postgres, pgbouncer, tmp_path):
    progress = AtStage("loading notes", lambda: end_connections(postgres))
    pooled = pgbouncer.in_front_of(postgres)
    with pytest.raises(sqlnorm.DatabaseError):
        sqlnorm.load(write_sql(tmp_path, notes("a")), into=pooled.url, progress=progress)
    assert objects_in(postgres) == []


def test_an_existing_table_is_refused_before_any_rows_are_read(database, tmp_path):
    database.query("CREATE TABLE notes (mine int)")
    first, second = (
        write_sql(tmp_path, notes("a", name="other")),
        write_sql(tmp_path, notes("a"), "b.sql"),
    )
    progress = AtStage("", None)
    with pytest.raises(sqlnorm.DatabaseError, match=r"`notes` exists.*--replace"):
        sqlnorm.load(first, second, into=database.url, progress=progress)
    assert not [label for label in progress.labels if label.startswith("reading")]
    assert objects_in(database) == ["notes"]


@pytest.mark.unpooled("a pooler replaces an idle session that has been ended")
@pytest.mark.parametrize("stage", STAGES)
@pytest.mark.parametrize("how", ["killed", "cut off", "interrupted"])
def test_a_stop_at_any_stage_leaves_the_old_table(how, stage, database, tmp_path):
    sqlnorm.load(write_sql(tmp_path, notes("old")), into=database.url)
    before, new = objects_in(database), write_sql(tmp_path, notes("new", "rows"), "new.sql")
    if how == "killed":
        killed_at(stage, "load", new, into=database.url, replace=True)
    elif how == "cut off":
        progress = AtStage(stage, lambda: end_connections(database))
        with pytest.raises(sqlnorm.DatabaseError):
            sqlnorm.load(new, into=database.url, replace=True, progress=progress)
    else:

        def interrupt():
            raise KeyboardInterrupt

        with pytest.raises(KeyboardInterrupt):
            sqlnorm.load(new, into=database.url, replace=True, progress=AtStage(stage, interrupt))
        assert objects_in(database) == before
    assert bodies(database) == ["old"]
    assert database.query("SELECT source, row_count FROM sqlnorm_tables") == [("dump.sql", 1)]
    sqlnorm.load(new, into=database.url, replace=True)
    assert bodies(database) == ["new", "rows"]
    assert objects_in(database) == before


def test_a_damaged_dump_leaves_the_old_table(database, tmp_path):
    sqlnorm.load(write_sql(tmp_path, notes("old")), into=database.url)
    before = objects_in(database)
    repeated = notes(*"x" * 3000) + "INSERT INTO notes VALUES (7, 'again');"
    with pytest.raises(sqlnorm.DumpError, match="id=7"):
        sqlnorm.load(write_sql(tmp_path, repeated), into=database.url, replace=True, memory="100k")
    assert (bodies(database), objects_in(database)) == (["old"], before)


def test_a_long_reader_delays_the_swap_but_not_other_readers(database, tmp_path):
    sqlnorm.load(write_sql(tmp_path, notes("old")), into=database.url)
    swapping = threading.Event()
    options = {"into": database.url, "replace": True, "progress": AtStage("swapping", swapping.set)}
    load = threading.Thread(
        target=sqlnorm.load, args=[write_sql(tmp_path, notes("new"))], kwargs=options
    )
    with database.connect() as reader:
        reader.cursor().execute("BEGIN")
        reader.cursor().execute("SELECT * FROM notes")
        load.start()
        assert swapping.wait(60)
        for _ in range(5):
            assert bodies(database) == ["old"]
        assert load.is_alive()
    load.join(60)
    assert bodies(database) == ["new"]


def test_an_interrupted_load_goes_on_with_what_is_left(database, tmp_path):
    one = write_sql(tmp_path, notes("a", name="one"), "wiki-20260101-one.sql")
    rest = write_sql(tmp_path, notes("b", name="two") + notes("c", name="three"), "rest.sql")
    killed_at("loading three", "load", one, rest, into=database.url)
    progress = AtStage("", None)
    report = sqlnorm.load(one, rest, into=database.url, progress=progress)
    assert (report.skipped, [table.name for table in report.tables]) == (["one", "two"], ["three"])
    assert "reading wiki-20260101-one" not in progress.labels
    assert sqlnorm.load(one, rest, into=database.url).skipped == ["one", "two", "three"]
    sql = "SELECT source, wiki, dump_date, checksum FROM sqlnorm_tables WHERE table_name = 'one'"
    checksum = "sha1:" + hashlib.sha1(one.read_bytes()).hexdigest()
    assert database.query(sql) == [(one.name, "wiki", "20260101", checksum)]


def test_only_a_matching_record_skips(database, tmp_path):
    dump = write_sql(tmp_path, notes("a", "b"))
    sqlnorm.load(dump, into=database.url)
    with pytest.raises(sqlnorm.DatabaseError, match="exists"):
        sqlnorm.load(dump, into=database.url, where="id = 1")
    database.query("UPDATE notes SET body = 'changed'")
    assert not sqlnorm.load(dump, into=database.url, replace=True).skipped
    assert bodies(database) == ["a", "b"]
    database.query("DROP TABLE notes")
    assert not sqlnorm.load(dump, into=database.url).skipped


def test_loading_some_tables_does_not_hide_the_others(database, tmp_path):
    dump = write_sql(tmp_path, notes("a", name="one") + notes("b", name="two"))
    sqlnorm.load(dump, into=database.url, table="one")
    assert [table.name for table in sqlnorm.load(dump, into=database.url).tables] == ["two"]


def test_data_only_appends_by_name_all_or_nothing(database, tmp_path):
    database.query("CREATE TABLE notes (extra int DEFAULT 5, body text, id bigint PRIMARY KEY)")
    database.query("INSERT INTO notes (id, body) VALUES (3, 'mine')")
    with pytest.raises(sqlnorm.DatabaseError, match=r"(?i)append to `notes` in .*duplicate"):
        sqlnorm.load(write_sql(tmp_path, notes("a", "b", "c")), into=database.url, data_only=True)
    assert bodies(database) == ["mine"]
    for _ in range(2):  # The second is skipped.
        sqlnorm.load(write_sql(tmp_path, notes("a", "b")), into=database.url, data_only=True)
    assert database.query("SELECT * FROM notes ORDER BY id")[:2] == [(5, "a", 1), (5, "b", 2)]
    wider = write_sql(tmp_path, notes("a", columns="id int, title text"))
    with pytest.raises(sqlnorm.DatabaseError, match="no column `title`"):
        sqlnorm.load(wider, into=database.url, data_only=True)


def test_two_tables_of_one_name_are_refused(database, tmp_path):
    dumps = [write_sql(tmp_path, notes(name), f"{name}.sql") for name in "ab"]
    with pytest.raises(sqlnorm.UsageError, match="two tables are called `notes`"):
        sqlnorm.load(*dumps, into=database.url, replace=True)
    assert objects_in(database) == []


@pytest.mark.parametrize(
    "password", ["hunter2", "hun@ter2", "hun/ter2", "hun?ter2#", "hun%zzter2", "hun ter2"]
)
def test_a_wrong_password_is_not_shown(password, database, tmp_path):
    url = database.url.replace(database.password, password)
    done = cli("load", write_sql(tmp_path, notes("a")), "--into", url)
    assert done.returncode in (1, 2)
    assert "hun" not in done.stderr and "ter2" not in done.stderr


def test_the_summary_has_no_password_and_a_pipe_loads(database):
    done = cli("load", "-", "--into", database.url, stdin=notes("a").encode())
    assert (done.returncode, bodies(database)) == (0, ["a"])
    assert database.name in done.stderr and database.password not in done.stderr


def test_names_stay_names(database, tmp_path):
    name = "a%s\"';-- \n$$b"
    dump = f"CREATE TABLE `{name}` (`{name}` bigint unsigned AUTO_INCREMENT PRIMARY KEY, `%(x)s` int, KEY `{name}` (`%(x)s`));"
    for value in (1, 2):
        rows = f"INSERT INTO `{name}` VALUES (1, {value});"
        sqlnorm.load(write_sql(tmp_path, dump + rows), into=database.url, replace=True)
    quoted = '"' + name.replace('"', '""') + '"' if is_postgres(database) else f"`{name}`"
    assert database.query(f"SELECT * FROM {quoted}") == [(1, 2)]


def test_records_from_a_newer_release_are_refused(database, tmp_path):
    dump = write_sql(tmp_path, notes("a"))
    sqlnorm.load(dump, into=database.url)
    database.query("UPDATE sqlnorm_tables SET format_version = 3")
    with pytest.raises(sqlnorm.SqlnormError, match="newer sqlnorm"):
        sqlnorm.load(dump, into=database.url, replace=True)


def test_loads_at_once_keep_each_table_with_its_record(database, tmp_path):
    dumps = [
        write_sql(tmp_path, notes(*"x" * rows, name=name), f"{rows}.sql")
        for rows, name in enumerate(["one", "one", "one", "two"], 1)
    ]
    with ThreadPoolExecutor(len(dumps)) as pool:
        list(pool.map(partial(sqlnorm.load, into=database.url, replace=True), dumps))
    records = database.query("SELECT table_name, row_count FROM sqlnorm_tables ORDER BY 1")
    assert records == [("one", len(bodies(database, "one"))), ("two", 4)]


def test_a_lack_of_spill_space_is_refused_early(database, tmp_path, monkeypatch):
    rows = ",".join(f"({number * 7919 % 1000003})" for number in range(400_000))
    dump = write_sql(tmp_path, f"CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES {rows};")
    usage = shutil.disk_usage(tmp_path)
    monkeypatch.setattr(forecast, "_SAMPLE_BYTES", 400_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=100_000))
    with pytest.raises(sqlnorm.OutputError, match=r"MB to sort.*--temp-dir"):
        sqlnorm.load(dump, into=database.url, memory="200k", threads=1, temp_dir=tmp_path)
