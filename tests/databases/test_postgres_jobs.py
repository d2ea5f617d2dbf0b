"""Loading Postgres on several connections keeps every promise of a load on one."""

import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

import sqlnorm
from harness import programs
from harness.paths import FIXTURES, ROOT
from sqlnorm.databases.base import target as base_target
from sqlnorm.databases.postgres import load_queue
from sqlnorm.progress import Progress
from tests.databases import test_replacing as replacing
from tests.databases.test_both_servers import end_connections, objects_in
from tests.databases.test_connections import SESSION
from tests.support.notes import bodies, notes
from tests.support.running import write_sql
from tests.support.stages import AtStage, killed_at

pytestmark = pytest.mark.unpooled("through a pooler, a load uses one connection")

MANY_ROWS = ["x"] * load_queue._FEWEST_ROWS
UNIQUE_BODY = "id int PRIMARY KEY, body varchar(50), UNIQUE KEY body (body)"
OURS = "FROM pg_stat_activity WHERE application_name = 'sqlnorm' AND datname = current_database()"
# A build of the index `slow` waits for as long as another session holds advisory lock 7.
SLOW_INDEX = """
    CREATE FUNCTION slow(id int) RETURNS int IMMUTABLE LANGUAGE plpgsql
    AS 'BEGIN PERFORM pg_advisory_xact_lock_shared(7); RETURN id; END';
    CREATE INDEX slow ON notes (slow(id)); CREATE INDEX slower ON notes (slow(-id))
"""


@pytest.fixture(autouse=True)
def _even_for_small_tables(monkeypatch):
    monkeypatch.setattr(load_queue, "_FEWEST_ROWS", 0)


def dumps_of(folder, **tables):
    return [
        write_sql(folder, notes(*rows, name=name, columns=UNIQUE_BODY), f"{name}.sql")
        for name, rows in tables.items()
    ]


def staging_tables(postgres):
    sql = "SELECT tablename FROM pg_tables WHERE starts_with(tablename, 'sqlnorm_new_') ORDER BY 1"
    return [name for (name,) in postgres.query(sql)]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def waiting_sessions(postgres):
    return postgres.query(f"SELECT count(*) {OURS} AND wait_event = 'advisory'")[0][0]


@contextmanager
def held_builds(postgres):
    with postgres.connect() as holder:
        holder.execute("SELECT pg_advisory_lock(7)")
        yield


@pytest.fixture
def slow_notes(postgres, tmp_path):
    """A loaded table with two indexes of the user's, which `held_builds` holds up."""
    sqlnorm.load(write_sql(tmp_path, notes("old"), "old.sql"), into=postgres.url, jobs=1)
    postgres.query(SLOW_INDEX)


def test_tables_and_reports_are_the_same_for_any_jobs(postgres_server, tmp_path):
    # The second table's staging name ends as a temporary name of the first's index might.
    dumps = [*FIXTURES.glob("examplewiki-20261201-*.sql.gz"), *dumps_of(tmp_path, t="a", t_0="b")]
    results = []
    for jobs in (1, 2, 5):
        database = postgres_server.new_database()
        database.query("ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO PUBLIC")
        database.query("ALTER DEFAULT PRIVILEGES GRANT USAGE ON SEQUENCES TO PUBLIC")
        report = sqlnorm.load(*dumps, into=database.url, jobs=jobs)
        dumped = programs.run("pg_dump", "-T", "sqlnorm_tables", database.url).splitlines()
        records = database.query("SELECT fingerprint, structure FROM sqlnorm_tables ORDER BY 1, 2")
        content = [line for line in dumped if not line.startswith(b"\\")]
        results.append((report.tables, report.sources, report.views, records, content))
    assert results[0] == results[1] == results[2]


def test_everything_that_the_user_added_is_rebuilt(request, tmp_path):
    replacing.test_everything_that_the_user_added_is_rebuilt("postgres", 2, request, tmp_path)


def test_rows_that_break_the_users_index_leave_the_old_table(postgres, tmp_path):
    replacing.test_rows_that_break_an_addition_leave_the_old_table(postgres, tmp_path)
    assert staging_tables(postgres) == []


