"""Change sets on a site, and `sync`."""

import gzip

import duckdb
import pyarrow.parquet as pq
import pytest

import sqlnorm
from sqlnorm.publishing.change_task import ChangeTask
from sqlnorm.publishing.runners import LocalRunner
from sqlnorm.publishing.worker import TaskFailure
from tests.databases.targets import target_of
from tests.support.imitation import add_run
from tests.support.running import cli
from tests.support.sites import fixture_dump, published, put_dumps, read_json
from tests.support.stages import AtStage

DATES = ["20260101", "20260201", "20260301"]
TABLE = """CREATE TABLE redirect (rd_from int unsigned PRIMARY KEY, rd_namespace int NOT NULL,
    rd_title varbinary(255) NOT NULL, rd_interwiki varbinary(32), rd_fragment varbinary(255));"""
ROWS = [{1: "A", 2: "B"}, {2: "C", 3: "D"}, {2: "C", 3: "E", 4: "F"}]


def redirects(rows, table=TABLE):
    values = ",".join(f"({number},0,'{title}','',NULL)" for number, title in rows.items())
    return f"{table} INSERT INTO redirect VALUES {values};".encode()


@pytest.fixture
def site(serve, tmp_path, in_process):
    server = serve(tmp_path / "site")

    def add(number, dump=None, **settings):
        put_dumps(
            tmp_path / "dumps",
            "xxwiki",
            DATES[number],
            {"redirect": dump or redirects(ROWS[number])},
        )
        return published(tmp_path / "dumps", server.root, **settings)

    server.add = add
    return server


@pytest.fixture(params=["postgres", "mariadb", "duckdb"])
def target(request, tmp_path):
    """An address, and a function that runs SQL there."""
    if request.param != "duckdb":
        database = request.getfixturevalue(request.param)
        return database.url, database.query

    def query(sql):
        with duckdb.connect(tmp_path / "wiki.duckdb") as connection:
            return connection.execute(sql).fetchall()

    return str(tmp_path / "wiki.duckdb"), query


def titles(query):
    rows = query("SELECT rd_from, rd_title FROM redirect")
    return {number: title.decode() if isinstance(title, bytes) else title for number, title in rows}


def test_a_site_lists_each_tables_changes_from_the_run_before(site, tmp_path):
    site.add(0)
    assert site.add(1).changes == ["xxwiki/20260201:redirect"]
    run, name = (
        site.root / "xxwiki/20260201",
        "xxwiki-20260201-redirect.changes-from-20260101.parquet",
    )
    assert (
        read_json(run / "dumpstatus.json")["jobs"]["redirectchanges"]["files"][name]["since"]
        == DATES[0]
    )
    for index in (
        "xxwiki-20260201-sha256sums.txt",
        "datapackage.json",
        "manifest.json",
        "index.html",
    ):
        assert name in (run / index).read_text()
    assert sqlnorm.verify(site.root, deep=True).problems == []
    assert published(tmp_path / "dumps", site.root).changes == []
    (run / name).write_bytes(b"x" * (run / name).stat().st_size)
    assert [problem.path for problem in sqlnorm.verify(site.root).problems] == [str(run / name)]


def test_changes_are_made_before_the_old_run_goes_and_again_when_it_is_redone(site, tmp_path):
    site.add(0)
    site.add(1)
    assert site.add(0, redirects({7: "X"})).changes == ["xxwiki/20260201:redirect"]
    assert (
        read_json(site.root / "xxwiki/20260201/manifest.json")["tables"]["redirect"]["changes"][
            "inserted"
        ]
        == 2
    )
    site.add(2, keep=1)
    assert [path.name for path in site.root.glob("xxwiki/2*/*changes*")] == [
        "xxwiki-20260301-redirect.changes-from-20260201.parquet"
    ]
    assert published(tmp_path / "dumps", site.root, keep=1).changes == []


