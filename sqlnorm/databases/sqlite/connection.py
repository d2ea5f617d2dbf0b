"""A connection to a SQLite file: its settings, its transactions, and fast inserts."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from operator import methodcaller
from pathlib import Path
from typing import Any

import pyarrow as pa

from sqlnorm.databases.sqlite import wide_decimals
from sqlnorm.dialects.sqlite import name_list, quote_text
from sqlnorm.dialects.sqlite_values import Value, to_stored
from sqlnorm.runtime.permissions import Permissions
from sqlnorm.runtime.workspace import Workspace

LOCK_PATIENCE_SECONDS = 30.0
_POLL_SECONDS = 0.05
# A statement for each row takes twice as long. Every SQLite allows this many parameters.
_VALUES_PER_STATEMENT = 999
_STATEMENTS_PER_SLICE = 16  # Only the values of so many are Python objects at a time.
# Each thread of an index's sort also takes this much. More of it makes the sort slower.
_MOST_CACHE_BYTES = 4 << 20
_CACHES_IN_MEMORY = 32
_PAGE_BYTES = 16 << 10  # Of a new file. Indexes are built a little faster than with 4 kB.
_OF_TABLE = "WHERE name = ? COLLATE NOCASE"

# Another program may have stored text that is not UTF-8.
decode_text = methodcaller("decode", "utf-8", "surrogateescape")


class SqliteConnection:
    """A connection to a file, which is removed again if it is new and gets no table."""

    def __init__(self, path: Path, workspace: Workspace) -> None:
        self._path = path.resolve()
        self._is_new = not self._path.exists()
        self._workspace = workspace
        self._open()

    def _open(self) -> None:
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="sqlnorm-sqlite")
        self.driver = sqlite3.connect(
            self._path, timeout=LOCK_PATIENCE_SECONDS, isolation_level=None, check_same_thread=False
        )
        self.driver.text_factory = decode_text
        wide_decimals.define_function(self.driver)
        cache_bytes = min(_MOST_CACHE_BYTES, self._workspace.memory // _CACHES_IN_MEMORY)
        settings = {
            "page_size": _PAGE_BYTES,
            "cache_size": -(cache_bytes >> 10),
            "threads": self._workspace.workers.threads,
            "foreign_keys": "OFF",  # Or else dropping a table would delete rows of others.
            "temp_store": "FILE",
        }
        try:
            for name, value in settings.items():
                self.execute(f"PRAGMA {name} = {value}")
            earlier = self.execute("PRAGMA temp_store_directory")
            self._earlier_temp_dir = earlier[0][0] if earlier else ""
            if temp_dir := self._workspace.temp_dir:
                self._set_temp_dir(str(temp_dir.resolve()))
        except BaseException:
            self.driver.close()
            raise

    def _set_temp_dir(self, folder: str) -> None:
        """SQLite has one such folder for the whole process."""
        self.execute(f"PRAGMA temp_store_directory = {quote_text(folder)}")

    def close(self) -> None:
        """Close the connection, and remove the file if it is unused."""
        is_unused = self._is_unused()
        with suppress(sqlite3.Error):
            self._set_temp_dir(self._earlier_temp_dir)
        self._thread.shutdown()
        self.driver.close()
        if is_unused:
            self._path.unlink(missing_ok=True)

    def _is_unused(self) -> bool:
        """Whether we created the file, and nobody has written to it or is about to."""
        with suppress(sqlite3.Error, OSError):
            if self._is_new and not self._path.stat().st_size:
                with self.rolled_back("IMMEDIATE"):
                    return not self.execute("SELECT 1 FROM sqlite_master")
        return False

    def keep_private(self, permissions: Permissions) -> None:
        """Limit who may read a new file. SQLite gives its journal the same mode."""
        if permissions == Permissions() or not self._is_new:
            return
        if self._is_unused():  # A chmod would not stop one who has it open.
            self.close()
            os.close(permissions.create(self._path))
            self._open()
        else:
            permissions.restrict(self._path)

    def execute(self, sql: str, values: Sequence[object] | None = None) -> list[tuple[Any, ...]]:
        """Execute a statement on another thread, so that Ctrl-C can stop it. Return its rows."""

        def run() -> list[tuple[Any, ...]]:
            return self.driver.execute(sql, values or ()).fetchall()

        try:
            return self._thread.submit(run).result()
        except sqlite3.Error:
            raise
        except BaseException:
            is_idle = self._thread.submit(lambda: None)
            while wait([is_idle], _POLL_SECONDS).not_done:
                self.driver.interrupt()
            raise

    @contextmanager
    def rolled_back(self, mode: str = "DEFERRED") -> Iterator[None]:
        """A transaction that is rolled back, unless it is committed inside the block."""
        try:
            self.execute(f"BEGIN {mode}")
            yield
        finally:
            # If this fails, whoever opens the file next rolls back from the journal.
            with suppress(sqlite3.Error):
                self.driver.rollback()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """A transaction that takes its lock at once, so that it never waits halfway."""
        with self.rolled_back("EXCLUSIVE"):
            yield
            self.execute("COMMIT")

    @contextmanager
    def savepoint(self) -> Iterator[None]:
        """A block of a transaction, which is undone if a row breaks a constraint."""
        self.execute("SAVEPOINT sqlnorm")
        try:
            yield
        except sqlite3.IntegrityError:
            if self.driver.in_transaction:
                self.roll_back_to_savepoint()
                self.execute("RELEASE sqlnorm")
            raise
        self.execute("RELEASE sqlnorm")

    def roll_back_to_savepoint(self) -> None:
        """Undo what the innermost `savepoint` block has done so far."""
        self.execute("ROLLBACK TO sqlnorm")

    @contextmanager
    def ignoring_checks(self) -> Iterator[None]:
        """Let rows break CHECK constraints inside the block."""
        self.execute("PRAGMA ignore_check_constraints = ON")
        try:
            yield
        finally:
            self.execute("PRAGMA ignore_check_constraints = OFF")

    def last_id(self, table: str) -> int | None:
        """The highest id that a table's counter has given out, or None if it has no counter."""
        if not self.execute("SELECT 1 FROM sqlite_master WHERE name = 'sqlite_sequence'"):
            return None
        rows = self.execute(f"SELECT seq FROM sqlite_sequence {_OF_TABLE}", [table])
        return rows[0][0] if rows else None

    def advance_counter(self, table: str, last_id: int) -> None:
        """Make an AUTOINCREMENT table give out only ids above this one."""
        highest = max(last_id, self.last_id(table) or 0)
        self.execute(f"DELETE FROM sqlite_sequence {_OF_TABLE}", [table])
        self.execute("INSERT INTO sqlite_sequence VALUES (?, ?)", [table, highest])

    def insert(self, into: str, batch: pa.RecordBatch) -> None:
        """Insert portable rows, by column name, into a table named as `schema."table"`."""
        batch = wide_decimals.with_digits(self.driver, into, batch)
        width = batch.num_columns
        rows_per_statement = max(1, _VALUES_PER_STATEMENT // width)
        step = rows_per_statement * width
        row = f"({', '.join(['?'] * width)})"
        # OR FAIL overrules a table's ON CONFLICT clause, which could drop rows unnoticed.
        one_row = f"INSERT OR FAIL INTO {into} ({name_list(batch.schema.names)}) VALUES {row}"
        many_rows = one_row + f", {row}" * (rows_per_statement - 1)
        rows_per_slice = rows_per_statement * _STATEMENTS_PER_SLICE
        for start in range(0, batch.num_rows, rows_per_slice):
            values = _row_by_row(batch.slice(start, rows_per_slice))
            rest = len(values) - len(values) % step
            self.driver.executemany(many_rows, (values[i : i + step] for i in range(0, rest, step)))
            last_rows = (values[i : i + width] for i in range(rest, len(values), width))
            self.driver.executemany(one_row, last_rows)


def _row_by_row(batch: pa.RecordBatch) -> list[Value]:
    """The stored values of all rows, in one list."""
    values: list[Value] = [None] * (batch.num_rows * batch.num_columns)
    for position, column in enumerate(batch.columns):
        values[position :: batch.num_columns] = to_stored(column)
    return values
