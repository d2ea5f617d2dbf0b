"""What each statement other than INSERT means for a dump's tables and settings."""

import re
from dataclasses import replace

from sqlnorm.left_out import LeftOut
from sqlnorm.messages import named, printable
from sqlnorm.model.portable_text import portable_text
from sqlnorm.sources.base import ReadRequest, SourceContents, left_out_program
from sqlnorm.sources.sql import ddl, history, time_zones
from sqlnorm.sources.sql.declared_tables import DeclaredTable, DeclaredTables
from sqlnorm.sources.sql.programs import (
    CREATE_PROGRAM,
    DROP_PROGRAM,
    Program,
    Programs,
    UnknownEffects,
)
from sqlnorm.sources.sql.row_faults import RESTORE
from sqlnorm.sources.sql.stream import QUOTED
from sqlnorm.sources.sql.table_builder import DdlDetails
from sqlnorm.sources.sql.table_state import TableState
from sqlnorm.sources.sql.tokens import StatementError, Tokens, tokenize
from sqlnorm.sources.sql.variables import MENTIONS_SETTING, SessionVariables
from sqlnorm.table_filter import is_server_database

_FLAGS = re.IGNORECASE | re.DOTALL
_NO_EFFECT = re.compile(
    rb"\Z|(?:UN)?LOCK\s|START\s|STOP\s|BEGIN\b|COMMIT\b|FLUSH\s|RESET\s|CHANGE\s|GRANT\s|REVOKE\s"
    rb"|ANALYZE\s|OPTIMIZE\s|SHOW\s|INSTALL\s|(?:RELEASE\s+)?SAVEPOINT\s|DO\s+SETVAL|SELECT\s"
    rb"|DESC(?:RIBE)?\s+\S+\Z|CHECK(?:SUM)?\s+TABLE\s"
    rb"|ALTER\s+USER\s|ALTER\s+TABLE\s+\S+\s+(?:DIS|EN)ABLE\s+KEYS\Z"
    rb"|CREATE\s+(?:OR\s+REPLACE\s+)?(?:USER|ROLE|SERVER|TABLESPACE|LOGFILE)\s"
    rb"|DROP\s+(?:USER|ROLE|SERVER)\s|UNINSTALL\s|SET\s+(?:DEFAULT\s+)?ROLE\s"
    rb"|EXECUTE\s+IMMEDIATE\s+CONCAT\('SET ROLE ', *@current_role\)\Z"  # mariadb-dump --system
    # Percona's mysqldump prepares SETs for RocksDB. No other PREPARE passes, so EXECUTE is safe.
    rb"|PREPARE\s+s\s+FROM\s+@(?:rocksdb_\w+|(?:en|dis)able_bulk_load)\Z|EXECUTE\s+s\Z|DEALLOCATE\s",
    _FLAGS,
)
# With --system and --replace, mariadb-dump keeps the restoring user from being dropped.
_USER_GUARD = re.compile(rb"IF current_user\(\)=\?+ THEN\s+SIGNAL [^;]*;\s*END IF\Z", _FLAGS)
_SET_SEQUENCE = re.compile(rb"(?:SELECT|DO)\s+SETVAL\((?P<name>`[^`]+`|\w+),[\s\d,-]+\)\Z", _FLAGS)
# These change how the text of a view or a routine is read.
_MODES_OF_SYNTAX = ("ANSI_QUOTES", "NO_BACKSLASH_ESCAPES", "ORACLE", "PIPES_AS_CONCAT")
_INTERPRETED = re.compile(
    rb"SET\b|USE\b|TRUNCATE\b|DELETE\s+FROM\b|ALTER\s+(?:IGNORE\s+|ONLINE\s+)?TABLE\b"
    rb"|ALTER\s+(?:DATABASE|SCHEMA)\b"
    rb"|(?:DROP|CREATE(?:\s+OR\s+REPLACE)?)\s+(?:TEMPORARY\s+|UNIQUE\s+|FULLTEXT\s+|SPATIAL\s+)?"
    rb"(?:TABLES?|DATABASE|SCHEMA|INDEX)\b",
    _FLAGS,
)
_DATABASE_OPTIONS = ("DEFAULT", "CHARACTER", "CHAR", "CHARSET", "COLLATE")
_MAY_CALL_FUNCTION = re.compile(rb"(?:SELECT|SET)\b[^(]*\(", _FLAGS)
_CHANGES_ROWS = re.compile(
    rb"(?:LOAD\s+(?:DATA|XML)|UPDATE|DELETE|INSERT|REPLACE|CALL|RENAME|ROLLBACK|PREPARE|EXECUTE)\b",
    _FLAGS,
)
_ANOTHER_STATEMENT = re.compile(rb";\s*[^\s;]|\b(?:INSERT|REPLACE)\s+(?:\w+\s+){0,2}INTO\b", _FLAGS)
_STATEMENT_WORDS = b"""
    ALTER ANALYZE BEGIN CALL CHANGE CHECK CHECKSUM COMMIT CREATE DEALLOCATE DELETE DESC DESCRIBE DO
    DROP EXECUTE FLUSH GRANT INSTALL LOAD LOCK OPTIMIZE PREPARE RELEASE RENAME RESET REVOKE ROLLBACK
    SAVEPOINT SELECT SET SHOW START STOP TRUNCATE UNINSTALL UNLOCK UPDATE USE
"""
FIRST_WORDS = {b"/", *_STATEMENT_WORDS.split()}  # The slash opens a version comment.
NOT_A_STATEMENT = (
    "it is not a statement that a MySQL dump holds. If it changes no data, remove it from the file."
)
CAN_CHANGE_ROWS = f"can change rows, and sqlnorm does not execute statements. {RESTORE}"