@pytest.mark.parametrize("formats", [["csv", "mysql", "parquet"], ["mysql"], ["csv"]])
def test_sync_loads_once_and_then_follows_the_chain(formats, site, target):
    into, query = target
    site.add(0, formats=formats)
    assert len(sqlnorm.sync("xxwiki", into=into, mirror=site.url).tables) == 1
    site.add(1, formats=formats)
    site.add(2, formats=formats)
    report = sqlnorm.sync("xxwiki", "redirect", into=into, mirror=site.url)
    assert (len(report.applied), report.tables) == (2, [])
    assert titles(query) == ROWS[2]
    assert query("SELECT wiki, dump_date, row_count FROM sqlnorm_tables") == [
        ("xxwiki", DATES[2], 3)
    ]
    done = cli("sync", "xxwiki", "--into", into, "--mirror", site.url)
    assert done.returncode == 0 and "skipped" in done.stderr


@pytest.mark.parametrize("cause", ["a gap", "another key"])
def test_sync_loads_in_full_when_no_chain_fits(cause, site, target):
    into, query = target
    site.add(0)
    sqlnorm.sync("xxwiki", into=into, mirror=site.url)
    if cause == "a gap":
        site.add(1, keep=1)
        site.add(2, keep=1)
    else:
        other = TABLE.replace(" PRIMARY KEY", "").replace(
            "(255));", "(255), PRIMARY KEY (rd_title));"
        )
        site.add(2, redirects(ROWS[2], other))
        assert "the key was" in (site.root / "xxwiki/20260301/index.html").read_text()
    report = sqlnorm.sync("xxwiki", into=into, mirror=site.url)
    assert (report.applied, len(report.tables), titles(query)) == ([], 1, ROWS[2])


def test_sync_keeps_a_sqlite_file_up_to_date(site, request):
    file = target_of("sqlite", request)
    site.add(0)
    assert len(sqlnorm.sync("xxwiki", into=file.url, mirror=site.url).tables) == 1
    site.add(1)
    assert len(sqlnorm.sync("xxwiki", into=file.url, mirror=site.url).applied) == 1
    assert titles(file.query) == ROWS[1]


def test_sync_replaces_only_what_mirrors_that_wiki(site, target, tmp_path):
    into, query = target
    site.add(0)
    sqlnorm.load(tmp_path / "dumps", into=into, where="rd_from = 1")
    site.add(1)
    with pytest.raises(sqlnorm.DatabaseError, match="was not loaded whole"):
        sqlnorm.sync("xxwiki", into=into, mirror=site.url)
    assert titles(query) == {1: "A"}
    sqlnorm.sync("xxwiki", into=into, mirror=site.url, replace=True)
    assert titles(query) == ROWS[1]


def test_sync_from_wikimedias_own_layout_loads_in_full(mirror, postgres):
    for date in ("20150601", "20261201"):
        dumps = {"page": fixture_dump("page", date)}
        add_run(
            mirror.root,
            "examplewiki",
            date,
            dumps,
            namespaces=gzip.compress(b'{"query": {"namespaces": {}}}'),
        )
        assert (
            len(sqlnorm.sync("examplewiki", "page", into=postgres.url, mirror=mirror.url).tables)
            == 1
        )
    assert postgres.query("SELECT dump_date FROM sqlnorm_tables") == [("20261201",)]


def test_sync_keeps_rows_that_were_appended(site, target, tmp_path):
    into, query = target
    site.add(0)
    sqlnorm.sync("xxwiki", into=into, mirror=site.url)
    more = put_dumps(tmp_path / "more", "xxwiki", DATES[0], {"redirect": redirects({9: "Z"})})
    sqlnorm.load(more, into=into, data_only=True)
    with pytest.raises(sqlnorm.DatabaseError, match="was not loaded whole"):
        sqlnorm.sync("xxwiki", into=into, mirror=site.url)
    assert titles(query) == ROWS[0] | {9: "Z"}


def test_sync_refuses_a_table_in_a_database_without_records(site, target):
    into, query = target
    site.add(0)
    query("CREATE TABLE redirect (a int)")
    with pytest.raises(sqlnorm.DatabaseError, match="was not loaded whole"):
        sqlnorm.sync("xxwiki", into=into, mirror=site.url)
    sqlnorm.sync("xxwiki", into=into, mirror=site.url, replace=True)
    assert titles(query) == ROWS[0]


