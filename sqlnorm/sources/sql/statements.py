"""What each statement other than INSERT means for a dump's tables and settings."""

import re
from dataclasses import replace

from sqlnorm.messages import named
from sqlnorm.sources.base import ReadRequest, SourceContents, left_out_note
from sqlnorm.sources.sql import charsets, ddl, time_zones
from sqlnorm.sources.sql.declared_tables import DeclaredTable, DeclaredTables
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
# A view, a trigger or a routine.
_PROGRAM = re.compile(
    rb"CREATE\s+(?:OR\s+REPLACE\s+)?(?:ALGORITHM\s*=\s*\w+\s+)?"
    rb"(?:DEFINER\s*=\s*(?:`[^`]*`|'[^']*'|[^\s`'])+\s+)?(?:SQL\s+SECURITY\s+\w+\s+)?"
    rb"(?:AGGREGATE\s+)?(?P<kind>VIEW|TRIGGER|PROCEDURE|FUNCTION|EVENT|SEQUENCE|PACKAGE)\b\s*"
    rb"(?:IF\s+NOT\s+EXISTS\s+)?(?P<name>(?:`[^`]*`|\"[^\"]*\"|[^\s(`\"])+)"
    rb"(?:\s+(?:BEFORE|AFTER)\s+INSERT\s+ON\s+(?P<table>(?:`[^`]*`|\"[^\"]*\"|[^\s`\"])+))?",
    _FLAGS,
)
_INTERPRETED = re.compile(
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
NOT_A_STATEMENT = "it is not a statement that a MySQL dump holds."
CAN_CHANGE_ROWS = (
    "can change rows, and sqlnorm does not execute statements. "
    "Restore the file into MySQL and dump that database."
)


class StatementInterpreter:
    """Tracks the tables, the settings and the current database as a dump's statements go by."""

    def __init__(self, request: ReadRequest) -> None:
        self._request = request
        self._database_charsets: dict[str | None, tuple[str | None, str | None]] = {}
        self._programs: dict[str, list[str]] = {}  # Names of views and the like, by their kind.
        self.tables = DeclaredTables()
        self.session = SessionVariables(crlf=False)
        self.database: str | None = None

    def find_table(self, database: str | None, name: str) -> DeclaredTable | None:
        """The table that a statement means. No database means the current one."""
        return self.tables.find(database or self.database, name)

    def _exact_table(self, database: str | None, name: str) -> DeclaredTable | None:
        return self.tables.get(database or self.database, name)

    def tokens(self, sql: bytes) -> Tokens:
        """Tokenize SQL under the current settings."""
        settings = self.session.settings
        return tokenize(charsets.decode(sql, settings.charset or charsets.UTF8), settings.escapes)

    def interpret(self, statement: bytes) -> bool:
        """Apply a statement, and return whether it may change the meaning of later INSERTs."""
        program = _PROGRAM.match(statement)
        has_body = program is not None and program["kind"].upper() != b"VIEW"
        if not has_body and self._contains_another(statement):
            raise StatementError("another statement starts inside it, so a delimiter is missing.")
        if _NO_EFFECT.match(statement):
            return False
        if program:
            self._create_program(program)
        elif _INTERPRETED.match(statement):
            if statement[:3].upper() == b"SET" and not MENTIONS_SETTING.search(statement):
                return False
            self._dispatch(self.tokens(statement))
        elif change := _CHANGES_ROWS.match(statement):
            raise StatementError(f"{change[0].decode().upper()} {CAN_CHANGE_ROWS}")
        else:
            raise StatementError(NOT_A_STATEMENT)
        return True

    def _contains_another(self, statement: bytes) -> bool:
        # Much of a statement is skipped, and rows must not be skipped with it.
        without_strings = QUOTED[self.session.settings.escapes].sub(b"?", statement)
        return bool(_ANOTHER_STATEMENT.search(without_strings, pos=1))

    def _create_program(self, program: re.Match[bytes]) -> None:
        kind = program["kind"].decode().lower()
        database, name = self.tokens(program["name"]).qualified_name()
        # Old tools put an empty table in a view's place, and not all of them drop it again.
        if kind == "view" and (placeholder := self._exact_table(database, name)):
            self.tables.remove(placeholder, "replaces")
        self._programs.setdefault(kind, []).append(name)
        if program["table"]:  # It is a trigger on INSERT.
            table = self.find_table(*self.tokens(program["table"]).qualified_name())
            if table:
                table.insert_trigger = name

    def _dispatch(self, tokens: Tokens) -> None:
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
            self._empty_table(verb.removesuffix(" FROM"), tokens)

    def _empty_table(self, verb: str, tokens: Tokens) -> None:
        # HeidiSQL and phpMyAdmin empty each table before its rows, which changes nothing.
        tokens.accept("TABLE")
        table = self.find_table(*tokens.qualified_name())
        if tokens or (table and table.has_selected_rows):
            raise StatementError(f"{verb} {CAN_CHANGE_ROWS}")
        if verb == "TRUNCATE" and table and (state := table.state):
            state.definition = replace(state.definition, next_id=None)  # Ids start again at 1.

    def _alter(self, tokens: Tokens) -> None:
        if tokens.accept("IGNORE"):  # It deletes the rows that a new unique index repeats.
            raise StatementError(f"ALTER IGNORE {CAN_CHANGE_ROWS}")
        tokens.expect("TABLE", "ONLINE TABLE")
        tokens.accept("IF EXISTS")
        database, name = tokens.qualified_name()
        table = self.find_table(database, name)
        if table and (state := table.state):
            state.definition = ddl.alter_table(state.definition, tokens, state.details)
        elif not table and self._request.wants(database or self.database, name):
            ddl.require_harmless(tokens)  # Its rows may follow, as in a dump of data only.

    def _drop(self, tokens: Tokens) -> None:
        tokens.accept("TEMPORARY")
        kind = tokens.expect("TABLE", "TABLES", "DATABASE", "SCHEMA")
        tokens.accept("IF EXISTS")
        if kind in ("DATABASE", "SCHEMA"):
            database = tokens.name()
            for table in list(self.tables):
                if table.database == database:
                    self.tables.remove(table, "drops")
            return
        for item in tokens.items():
            if dropped := self._exact_table(*item.qualified_name()):
                self.tables.remove(dropped, "drops")

    def _create(self, tokens: Tokens) -> None:
        or_replace = tokens.accept("OR REPLACE")
        modifier = tokens.accept("TEMPORARY", "UNIQUE", "FULLTEXT", "SPATIAL")
        kind = tokens.expect("TABLE", "DATABASE", "SCHEMA", "INDEX")
        if_not_exists = tokens.accept("IF NOT EXISTS")
        database, name = tokens.qualified_name()
        if kind == "INDEX":
            self._create_index(name, modifier, tokens)
        elif kind in ("DATABASE", "SCHEMA"):
            self._database_charsets[name] = ddl.read_charset(tokens)
        elif not (existing := self._exact_table(database, name)):
            self._create_table(database or self.database, name, tokens)
        elif or_replace:
            self.tables.remove(existing, "replaces")
            self._create_table(existing.database, name, tokens)
        elif not if_not_exists:
            raise StatementError(
                f"{named(name)} exists already. Were two dumps joined into one file?"
            )

    def _create_table(self, database: str | None, name: str, tokens: Tokens) -> None:
        state = None
        if self._request.wants(database, name):
            inherited = self._database_charsets.get(database, (None, None))
            details = ddl.DdlDetails()
            definition = ddl.create_table(name, tokens, inherited, details)
            definition = time_zones.defaults_in_utc(definition, self.session.settings.time_zone)
            state = TableState(definition, database, details)
        self.tables.add(database, name, state)

    def _create_index(self, name: str, kind: str, tokens: Tokens) -> None:
        if tokens.accept("USING"):
            tokens.take()
        tokens.expect("ON")
        table = self.find_table(*tokens.qualified_name())
        if table and (state := table.state):
            state.definition = ddl.create_index(state.definition, name, kind, tokens, state.details)

    def report(self, contents: SourceContents) -> None:
        """Write what the dump has declared into `contents`."""
        contents.tables = [table.state.snapshot() for table in self.tables if table.state]
        contents.unselected = [(each.database, each.name) for each in self.tables if not each.state]
        for kind, names in self._programs.items():
            contents.notes.append(left_out_note(kind, list(dict.fromkeys(names))))
