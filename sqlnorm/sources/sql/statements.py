"""The tables that a dump has declared so far, and what each statement but INSERT does to them."""

import re
from dataclasses import dataclass

from sqlnorm.messages import counted, named
from sqlnorm.sources.base import ReadRequest, SourceContents
from sqlnorm.sources.sql import charsets, ddl, time_zones
from sqlnorm.sources.sql.stream import QUOTED
from sqlnorm.sources.sql.table_state import TableState
from sqlnorm.sources.sql.tokens import StatementError, Tokens, tokenize
from sqlnorm.sources.sql.variables import MENTIONS_SETTING, SessionVariables

_FLAGS = re.IGNORECASE | re.DOTALL
_NO_EFFECT = re.compile(
    rb"\Z|(?:UN)?LOCK\s|START\s|STOP\s|BEGIN\b|COMMIT\b|FLUSH\s|RESET\s|CHANGE\s|GRANT\s|REVOKE\s"
    rb"|ANALYZE\s|OPTIMIZE\s|SHOW\s|INSTALL\s|(?:RELEASE\s+)?SAVEPOINT\s|DO\s+SETVAL|SELECT\s"
    rb"|ALTER\s+(?:USER|DATABASE|SCHEMA)\s|ALTER\s+TABLE\s+\S+\s+(?:DIS|EN)ABLE\s+KEYS\Z"
    rb"|CREATE\s+(?:OR\s+REPLACE\s+)?(?:USER|ROLE|SERVER|TABLESPACE|LOGFILE)\s"
    rb"|DROP\s+(?:VIEW|TRIGGER|PROCEDURE|FUNCTION|EVENT|SEQUENCE|PACKAGE|USER|ROLE)\s"
    # Percona's mysqldump prepares SETs for RocksDB. No other PREPARE passes, so EXECUTE is safe.
    rb"|PREPARE\s+s\s+FROM\s+@(?:rocksdb_\w+|(?:en|dis)able_bulk_load)\Z|EXECUTE\s+s\Z|DEALLOCATE\s",
    _FLAGS,
)
_PROGRAM = re.compile(
    rb"CREATE\s+(?:OR\s+REPLACE\s+)?(?:ALGORITHM\s*=\s*\w+\s+)?"
    rb"(?:DEFINER\s*=\s*(?:`[^`]*`|'[^']*'|[^\s`'])+\s+)?(?:SQL\s+SECURITY\s+\w+\s+)?"
    rb"(?:AGGREGATE\s+)?(VIEW|TRIGGER|PROCEDURE|FUNCTION|EVENT|SEQUENCE|PACKAGE)\b\s*"
    rb"(?:IF\s+NOT\s+EXISTS\s+)?((?:`[^`]*`|\"[^\"]*\"|[^\s(`\"])+)"
    rb"(?:\s+(?:BEFORE|AFTER)\s+INSERT\s+ON\s+((?:`[^`]*`|\"[^\"]*\"|[^\s`\"])+))?",
    _FLAGS,
)
_UNDERSTOOD = re.compile(
    rb"SET\b|USE\b|TRUNCATE\b|DELETE\s+FROM\b|ALTER\s+(?:IGNORE\s+|ONLINE\s+)?TABLE\b"
    rb"|(?:DROP|CREATE(?:\s+OR\s+REPLACE)?)\s+(?:TEMPORARY\s+|UNIQUE\s+|FULLTEXT\s+|SPATIAL\s+)?"
    rb"(?:TABLES?|DATABASE|SCHEMA|INDEX)\b",
    _FLAGS,
)
_CHANGES_ROWS = re.compile(
    rb"(?:LOAD\s+(?:DATA|XML)|UPDATE|DELETE|INSERT|REPLACE|CALL|RENAME|ROLLBACK|PREPARE|EXECUTE)\b",
    _FLAGS,
)
_ANOTHER_STATEMENT = re.compile(rb";\s*[^\s;]|\b(?:INSERT|REPLACE)\s+(?:\w+\s+){0,2}INTO\b", _FLAGS)
_STATEMENT_WORDS = b"""
    ALTER ANALYZE BEGIN CALL CHANGE COMMIT CREATE DEALLOCATE DELETE DO DROP EXECUTE FLUSH GRANT
    INSTALL LOAD LOCK OPTIMIZE PREPARE RELEASE RENAME RESET REVOKE ROLLBACK SAVEPOINT SELECT SET
    SHOW START STOP TRUNCATE UNLOCK UPDATE USE
"""
FIRST_WORDS = {b"/", *_STATEMENT_WORDS.split()}  # The slash opens a version comment.
NOT_A_STATEMENT = "it is not a statement that a MySQL dump holds"
NOT_CARRIED_OUT = (
    "can change rows, and sqlnorm runs nothing that a dump says. "
    "Restore the file into MySQL and dump that"
)