def test_sync_keeps_a_table_with_no_key_current(site, target):
    into, query = target
    keyless = TABLE.replace(" PRIMARY KEY", "")
    for number in (0, 1):
        site.add(number, redirects(ROWS[number], keyless))
        sqlnorm.sync("xxwiki", into=into, mirror=site.url)
        assert titles(query) == ROWS[number]
    assert sqlnorm.sync("xxwiki", into=into, mirror=site.url).skipped == ["redirect"]


def test_sync_follows_a_run_that_was_made_again(site, target):
    into, query = target
    site.add(0)
    site.add(1)
    sqlnorm.sync("xxwiki", into=into, mirror=site.url)
    site.add(1, redirects({7: "X"}))
    sqlnorm.sync("xxwiki", into=into, mirror=site.url)
    assert titles(query) == {7: "X"}
    assert sqlnorm.sync("xxwiki", into=into, mirror=site.url).skipped == ["redirect"]


def test_sync_says_so_when_the_mirror_is_behind(site, postgres, tmp_path):
    site.add(0)
    later = put_dumps(tmp_path / "later", "xxwiki", DATES[2], {"redirect": redirects(ROWS[2])})
    sqlnorm.load(later, into=postgres.url)
    done = cli("sync", "xxwiki", "--into", postgres.url, "--mirror", site.url)
    assert "is from 20260301, which is later than the mirror's 20260101" in done.stderr
    assert titles(postgres.query) == ROWS[2]


def test_sync_loads_in_full_when_a_change_set_cannot_be_had(site, postgres):
    site.add(0)
    sqlnorm.sync("xxwiki", into=postgres.url, mirror=site.url)
    site.add(1)
    next(site.root.glob("xxwiki/2*/*changes*")).unlink()
    (table,) = sqlnorm.sync("xxwiki", into=postgres.url, mirror=site.url).tables
    assert "loaded in full, since the changes did not apply" in table.notes[-1]
    assert titles(postgres.query) == ROWS[1]


def test_a_run_stays_until_the_changes_from_it_are_made(site, tmp_path, monkeypatch):
    site.add(0)
    dumps = put_dumps(tmp_path / "dumps", "xxwiki", DATES[1], {"redirect": redirects(ROWS[1])})
    run = LocalRunner.run

    def fail_changes(runner, task):
        return (
            TaskFailure("the disk is full.") if isinstance(task, ChangeTask) else run(runner, task)
        )

    with monkeypatch.context() as patch:
        patch.setattr(LocalRunner, "run", fail_changes)
        report = sqlnorm.publish(dumps, output=site.root, keep=1)
    assert [each.subject for each in report.failures] == ["the changes of xxwiki/20260201:redirect"]
    assert report.deleted == []
    report = published(dumps, site.root, keep=1)
    assert (report.changes, report.deleted) == (["xxwiki/20260201:redirect"], ["xxwiki/20260101"])


def test_a_lost_change_set_leaves_the_indexes(site, tmp_path):
    site.add(0)
    site.add(1, keep=1, base_url=site.url)
    next(site.root.glob("xxwiki/2*/*changes*")).unlink()
    published(tmp_path / "dumps", site.root, keep=1, base_url=site.url)
    assert sqlnorm.verify(site.root).problems == []
    assert "changes-from" not in (site.root / "xxwiki/20260201/index.html").read_text()


def test_a_change_set_has_no_dropped_column_and_only_the_keys_of_deleted_rows(site):
    def dump(rows):
        return redirects(rows).replace(b"NULL)", b"'SECRET')")

    site.add(0, dump({1: "Gone", 2: "B"}))
    site.add(1, dump(ROWS[1]))
    site.add(1, dump(ROWS[1]), drop_columns="redirect.rd_fragment")
    (path,) = site.root.glob("xxwiki/2*/*changes*")
    rows = pq.read_table(path).to_pylist()
    assert len(rows) == 3
    for private in ("SECRET", "rd_fragment", "Gone"):
        assert private not in f"{rows} {pq.read_metadata(path).metadata}"


