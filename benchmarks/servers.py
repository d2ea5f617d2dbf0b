"""Loading and applying changes, on servers with their stock settings."""

import re
from functools import partial
from pathlib import Path

import sqlnorm as library
from benchmarks import inputs
from benchmarks.files import LINKS, converting
from benchmarks.measuring import Bench, Command, Side, sqlnorm
from harness.databases import HOST, USER, PostgresDatabase
from harness.servers import MariaDBServer, PostgresServer

# What `sqlnorm load` asks for, in all. Both sides get it.
INDEX_MEMORY = "SET maintenance_work_mem = '512MB'"
WIKI = {"categorylinks-2015": 1_000_000, "page-2015": 500_000, "pagelinks-2015": 2_500_000}


def _psql(database: PostgresDatabase, *statements: str) -> Command:
    commands = [f"--command={statement}" for statement in statements]
    return ["psql", "--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=on", database.url, *commands]


def _emptied(server: PostgresServer, database: PostgresDatabase) -> None:
    database.query(f"DROP SCHEMA IF EXISTS public, {database.name} CASCADE; CREATE SCHEMA public")
    server.as_superuser("CHECKPOINT")


def _loading(server: PostgresServer, database: PostgresDatabase, dump: Path, *more: str) -> Side:
    command = sqlnorm("load", dump, "--into", database.url, "--quiet", *more)
    return Side("sqlnorm load", [command], before=partial(_emptied, server, database))


def _ddl(bench: Bench, dump: Path) -> tuple[str, list[str]]:
    """CREATE TABLE, and the statements for the key and the indexes, from our own script."""
    script = bench.folder / "empty.pg.sql"
    library.convert(dump, output=script, where="false", force=True)
    create, *rest = re.findall(r"^(?:CREATE|ALTER) .*?;$", script.read_text(), re.M | re.S)
    return create, rest


def _require_same(databases: list[PostgresDatabase], title: str) -> None:
    sql = f"""SELECT count(*), sum(hashtext(concat_ws(',', pl_from, pl_from_namespace, {title}))),
        (SELECT count(*) FROM pg_indexes WHERE tablename = 'pagelinks') FROM pagelinks"""
    found = {database.query(sql)[0] for database in databases}
    if len(found) > 1:
        raise SystemExit(f"the tables differ: {found}")
    print("  all hold the same {:,} rows, with {} indexes".format(*found.pop()[::2]))


def load(bench: Bench) -> None:
    """Compare `load` with a bare COPY, and with restoring into MariaDB for pgloader."""
    dump, ready = inputs.dump(bench.folder, "pagelinks-2015", 2_000_000), bench.folder / "ready.bin"
    with PostgresServer(stock=True) as server, MariaDBServer(stock=True) as mysql_server:
        ours, share, old = (server.new_database() for _ in range(3))
        staging = mysql_server.new_database(old.name)
        _loading(server, ours, dump).run()
        ours.psql(f"\\copy pagelinks TO '{ready}' (FORMAT binary)".encode())
        create, indexes = _ddl(bench, dump)
        copy = f"\\copy pagelinks FROM '{ready}' (FORMAT binary, FREEZE)"
        client = f"mariadb --no-defaults -h{HOST} -P{staging.port} -u{USER} -p{staging.password}"
        sides = [
            _loading(server, ours, dump),
            Side(
                "Postgres's own share",
                [_psql(share, "BEGIN", INDEX_MEMORY, create, copy, *indexes, "COMMIT")],
                before=partial(_emptied, server, share),
            ),
            Side(
                "MariaDB, then pgloader",
                [
                    ["sh", "-c", f'gzip -dc "$0" | {client} {staging.name}', dump],
                    ["pgloader", "--quiet", f"--root-dir={bench.folder}/", staging.url, old.url],
                ],
                before=partial(_emptied, server, old),
            ),
        ]
        bench.race("pagelinks-2015, 2M rows, into Postgres with indexes", *sides, most_runs=3)
        checks = [
            Side(name, [sqlnorm("verify", dump, "--against", database.url, "--quiet")])
            for name, database in (("sqlnorm verify", ours), ("the same, on pgloader's load", old))
        ]
        bench.race("every value of those rows, compared with the dump", *checks, most_runs=3)
        bench.at_most("time against the load", checks[0].seconds / sides[0].seconds, 1)
        # pgloader makes bytea of every title.
        old.query("ALTER TABLE pagelinks ALTER pl_title DROP DEFAULT")
        old.query(
            "ALTER TABLE pagelinks ALTER pl_title TYPE text USING convert_from(pl_title, 'UTF8')"
        )
        _require_same([ours, share, old], "pl_title")
        bench.at_most("time against Postgres's own", sides[0].seconds / sides[1].seconds, 1.3)
        bench.at_least("times faster than pgloader's route", sides[2].seconds / sides[0].seconds, 5)