@pytest.mark.parametrize(
    ("change", "wanted"),
    [
        ("DROP INDEX mine", []),
        ("ALTER INDEX mine RENAME TO renamed", [("renamed",)]),
        ("ALTER TABLE notes ALTER body TYPE varchar(9)", [("mine",)]),
    ],
)
def test_the_user_may_change_their_index_while_it_is_built(change, wanted, postgres, tmp_path):
    sqlnorm.load(write_sql(tmp_path, notes("old")), into=postgres.url)
    postgres.query("CREATE INDEX mine ON notes (body, id)")
    progress = AtStage("indexing mine", lambda: postgres.query(change))
    sqlnorm.load(
        write_sql(tmp_path, notes("b")), into=postgres.url, replace=True, progress=progress
    )
    assert postgres.query("SELECT indexname FROM pg_indexes WHERE indexdef ~ 'body, id'") == wanted


@pytest.mark.usefixtures("slow_notes")
@pytest.mark.parametrize("jobs", [2, 3])
def test_the_next_table_is_loaded_while_indexes_are_built_side_by_side(jobs, postgres, tmp_path):
    postgres.query("CREATE INDEX slowest ON notes (slow(id + 1))")
    dumps = [write_sql(tmp_path, notes("new")), *dumps_of(tmp_path, b="b", c="c", d="d", e="e")]
    with ThreadPoolExecutor() as pool, held_builds(postgres):
        load = pool.submit(sqlnorm.load, *dumps, into=postgres.url, replace=True, jobs=jobs)
        wait_until(lambda: waiting_sessions(postgres) == jobs)
        assert postgres.query(f"SELECT count(*) {OURS}") == [(jobs,)]
        assert len(staging_tables(postgres)) == jobs + 1
        assert bodies(postgres) == ["old"]
    assert [table.name for table in load.result().tables] == ["notes", "b", "c", "d", "e"]
    assert bodies(postgres) == ["new"]


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (notes("b", "b", name="two", columns=UNIQUE_BODY), r"cannot load into.*\n.*\(b\) is dupl"),
        (notes("b", name="two") + "INSERT INTO two VALUES (1, 'again');", "id=1"),
    ],
    ids=["while indexing", "while reading"],
)
def test_an_error_leaves_earlier_tables_loaded_and_no_others(second, message, postgres, tmp_path):
    one, three = dumps_of(tmp_path, one="a", three="c")
    damaged = write_sql(tmp_path, notes("d", name="four") + "INSERT INTO four VALUES (", "four.sql")
    with pytest.raises(sqlnorm.SqlnormError, match=message):
        sqlnorm.load(one, write_sql(tmp_path, second), three, damaged, into=postgres.url, jobs=4)
    assert objects_in(postgres) == [
        "one",
        "one__body",
        "one__body_folded",
        "one_pkey",
        "sqlnorm_tables",
        "sqlnorm_tables_pkey",
    ]


@pytest.mark.parametrize("stage", ["loading", "indexing", "finishing", "swapping"])
@pytest.mark.parametrize("how", ["killed", "cut off", "interrupted"])
def test_a_stop_leaves_the_old_table_and_the_next_load_clears_up(how, stage, postgres, tmp_path):
    old = write_sql(tmp_path, notes("old"), "old.sql")
    sqlnorm.load(old, into=postgres.url)
    before, new = objects_in(postgres), write_sql(tmp_path, notes(*MANY_ROWS))
    if how == "killed":
        killed_at(stage, "load", new, into=postgres.url, replace=True)
        assert staging_tables(postgres) == ([] if stage == "loading" else ["sqlnorm_new_notes"])
    elif how == "cut off":
        progress = AtStage(stage, lambda: end_connections(postgres))
        with pytest.raises(sqlnorm.DatabaseError):
            sqlnorm.load(new, into=postgres.url, replace=True, progress=progress)
    else:

        def interrupt():
            raise KeyboardInterrupt

        with pytest.raises(KeyboardInterrupt):
            sqlnorm.load(new, into=postgres.url, replace=True, progress=AtStage(stage, interrupt))
        assert objects_in(postgres) == before
    wait_until(lambda: not postgres.query(f"SELECT pid {OURS}"))
    assert sqlnorm.load(old, into=postgres.url).skipped == ["notes"]
    assert objects_in(postgres) == before