def add_column(query):
    query("ALTER TABLE redirect ADD COLUMN mine int")
    query("UPDATE redirect SET mine = 10 * rd_from")


def own_values(query):
    return dict(query("SELECT rd_from, mine FROM redirect"))


def as_version_1(query):
    query("UPDATE sqlnorm_tables SET format_version = 1, description = NULL, structure = NULL")


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("change_set", ["whole", "missing", "damaged"])
def test_sync_keeps_the_values_of_added_columns(change_set, version, site, target):
    into, query = target
    site.add(0)
    sqlnorm.sync("xxwiki", into=into, mirror=site.url)
    add_column(query)
    if version == 1:
        as_version_1(query)
    assert sqlnorm.sync("xxwiki", into=into, mirror=site.url).skipped == ["redirect"]
    site.add(1)
    (path,) = site.root.glob("xxwiki/2*/*changes*")
    if change_set == "missing":
        path.unlink()
    elif change_set == "damaged":
        path.write_bytes(b"x" * path.stat().st_size)
    report = sqlnorm.sync("xxwiki", into=into, mirror=site.url)
    assert (report.tables, titles(query), own_values(query)) == ([], ROWS[1], {2: 20, 3: None})
    assert sqlnorm.sync("xxwiki", into=into, mirror=site.url).skipped == ["redirect"]


def test_sync_undoes_a_widened_type_only_when_told_to(site, target):
    into, query = target
    site.add(0)
    sqlnorm.sync("xxwiki", into=into, mirror=site.url)
    widen = "MODIFY rd_namespace bigint" if "mysql:" in into else "ALTER rd_namespace TYPE bigint"
    query(f"ALTER TABLE redirect {widen}")
    site.add(1)
    next(site.root.glob("xxwiki/2*/*changes*")).unlink()
    report = sqlnorm.sync("xxwiki", into=into, mirror=site.url)
    assert (report.tables, titles(query)) == ([], ROWS[1])
    other = TABLE.replace(" PRIMARY KEY", "").replace("(255));", "(255), PRIMARY KEY (rd_title));")
    site.add(2, redirects(ROWS[2], other))
    with pytest.raises(sqlnorm.DatabaseError, match=r"undo the types.*`rd_namespace`.*--replace"):
        sqlnorm.sync("xxwiki", into=into, mirror=site.url)
    sqlnorm.sync("xxwiki", into=into, mirror=site.url, replace=True)
    assert titles(query) == ROWS[2]


def test_a_full_load_keeps_the_users_index(site, target):
    into, query = target
    site.add(0)
    sqlnorm.sync("xxwiki", into=into, mirror=site.url)
    query("CREATE INDEX mine ON redirect (rd_namespace)")
    site.add(1)
    next(site.root.glob("xxwiki/2*/*changes*")).unlink()
    assert len(sqlnorm.sync("xxwiki", into=into, mirror=site.url).tables) == 1
    query("DROP INDEX mine ON redirect" if "mysql:" in into else "DROP INDEX mine")
    assert titles(query) == ROWS[1]


def test_sync_refuses_a_full_load_that_would_lose_a_column(site, target):
    into, query = target
    site.add(0)
    sqlnorm.sync("xxwiki", into=into, mirror=site.url)
    add_column(query)
    other = TABLE.replace(" PRIMARY KEY", "").replace("(255));", "(255), PRIMARY KEY (rd_title));")
    site.add(1, redirects(ROWS[1], other))
    progress = AtStage("reading", lambda: pytest.fail("it read rows"))
    with pytest.raises(sqlnorm.DatabaseError, match=r"the key was.*you added: `mine`"):
        sqlnorm.sync("xxwiki", into=into, mirror=site.url, progress=progress)
    assert own_values(query) == {1: 10, 2: 20}