class StatementInterpreter:
    """Tracks the tables, the settings and the current database as a dump's statements go by."""

    def __init__(self, request: ReadRequest) -> None:
        self._request = request
        self._encodings: dict[str | None, ddl.Encoding] = {}  # What each database's tables inherit.
        self._left_out: dict[tuple[str | None, str, str], LeftOut] = {}  # By database, kind, name.
        self._has_history = False
        self.tables = DeclaredTables()
        self._programs = Programs(self.tables)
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
        return tokenize(
            settings.decode(sql), settings.escapes, ansi_quotes=settings.has_mode("ANSI")
        )

    def interpret(self, statement: bytes) -> bool:
        """Apply a statement, and return whether it may change the meaning of later INSERTs."""
        if statement.startswith(b"IF") and _USER_GUARD.match(self._without_strings(statement)):
            return False
        program = CREATE_PROGRAM.match(statement)
        # Much of a statement is skipped, and rows must not be skipped with it.
        has_body = program is not None and program["kind"].upper() != b"VIEW"
        if not has_body and _ANOTHER_STATEMENT.search(self._without_strings(statement), pos=1):
            raise StatementError("another statement starts inside it, so a delimiter is missing.")
        if setting := _SET_SEQUENCE.match(statement):
            self._set_sequence(setting)
        if _MAY_CALL_FUNCTION.match(statement) and not self._request.definitions_only:
            for function in self._programs.functions_in(statement, self.session.settings):
                self._require_harmless(function, "calls")
        if _NO_EFFECT.match(statement):
            return False
        if history.ANNOUNCES_HISTORY.match(statement):
            self._has_history = True
        if program:
            self._create_program(program)
        elif dropped := DROP_PROGRAM.match(statement):
            self._drop_program(dropped)
        elif _INTERPRETED.match(statement):
            if statement[:3].upper() == b"SET" and not MENTIONS_SETTING.search(statement):
                return False
            self._dispatch(self.tokens(statement))
        elif change := _CHANGES_ROWS.match(statement):
            raise StatementError(f"{change[0].decode().upper()} {CAN_CHANGE_ROWS}")
        else:
            raise StatementError(NOT_A_STATEMENT)
        return True

    def _without_strings(self, statement: bytes) -> bytes:
        return QUOTED[self.session.settings.escapes].sub(b"?", statement)

    def _create_program(self, header: re.Match[bytes]) -> None:
        kind = _kind_of(header)
        database, name = self.tokens(header["name"]).qualified_name()
        # Old tools put an empty table in a view's place, and not all of them drop it again.
        if kind == "view" and (placeholder := self._exact_table(database, name)):
            self.tables.remove(placeholder, "replaces")
        program = Program(kind, name, header.string[header.end() :], self.session.settings)
        if header["table"]:
            program.table = self.find_table(*self.tokens(header["table"]).qualified_name())
            program.events = header["events"].decode().lower().split()
            program.is_before = header["time"].upper() == b"BEFORE"
        database = database or self.database
        self._programs.add(database, program)
        if self._request.tables.selects_database(database, self._request.assumed_database):
            table = self.tokens(header["table"]).qualified_name()[1] if header["table"] else None
            self._left_out.pop((database, kind, name), None)  # So that it moves to the end.
            self._left_out[database, kind, name] = left_out_program(
                kind, name, table, database, self._text_of(header.string)
            )

    def _text_of(self, statement: bytes) -> str:
        settings = self.session.settings
        text = portable_text(settings.decode(statement).encode(errors="surrogateescape"))
        if modes := [mode for mode in _MODES_OF_SYNTAX if settings.has_mode(mode)]:
            return f"-- It needs the sql_mode {','.join(modes)}.\n{text}"
        return text

    def _set_sequence(self, setting: re.Match[bytes]) -> None:
        database, name = self.tokens(setting["name"]).qualified_name()
        key = (database or self.database, "sequence", name)
        if sequence := self._left_out.get(key):
            sql = f"{sequence.sql};\n{self._text_of(setting.string)}"
            self._left_out[key] = replace(sequence, sql=sql)

    def _drop_program(self, header: re.Match[bytes]) -> None:
        database, name = self.tokens(header["name"]).qualified_name()
        self._programs.drop(database or self.database, _kind_of(header), name)
        self._left_out.pop((database or self.database, _kind_of(header), name), None)

    def require_harmless_triggers(self, table: DeclaredTable) -> None:
        """Refuse an INSERT whose triggers may change the rows of a selected table."""
        for trigger in self._programs.fired_by_insert(table):
            self._require_harmless(trigger, "fires")

    def _require_harmless(self, program: Program, verb: str) -> None:
        """Refuse a statement that runs a program, if that may change a selected table."""
        subject = f"it {verb} {named(program.name)}, which"
        try:
            changed = [each.name for each in self._programs.changed_by(program) if each.state]
        except UnknownEffects:
            raise StatementError(f"{subject} {CAN_CHANGE_ROWS}") from None
        if changed:
            options = " ".join(f"--exclude-table {printable(name)}" for name in changed)
            raise StatementError(
                f"{subject} can change the rows of {', '.join(map(named, changed))}, and sqlnorm "
                f"does not run triggers or routines. {RESTORE}",
                {"exclude_table": f"To take only the other tables, pass {options}."},
            )

    def see_header_database(self, database: str) -> None:
        """Switch to the database that mysqldump names in its header, if it is the server's own.

        A dump of one database has no USE, so nothing else shows that it holds the accounts.
        """
        if is_server_database(database):
            self.database = database
        elif is_server_database(self.database):
            self.database = None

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
        if tokens.accept("DATABASE", "SCHEMA"):
            self._alter_database(tokens)
            return
        tokens.expect("TABLE", "ONLINE TABLE")
        tokens.accept("IF EXISTS")
        database, name = tokens.qualified_name()
        table = self.find_table(database, name)
        if table and (state := table.state):
            state.definition = ddl.alter_table(
                state.definition, tokens, state.details, self.session.settings
            )
        elif not table and self._request.wants(database or self.database, name):
            ddl.require_harmless(tokens)  # Its rows may follow, as in a dump of data only.

    def _alter_database(self, tokens: Tokens) -> None:
        # COMMENT is no reserved word, so it may also be the database's name.
        has_comment = tokens.word() == "COMMENT" and tokens.word(1) in ("=", "")
        has_name = not has_comment and tokens.word() not in _DATABASE_OPTIONS
        database = tokens.name() if has_name else self.database
        self._encodings[database] = ddl.read_charset(tokens, self._encoding_of(database))

    def _encoding_of(self, database: str | None) -> ddl.Encoding:
        return self._encodings.get(database, ddl.UNKNOWN_ENCODING)

    def _drop(self, tokens: Tokens) -> None:
        if tokens.accept("INDEX"):
            raise StatementError(f"it drops an index. {RESTORE}")
        tokens.accept("TEMPORARY")
        kind = tokens.expect("TABLE", "TABLES", "DATABASE", "SCHEMA")
        tokens.accept("IF EXISTS")
        if kind in ("DATABASE", "SCHEMA"):
            database = tokens.name()
            self._encodings.pop(database, None)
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
            if not (if_not_exists and name in self._encodings):
                self._encodings[name] = ddl.read_charset(tokens)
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
            if like := ddl.read_like(tokens):
                original = self._table_to_copy(*like)
                definition, details = ddl.copy_table(name, original.definition, original.details)
            else:
                inherited = self._encoding_of(database)
                details, settings = DdlDetails(), self.session.settings
                definition = ddl.create_table(name, tokens, inherited, details, settings)
                definition = time_zones.defaults_in_utc(definition, settings.time_zone)
            state = TableState(definition, database, details)
        self.tables.add(database, name, state)

    def _table_to_copy(self, database: str | None, name: str) -> TableState:
        table = self.find_table(database, name)
        problem = f"its columns come from another table, {named(name)}, which"
        if not (table and table.is_created):
            raise StatementError(f"{problem} has no CREATE TABLE before it.")
        if not table.state:
            raise StatementError(f"{problem} is not selected. Select that table too.")
        return table.state

    def _create_index(self, name: str, kind: str, tokens: Tokens) -> None:
        if tokens.accept("USING"):
            tokens.take()
        tokens.expect("ON")
        table = self.find_table(*tokens.qualified_name())
        if table and (state := table.state):
            state.definition = ddl.create_index(state.definition, name, kind, tokens, state.details)

    def report(self, contents: SourceContents) -> None:
        """Write what the dump has declared into `contents`."""
        for table in self.tables:
            if self._has_history and table.state and not table.has_rows:
                table.state.definition = history.with_period(table.state.definition)
        contents.tables = [table.state.snapshot() for table in self.tables if table.state]
        contents.unselected = [(each.database, each.name) for each in self.tables if not each.state]
        contents.left_out = list(self._left_out.values())


def _kind_of(header: re.Match[bytes]) -> str:
    return " ".join(header["kind"].decode().lower().split())