def load_without_indexes(bench: Bench) -> None:
    """Compare `load --no-indexes` with psql's load of a CSV file."""
    dump, ready = inputs.dump(bench.folder, *LINKS), bench.folder / "unsorted.csv"
    converting("", dump, ready, "--no-sort").run()
    create, (key, *_) = _ddl(bench, dump)
    with PostgresServer(stock=True) as server:
        ours, theirs = server.new_database(), server.new_database()
        copy = f"\\copy pagelinks FROM '{ready}' (FORMAT csv, HEADER)"
        sides = [
            _loading(server, ours, dump, "--no-indexes"),
            Side(
                "psql, from unsorted CSV",
                [_psql(theirs, INDEX_MEMORY, create, copy, key)],
                before=partial(_emptied, server, theirs),
            ),
        ]
        bench.race("pagelinks-2024, 20M rows, into Postgres with its key", *sides, most_runs=3)
        _require_same([ours, theirs], "pl_target_id")
        bench.at_most("time against psql's", sides[0].seconds / sides[1].seconds, 1)


def load_side_by_side(bench: Bench) -> None:
    """Compare loads with different numbers of connections."""
    links = [inputs.dump(bench.folder, *LINKS)]
    _race_jobs(bench, "pagelinks-2024, 20M rows, into Postgres with indexes", links, 0.9)
    wiki = [inputs.dump(bench.folder, shape, rows) for shape, rows in WIKI.items()]
    _race_jobs(bench, "a wiki's three tables, 4M rows, into Postgres with indexes", wiki, 0.7)


def _race_jobs(bench: Bench, title: str, dumps: list[Path], target: float) -> None:
    choices = {"sqlnorm load": [], "--jobs 1": ["--jobs=1"], "--jobs 4": ["--jobs=4"]}
    with PostgresServer(stock=True) as server:
        databases = [server.new_database() for _ in choices]
        sides = [
            Side(
                name,
                [sqlnorm("load", *dumps, "--into", database.url, "--quiet", *options)],
                before=partial(_emptied, server, database),
            )
            for (name, options), database in zip(choices.items(), databases, strict=True)
        ]
        bench.race(title, *sides, most_runs=3)
        sql = "SELECT fingerprint, structure FROM sqlnorm_tables ORDER BY table_name"
        if len({tuple(database.query(sql)) for database in databases}) > 1:
            raise SystemExit("the tables differ")
    bench.at_most("time against one connection", sides[0].seconds / sides[1].seconds, target)


def changes(bench: Bench) -> None:
    """Compare `diff` and `apply` with converting and loading the whole table again."""
    old, new = inputs.dump(bench.folder, *LINKS), inputs.with_changes(bench.folder, LINKS[1])
    changed = bench.folder / "changes.parquet"
    whole = converting("convert to Parquet", new, bench.folder / "ours.parquet")
    diff = Side("diff", [sqlnorm("diff", old, new, "-o", changed, "--quiet")], changed)
    bench.race("pagelinks-2024, 20M rows, 1% changed", diff, whole)
    bench.at_most("time against one conversion", diff.seconds / whole.seconds, 2.5)
    bench.at_most("size against the whole file", diff.size / whole.size, 0.03)
    with PostgresServer(stock=True) as server:
        patched, fresh = server.new_database(), server.new_database()

        def load_old() -> None:
            _loading(server, patched, old).run()
            server.as_superuser("CHECKPOINT")

        command = sqlnorm("apply", changed, "--into", patched.url, "--quiet")
        sides = [Side("apply", [command], before=load_old), _loading(server, fresh, new)]
        bench.race("the same changes, into Postgres with indexes", *sides, most_runs=1)
        _require_same([patched, fresh], "pl_target_id")
        bench.at_least("times faster than loading", sides[1].seconds / sides[0].seconds, 2.5)