@dataclass(eq=False)
class Entry:
    database: str | None
    name: str
    table: TableState | None  # None for a table that was not asked for.
    has_rows: bool = False
    insert_trigger: str | None = None
    taken_to_be_in: str | None = None  # For a table that was declared with no database.


class Catalog:
    def __init__(self, request: ReadRequest) -> None:
        self._request = request
        self._entries: dict[str, list[Entry]] = {}  # By lower-case name.
        self._in_order: dict[tuple[str | None, str], Entry] = {}  # By database and name.
        self._database_charsets: dict[str | None, tuple[str | None, str | None]] = {}
        self._programs: dict[str, dict[str, None]] = {}
        self.session = SessionVariables(crlf=False)
        self.database: str | None = None

    @property
    def entries(self) -> list[Entry]:
        return list(self._in_order.values())

    def find(self, database: str | None, name: str) -> Entry | None:
        """An exact match, or else the only one in another letter case."""
        database = database or self.database
        if exact := self._in_order.get((database, name)):
            return exact
        near = self._entries.get(name.lower(), [])
        # A file that names no database is restored into one that it may name later.
        near = [e for e in near if e.database == database] or [
            e for e in near if not database or (e.database or e.taken_to_be_in) in (None, database)
        ]
        near = [entry for entry in near if entry.name == name] or near
        if len(near) != 1:
            return None
        near[0].taken_to_be_in = database or near[0].taken_to_be_in
        return near[0]

    def add(self, database: str | None, name: str, table: TableState | None) -> Entry:
        entry = Entry(database, name, table)
        self._entries.setdefault(name.lower(), []).append(entry)
        self._in_order[database, name] = entry
        return entry

    def _remove(self, entry: Entry, how: str) -> None:
        self._require_no_rows(entry, how)
        self._entries[entry.name.lower()].remove(entry)
        del self._in_order[entry.database, entry.name]

    @staticmethod
    def _require_no_rows(entry: Entry | None, how: str) -> None:
        if entry and entry.has_rows and entry.table:
            raise StatementError(
                f"it {how} {named(entry.name)} after its rows. Were two dumps joined into one file?"
            )

    def tokens(self, sql: bytes) -> Tokens:
        settings = self.session.settings
        return tokenize(charsets.decode(sql, settings.charset or charsets.UTF8), settings.escapes)

    def apply(self, statement: bytes) -> bool:
        """Return whether it may have changed what a later INSERT means."""
        program = _PROGRAM.match(statement)
        if (not program or program[1].upper() == b"VIEW") and self._hides_another(statement):
            raise StatementError("another statement starts inside it, so a delimiter is missing")
        if _NO_EFFECT.match(statement):
            return False
        if program:
            self._note_program(*program.groups())
        elif _UNDERSTOOD.match(statement):
            if statement[:3].upper() == b"SET" and not MENTIONS_SETTING.search(statement):
                return False
            self._apply(self.tokens(statement))
        elif change := _CHANGES_ROWS.match(statement):
            raise StatementError(f"{change[0].decode().upper()} {NOT_CARRIED_OUT}")
        else:
            raise StatementError(NOT_A_STATEMENT)
        return True

    def _hides_another(self, statement: bytes) -> bool:
        """Much of a statement is passed over, and rows must not go with it."""
        quoted = QUOTED[self.session.settings.escapes]
        return bool(_ANOTHER_STATEMENT.search(quoted.sub(b"?", statement), 1))

    def _note_program(self, kind: bytes, name: bytes, on_insert_into: bytes | None) -> None:
        database, own_name = self.tokens(name).qualified_name()
        # Old dumpers put an empty table in a view's place, and not all of them drop it again.
        if kind.upper() == b"VIEW" and (placeholder := self._declared(database, own_name)):
            self._remove(placeholder, "replaces")
        self._programs.setdefault(kind.decode().lower(), {})[own_name] = None
        if on_insert_into and (entry := self.find(*self.tokens(on_insert_into).qualified_name())):
            entry.insert_trigger = own_name

    def _apply(self, tokens: Tokens) -> None:
        verb = tokens.expect("SET", "USE", "TRUNCATE", "DELETE FROM", "ALTER", "DROP", "CREATE")
        if verb == "SET":
            self.session.set(tokens)
        elif verb == "USE":
            self.database = tokens.name()
        elif verb == "ALTER":
            self._alter(tokens)
        elif verb == "DROP":
            self._drop(tokens)
        elif verb == "CREATE":
            self._create(tokens)
        else:
            # HeidiSQL and phpMyAdmin empty each table before its rows, which changes nothing.
            tokens.accept("TABLE")
            entry = self.find(*tokens.qualified_name())
            if tokens or (entry and entry.has_rows and entry.table):
                raise StatementError(f"{verb.split()[0]} {NOT_CARRIED_OUT}")

    def _alter(self, tokens: Tokens) -> None:
        if tokens.accept("IGNORE"):  # It deletes the rows that a new unique index repeats.
            raise StatementError(f"ALTER IGNORE {NOT_CARRIED_OUT}")
        tokens.expect("TABLE", "ONLINE TABLE")
        tokens.accept("IF EXISTS")
        database, name = tokens.qualified_name()
        entry = self.find(database, name)
        if entry and entry.table:
            entry.table.definition = ddl.alter_table(entry.table.definition, tokens)
        elif not entry and self._request.wants(database or self.database, name):
            ddl.require_harmless(tokens)  # Its rows may follow, as in a dump of data only.

    def _drop(self, tokens: Tokens) -> None:
        tokens.accept("TEMPORARY")
        kind = tokens.expect("TABLE", "TABLES", "DATABASE", "SCHEMA")
        tokens.accept("IF EXISTS")
        if kind in ("DATABASE", "SCHEMA"):
            name = tokens.name()
            doomed = [entry for entry in self._in_order.values() if entry.database == name]
        else:
            found = (self._declared(*item.qualified_name()) for item in tokens.items())
            doomed = list(dict.fromkeys(filter(None, found)))
        for entry in doomed:
            self._remove(entry, "drops")

    def _declared(self, database: str | None, name: str) -> Entry | None:
        return self._in_order.get((database or self.database, name))

    def _create(self, tokens: Tokens) -> None:
        replaces = tokens.accept("OR REPLACE")
        modifier = tokens.accept("TEMPORARY", "UNIQUE", "FULLTEXT", "SPATIAL")
        kind = tokens.expect("TABLE", "DATABASE", "SCHEMA", "INDEX")
        if_new = tokens.accept("IF NOT EXISTS")
        database, name = tokens.qualified_name()
        if kind == "INDEX":
            self._create_index(name, modifier, tokens)
        elif kind != "TABLE":
            self._database_charsets[name] = ddl.read_charset(tokens)
        elif not (existing := self._declared(database, name)):
            self._create_table(database or self.database, name, tokens)
        elif replaces:
            self._remove(existing, "replaces")
            self._create_table(existing.database, name, tokens)
        elif not if_new:
            raise StatementError(f"{named(name)} exists already. Were two dumps joined?")

    def _create_table(self, database: str | None, name: str, tokens: Tokens) -> None:
        table = None
        if self._request.wants(database, name):
            inherited = self._database_charsets.get(database, (None, None))
            definition = ddl.create_table(name, tokens, inherited)
            definition = time_zones.defaults_in_utc(definition, self.session.settings.time_zone)
            table = TableState(definition, database)
        self.add(database, name, table)

    def _create_index(self, name: str, kind: str, tokens: Tokens) -> None:
        if tokens.accept("USING"):
            tokens.take()
        tokens.expect("ON")
        entry = self.find(*tokens.qualified_name())
        if entry and entry.table:
            entry.table.definition = ddl.create_index(entry.table.definition, name, kind, tokens)

    def report(self, contents: SourceContents) -> None:
        entries = self.entries
        contents.tables = [entry.table.snapshot() for entry in entries if entry.table]
        contents.passed_over = [entry.name for entry in entries if not entry.table]
        for kind, names in self._programs.items():
            contents.notes.append(
                f"left out {counted(len(names), kind)}: {', '.join(map(named, names))}"
            )