@pytest.mark.parametrize("mirror_has", ["the same run", "changes", "no changes"])
@pytest.mark.parametrize(
    "edit", ["UPDATE redirect SET rd_title = 'Mine' WHERE rd_from = 2", "DELETE FROM redirect"]
)
def test_sync_replaces_an_edited_table_only_when_told_to(edit, mirror_has, site, target):
    into, query = target
    site.add(0)
    sqlnorm.sync("xxwiki", into=into, mirror=site.url)
    query(edit)
    edited, newest = titles(query), 0
    if mirror_has != "the same run":
        site.add(newest := 1)
    if mirror_has == "no changes":
        next(site.root.glob("xxwiki/2*/*changes*")).unlink()
    with pytest.raises(sqlnorm.DatabaseError, match=r"changed since it was loaded.*--replace"):
        sqlnorm.sync("xxwiki", into=into, mirror=site.url)
    assert titles(query) == edited
    sqlnorm.sync("xxwiki", into=into, mirror=site.url, replace=True)
    assert titles(query) == ROWS[newest]


@pytest.mark.parametrize("version", [1, 2])
def test_sync_leaves_a_table_of_the_users_that_took_the_name(version, site, target):
    into, query = target
    site.add(0)
    sqlnorm.sync("xxwiki", into=into, mirror=site.url)
    if version == 1:
        as_version_1(query)
    query("DROP TABLE redirect")
    query("CREATE TABLE redirect AS SELECT 7 AS mine")
    site.add(1)
    with pytest.raises(sqlnorm.DatabaseError, match="was not changed"):
        sqlnorm.sync("xxwiki", into=into, mirror=site.url)
    assert query("SELECT * FROM redirect") == [(7,)]


@pytest.mark.parametrize("replace", [False, True])
def test_a_row_that_the_database_refuses_is_an_error(replace, site, target):
    into, query = target
    site.add(0)
    sqlnorm.sync("xxwiki", into=into, mirror=site.url)
    add_column(query)
    required = "MODIFY mine int NOT NULL" if "mysql:" in into else "ALTER mine SET NOT NULL"
    query(f"ALTER TABLE redirect {required}")
    site.add(1)
    with pytest.raises(sqlnorm.DatabaseError, match=r"cannot apply.*mine"):
        sqlnorm.sync("xxwiki", into=into, mirror=site.url, replace=replace)
    assert (titles(query), own_values(query)) == (ROWS[0], {1: 10, 2: 20})


def test_a_failure_after_the_commit_causes_no_reload(site, mariadb, mariadb_server):
    counting = TABLE.replace("PRIMARY KEY", "PRIMARY KEY AUTO_INCREMENT")
    site.add(0, redirects(ROWS[0], counting))
    sqlnorm.sync("xxwiki", into=mariadb.url, mirror=site.url)
    site.add(1, redirects(ROWS[1], counting.replace("));", ")) AUTO_INCREMENT=70;")))
    name, rights = mariadb.name, "SELECT, INSERT, UPDATE, DELETE, CREATE TEMPORARY TABLES"
    mariadb_server.grant(f"{rights} ON {name}.*", name, "p")
    into = f"mysql://{name}:p@127.0.0.1:{mariadb.port}/{name}"
    with pytest.raises(sqlnorm.DatabaseError, match=r"^the changes are applied"):
        sqlnorm.sync("xxwiki", into=into, mirror=site.url)
    assert titles(mariadb.query) == ROWS[1]


@pytest.mark.parametrize("option", [{"where": "false"}, {"columns": "a"}, {"data_only": True}])
def test_sync_refuses_options_that_change_sets_would_ignore(option, tmp_path):
    with pytest.raises(TypeError, match=r"sync\(\) got an unexpected keyword"):
        sqlnorm.sync("xxwiki", into=tmp_path / "wiki.duckdb", **option)


def test_a_record_of_version_1_is_verified_with_a_dump_that_has_a_dead_column(mirror, target):
    into, query = target
    dumps = {"page": fixture_dump("page", "20150601")}
    namespaces = gzip.compress(b'{"query": {"namespaces": {}}}')
    add_run(mirror.root, "examplewiki", "20150601", dumps, namespaces=namespaces)
    sqlnorm.sync("examplewiki", "page", into=into, mirror=mirror.url)
    as_version_1(query)
    assert sqlnorm.sync("examplewiki", "page", into=into, mirror=mirror.url).skipped == ["page"]