@pytest.mark.usefixtures("slow_notes")
def test_ctrl_c_stops_the_builds_on_every_connection(postgres, tmp_path):
    before, new = objects_in(postgres), write_sql(tmp_path, notes(*MANY_ROWS))
    command = [sys.executable, "-m", "sqlnorm", "load", new, "--into", postgres.url, "--replace"]
    with held_builds(postgres), subprocess.Popen(command, cwd=ROOT, stderr=subprocess.PIPE) as load:
        wait_until(lambda: waiting_sessions(postgres) == 2)
        load.send_signal(signal.SIGINT)
        assert load.communicate(timeout=60)[1].strip() == b"interrupted"
        assert waiting_sessions(postgres) == 0
    assert objects_in(postgres) == before


def test_only_an_abandoned_staging_table_of_ours_is_dropped(postgres, tmp_path):
    for name in ("renamed", "viewed"):
        dump = write_sql(tmp_path, notes(*MANY_ROWS, name=name))
        killed_at("finishing", "load", dump, into=postgres.url)
        if name == "renamed":
            postgres.query("ALTER TABLE sqlnorm_new_renamed RENAME TO salvaged")
    postgres.query("CREATE VIEW mine AS TABLE sqlnorm_new_viewed; CREATE TABLE sqlnorm_new_one ()")
    one, two, viewed = dumps_of(tmp_path, one="a", two="b", viewed="c")
    meanwhile = AtStage("finishing", lambda: sqlnorm.load(two, viewed, into=postgres.url))
    sqlnorm.load(one, into=postgres.url, progress=meanwhile)
    assert [bodies(postgres, name) for name in ("one", "two", "viewed")] == [["a"], ["b"], ["c"]]
    assert bodies(postgres, "salvaged") == MANY_ROWS
    assert staging_tables(postgres) == ["sqlnorm_new_one", "sqlnorm_new_viewed"]


def test_a_table_is_loaded_again_after_its_staging_table_was_renamed(postgres, tmp_path):
    dump = write_sql(tmp_path, notes(*MANY_ROWS))
    killed_at("finishing", "load", dump, into=postgres.url)
    postgres.query("ALTER TABLE sqlnorm_new_notes RENAME TO salvaged")
    sqlnorm.load(dump, into=postgres.url)
    assert bodies(postgres) == bodies(postgres, "salvaged") == MANY_ROWS


def test_a_backup_that_starts_just_before_the_swap_goes_first(postgres, tmp_path, monkeypatch):
    monkeypatch.setattr(base_target, "SWAP_PATIENCE_SECONDS", 5)
    sqlnorm.load(write_sql(tmp_path, notes("old")), into=postgres.url)
    postgres.query("""
        CREATE INDEX mine ON notes (body, id); ALTER TABLE notes ADD UNIQUE (id, body);
        CREATE STATISTICS together ON id, body FROM notes""")
    before, backups = objects_in(postgres), []
    waiting = """SELECT 1 FROM pg_locks WHERE NOT granted
        AND relation = 'sqlnorm_new_notes'::regclass"""

    def start_backup():
        backups.append(pool.submit(programs.run, "pg_dump", postgres.url))
        wait_until(lambda: postgres.query(waiting))

    new, progress = write_sql(tmp_path, notes("new")), AtStage("swapping", start_backup)
    with ThreadPoolExecutor() as pool:
        sqlnorm.load(new, into=postgres.url, replace=True, progress=progress)
    assert b"\told\n" in backups[0].result()
    assert (bodies(postgres), objects_in(postgres)) == (["new"], before)


def test_no_other_role_may_read_a_staging_table(postgres, tmp_path):
    sqlnorm.load(write_sql(tmp_path, notes("old")), into=postgres.url)
    postgres.query("ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO PUBLIC")
    postgres.query("ALTER DEFAULT PRIVILEGES GRANT SELECT ON SEQUENCES TO PUBLIC")
    sql = """SELECT count(*), bool_or(has_table_privilege('public', oid, 'SELECT')) FROM pg_class
        WHERE relname ~ 'notes' AND relkind IN ('r', 'S')"""
    seen = []
    progress = AtStage("indexing", lambda: seen.extend(postgres.query(sql)))
    sqlnorm.load(
        write_sql(tmp_path, notes("b")), into=postgres.url, replace=True, progress=progress
    )
    assert seen + postgres.query(sql) == [(4, False), (2, False)]


