"""Loading a SQLite file."""

import sqlite3
from contextlib import closing
from pathlib import Path

import sqlnorm as library
from benchmarks import inputs
from benchmarks.measuring import Bench, Side, rival, sqlnorm

ROWS = 2_000_000


def _query(file: Path, sql: str) -> list[str]:
    with closing(sqlite3.connect(file)) as connection:
        return [value for (value,) in connection.execute(sql)]


def _ddl(file: Path) -> list[str]:
    """CREATE TABLE, and then each CREATE INDEX."""
    return _query(file, "SELECT sql FROM sqlite_master WHERE tbl_name = 'pagelinks' ORDER BY rowid")


def sqlite(bench: Bench) -> None:
    """Compare `load` with inserting mwsql's rows."""
    dump = inputs.dump(bench.folder, "pagelinks-2015", ROWS)
    ours, after, before = (bench.folder / f"{name}.sqlite" for name in ("ours", "after", "before"))
    ours.unlink(missing_ok=True)
    library.load(dump, into=ours, where="false")
    create, *indexes = ddl = _ddl(ours)
    later = ";".join(indexes)
    sides = [
        Side("sqlnorm load", [sqlnorm("load", dump, "--into", ours, "--quiet")], ours),
        Side("mwsql, then the indexes", [rival("mwsql_sqlite", dump, after, create, later)], after),
        Side(
            "the indexes, then mwsql", [rival("mwsql_sqlite", dump, before, ";".join(ddl))], before
        ),
    ]
    bench.race("pagelinks-2015, 2M rows, into SQLite with indexes", *sides, most_runs=3)
    counts = [_query(file, "SELECT count(*) FROM pagelinks")[0] for file in (ours, after)]
    if counts[0] != ROWS or _ddl(ours) != _ddl(after):
        raise SystemExit("the tables differ")
    print("  sqlnorm loaded {:,} rows, and mwsql {:,}".format(*counts))
    fastest = min(side.seconds for side in sides[1:])
    bench.at_least("times faster than mwsql's faster way", fastest / sides[0].seconds, 3)
