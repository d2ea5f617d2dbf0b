"""What the Postgres and MySQL scripts that apply a change set have in common."""

from collections.abc import Callable

from sqlnorm.changes.header import ChangeSetHeader
from sqlnorm.changes.records import FORMAT_VERSION, RECORDS
from sqlnorm.changes.writers import ChangeWriter

# The errors that a script stops with. They go into SQL as they are, and MySQL cuts them at a
# comma, so they must have no quotes and no commas.
NOT_LOADED = "sqlnorm: the table has no record. Load it with sqlnorm load"
ALREADY_APPLIED = "sqlnorm: these changes have been applied already"
OTHER_BASE = "sqlnorm: the table is not the content that these changes start from"
ROWS_CHANGED = "sqlnorm: rows of the table have been changed since it was loaded"
NOT_INSERTED = "sqlnorm: the new rows could not be inserted"
CASCADES = "sqlnorm: a foreign key would delete or clear rows of another table"
BREAKS_KEY = "sqlnorm: the changes would break a foreign key that you added"
FIRES_TRIGGERS = "sqlnorm: updates would fire a DELETE or INSERT trigger or rule. Drop it first"
NO_ROLLBACK = "sqlnorm: the table is not InnoDB and could not roll back"


class ChangeScriptWriter(ChangeWriter):
    """Writes a change set as a SQL script, which also checks and updates the table's record."""

    quote_text: Callable[[str], str]
    # SQL for the record's options without topped_up, and for the same with allow_incomplete.
    options_if_complete: str
    options_if_incomplete: str

    def write_statements(self, *statements: str) -> None:
        """Write statements, each with a semicolon and on a new line."""
        self.out.write("".join(f"{statement};\n" for statement in statements).encode())

    def recorded_fingerprint(self) -> str:
        """A subquery for the fingerprint in the table's record. It is NULL if there is none."""
        return f"(SELECT max(fingerprint) FROM {RECORDS} WHERE {self._is_own_record()})"

    def update_record(self, header: ChangeSetHeader) -> str:
        """The statement that records the table's new content. It ends with its WHERE clause."""
        quote = self.quote_text
        date = quote(header.date) if header.date else "NULL"
        options = self.options_if_complete if header.is_complete else self.options_if_incomplete
        return (
            f"UPDATE {RECORDS} SET fingerprint = {quote(header.result)}, "
            f"row_count = {header.rows}, source = {quote(header.source)}, dump_date = {date}, "
            f"checksum = NULL, options = {options}, loaded_at = CURRENT_TIMESTAMP "
            f"WHERE {self._is_own_record()}"
        )

    def _is_own_record(self) -> str:
        table = self.quote_text(self.header.table)
        return f"table_name = {table} AND format_version <= {FORMAT_VERSION}"