def test_a_server_that_refuses_more_connections_is_loaded(postgres, postgres_server, tmp_path):
    postgres_server.as_superuser(f"ALTER DATABASE {postgres.name} CONNECTION LIMIT 1")
    sqlnorm.load(*dumps_of(tmp_path, one="a", two="b"), into=postgres.url, jobs=4)
    postgres_server.as_superuser(f"ALTER DATABASE {postgres.name} CONNECTION LIMIT -1")
    assert (bodies(postgres, "one"), bodies(postgres, "two")) == (["a"], ["b"])
    assert len(postgres.query("SELECT 1 FROM pg_indexes WHERE schemaname = 'public'")) == 7


def test_a_pooler_with_one_session_is_loaded_and_left_clean(postgres, pgbouncer, tmp_path):
    pooled = pgbouncer.in_front_of(postgres)
    before = pooled.query(SESSION)
    killed_at("finishing", "load", write_sql(tmp_path, notes(*MANY_ROWS)), into=postgres.url)
    wait_until(lambda: not postgres.query(f"SELECT pid {OURS}"))
    sqlnorm.load(*dumps_of(tmp_path, one="a", two="b"), into=pooled.url, jobs=4)
    assert (bodies(postgres, "two"), staging_tables(postgres)) == (["b"], [])
    assert pooled.query(SESSION) == before


def test_two_loads_that_each_hold_the_others_next_table_both_finish(postgres, tmp_path):
    both_hold_one = threading.Barrier(2, timeout=60)

    def load(body, names):
        (folder := tmp_path / body).mkdir()
        dumps = dumps_of(folder, **dict.fromkeys(names, body))
        progress = AtStage("loading", both_hold_one.wait)
        sqlnorm.load(*dumps, into=postgres.url, replace=True, progress=progress)

    with ThreadPoolExecutor() as pool:
        list(pool.map(load, "ab", [["one", "two"], ["two", "one"]]))
    assert (bodies(postgres, "one"), bodies(postgres, "two")) == (["b"], ["a"])
    assert staging_tables(postgres) == []


def test_each_connection_asks_for_a_share_of_the_memory(postgres, tmp_path):
    sqlnorm.load(write_sql(tmp_path, notes("old")), into=postgres.url)
    postgres.query("""
        CREATE FUNCTION memory(int) RETURNS text IMMUTABLE LANGUAGE plpgsql
        AS 'BEGIN RAISE ''has %'', current_setting(''maintenance_work_mem'') USING ERRCODE = 53000; END';
        TRUNCATE notes; CREATE INDEX ON notes (memory(id))""")
    for jobs, memory in ((1, "512MB"), (2, "256MB")):
        with pytest.raises(sqlnorm.DatabaseError, match=f"has {memory}"):
            sqlnorm.load(
                write_sql(tmp_path, notes("b")), into=postgres.url, replace=True, jobs=jobs
            )


@pytest.mark.usefixtures("slow_notes")
def test_progress_bars_cost_one_more_connection(postgres, tmp_path):
    class Shown(Progress):
        is_shown = True

    dump = write_sql(tmp_path, notes("new"))
    with ThreadPoolExecutor() as pool, held_builds(postgres):
        load = pool.submit(sqlnorm.load, dump, into=postgres.url, replace=True, progress=Shown())
        wait_until(lambda: waiting_sessions(postgres) == 2)
        wait_until(lambda: postgres.query(f"SELECT count(*) {OURS}") == [(3,)])
    load.result()
    wait_until(lambda: not postgres.query(f"SELECT pid {OURS}"))


@pytest.mark.parametrize(
    ("into", "jobs", "message"),
    [("wiki.duckdb", 2, "only to Postgres"), ("wiki.duckdb", 0, "1 or more")],
)
def test_jobs_that_make_no_sense_are_refused(into, jobs, message, tmp_path):
    with pytest.raises(sqlnorm.UsageError, match=message):
        sqlnorm.load(write_sql(tmp_path, notes("a")), into=tmp_path / into, jobs=jobs)
