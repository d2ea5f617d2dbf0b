"""CREATE TABLE, and the ALTER TABLE and CREATE INDEX statements that add to it."""

from dataclasses import replace

from sqlnorm.messages import named
from sqlnorm.model.table import PRIMARY, Column, Index, IndexPart, Table
from sqlnorm.sources import limits
from sqlnorm.sources.sql.ddl_columns import ColumnReader, charset_of, setting_name
from sqlnorm.sources.sql.tokens import StatementError, Tokens

_UNCARRIED = {
    "FOREIGN KEY": "foreign keys",
    "CHECK": "CHECK constraints",
    "FULLTEXT": "FULLTEXT indexes",
    "SPATIAL": "SPATIAL indexes",
    "VECTOR KEY": "VECTOR indexes",
    "VECTOR INDEX": "VECTOR indexes",
    "PERIOD FOR": "periods",
}
_INDEXES = ("PRIMARY KEY", "UNIQUE KEY", "UNIQUE INDEX", "UNIQUE", "KEY", "INDEX")
_HARMLESS_ALTERATIONS = (
    "DISABLE KEYS",
    "ENABLE KEYS",
    "ENGINE",
    "ROW_FORMAT",
    "COMMENT",
    "ALGORITHM",
    "LOCK",
    "DROP FOREIGN KEY",
)
# A dump holds no rows for a table of these engines, although the table has some.
_ROWS_ELSEWHERE = ("FEDERATED", "MRG_MYISAM", "MERGE", "CONNECT", "SPIDER")


def read_charset(tokens: Tokens) -> tuple[str | None, str | None]:
    """The character set and collation among a database's options."""
    builder = TableBuilder(Table("", ()))
    builder.read_options(tokens)
    return builder.table.charset, builder.table.collation


def create_table(
    name: str, tokens: Tokens, inherited: tuple[str | None, str | None] = (None, None)
) -> Table:
    """Read what follows the table's name."""
    if tokens.word() != "(":
        raise StatementError("its columns come from another table or a query")
    items = tokens.brackets()
    if items.word() in ("LIKE", "SELECT"):
        raise StatementError("its columns come from another table or a query")
    builder = TableBuilder(Table(name, ()))
    builder.read_options(tokens)
    if not builder.table.charset:
        builder.table = replace(builder.table, charset=inherited[0], collation=inherited[1])
    for item in items.items():
        if not builder.read_constraint(item):
            builder.read_column(item)
    return builder.finish()


def _is_query(inside: Tokens) -> bool:
    while inside.word() == "(":
        inside = inside.brackets()
    return inside.word() in ("SELECT", "WITH", "TABLE", "VALUES")


def alter_table(table: Table, tokens: Tokens) -> Table:
    """Read what follows the table's name. Only changes that leave every value alone are taken."""
    builder = TableBuilder(table)
    for item in tokens.items():
        if item.accept("ADD"):
            if not builder.read_constraint(item):
                raise StatementError("it adds a column")
        elif item.accept("MODIFY COLUMN", "MODIFY"):
            builder.redefine_column(None, item)
        elif item.accept("CHANGE COLUMN", "CHANGE"):
            builder.redefine_column(item.name(), item)
        elif item.word() == "AUTO_INCREMENT":
            builder.read_options(item)
        elif not item.accept(*_HARMLESS_ALTERATIONS):
            raise StatementError(f"it may change columns or rows ({item.word() or 'no action'})")
    return builder.finish()


def require_harmless(tokens: Tokens) -> None:
    """Read an ALTER TABLE of a table whose definition is not at hand."""
    for item in tokens.items():
        if item.accept("ADD"):
            is_harmless = item.accept("CONSTRAINT", *_UNCARRIED, *_INDEXES)
        else:
            is_harmless = item.accept("AUTO_INCREMENT", *_HARMLESS_ALTERATIONS)
        if not is_harmless:
            raise StatementError("it may change columns or rows")


def create_index(table: Table, name: str, kind: str, tokens: Tokens) -> Table:
    """Read the parts that follow the table's name. `kind` is the word before INDEX, if any."""
    builder = TableBuilder(table)
    if kind in ("", "UNIQUE"):
        builder.read_index(name, unique=bool(kind), tokens=tokens)
    else:
        builder.left_out.append(f"{kind} indexes")
    return builder.finish()


class TableBuilder:
    def __init__(self, table: Table) -> None:
        self.table = table
        self.left_out = list(table.left_out)
        self._columns = {column.name.lower(): column for column in table.columns}
        self._indexes = [index for index in (table.primary_key, *table.indexes) if index]

    def read_options(self, tokens: Tokens) -> None:
        table = self.table
        while tokens:
            if tokens.accept("CHARACTER SET", "CHAR SET", "CHARSET"):
                table = replace(table, charset=setting_name(tokens))
            elif tokens.accept("COLLATE"):
                collation = setting_name(tokens)
                charset = table.charset or charset_of(collation)
                table = replace(table, charset=charset, collation=collation)
            elif tokens.accept("AUTO_INCREMENT =", "AUTO_INCREMENT"):
                table = replace(table, next_id=tokens.integer())
            elif tokens.accept("ENGINE =", "ENGINE", "TYPE ="):
                if (engine := tokens.name().upper()) in _ROWS_ELSEWHERE:
                    self.left_out.append(f"the rows that its {engine} engine keeps elsewhere")
            elif tokens.accept("PARTITION BY"):
                self.left_out.append("partitioning")
            elif tokens.accept("COMMENT"):
                self.left_out.append("comments")
            elif tokens.accept("WITH SYSTEM VERSIONING"):
                self.left_out.append("system versioning")
            elif tokens.accept("SELECT", "AS", "TABLE", "VALUES"):
                raise StatementError("its rows come from a query")
            elif tokens.word() == "(":
                if _is_query(tokens.brackets()):
                    raise StatementError("its rows come from a query")
            else:
                tokens.take()
        self.table = table

    def _read_column(self, tokens: Tokens) -> Column:
        reader = ColumnReader(tokens)
        parts = (IndexPart(reader.column.name),)
        if reader.primary:
            self._indexes.append(Index(PRIMARY, parts, unique=True))
        if reader.unique:
            self._indexes.append(Index("", parts, unique=True))
        self.left_out += reader.left_out
        return reader.settled(self.table.charset, self.table.collation)

    def read_column(self, tokens: Tokens) -> None:
        column = self._read_column(tokens)
        if column.name.lower() in self._columns:
            raise StatementError(f"two columns are called {named(column.name)}")
        if len(self._columns) == limits.COLUMNS:
            raise StatementError(f"it has more than {limits.COLUMNS:,} columns")
        self._columns[column.name.lower()] = column

    def redefine_column(self, old_name: str | None, tokens: Tokens) -> None:
        """phpMyAdmin restates a column to make it AUTO_INCREMENT."""
        new = self._read_column(tokens)
        old = self._column(old_name or new.name)
        same_values = (old.type, old.generated) == (new.type, new.generated)
        if not same_values or old.name != new.name or (old.nullable and not new.nullable):
            raise StatementError(f"it changes column {named(old.name)}")
        self._columns[old.name.lower()] = replace(old, auto_increment=new.auto_increment)

    def _column(self, name: str) -> Column:
        if name.lower() not in self._columns:
            raise StatementError(f"there is no column {named(name)}")
        return self._columns[name.lower()]

    def read_constraint(self, tokens: Tokens) -> bool:
        """Read an index or a constraint, if that is what comes."""
        name = ""
        if tokens.accept("CONSTRAINT") and tokens.word() not in (
            "PRIMARY",
            "UNIQUE",
            "FOREIGN",
            "CHECK",
        ):
            name = tokens.name()
        if kind := tokens.accept(*_UNCARRIED):
            self.left_out.append(_UNCARRIED[kind])
        elif kind := tokens.accept(*_INDEXES):
            tokens.accept("IF NOT EXISTS")
            if tokens.word() not in ("(", "USING"):
                name = tokens.name()
            is_primary = kind == "PRIMARY KEY"
            self.read_index(PRIMARY if is_primary else name, is_primary or "UNIQUE" in kind, tokens)
        return bool(kind)

    def read_index(self, name: str, unique: bool, tokens: Tokens) -> None:
        if tokens.accept("USING", "TYPE"):
            tokens.take()
        parts = []
        for item in tokens.brackets().items():
            if item.word() == "(":
                self.left_out.append("indexes on expressions")
                return
            column = item.name()
            prefix = item.brackets().integer() if item.word() == "(" else None
            parts.append(IndexPart(column, prefix, descending=item.word() == "DESC"))
            if item.accept("WITHOUT OVERLAPS"):
                self.left_out.append("indexes on periods")
                return
        self._indexes.append(Index(name, tuple(parts), unique))

    def finish(self) -> Table:
        if not self._columns:
            raise StatementError("it has no columns")
        if len(self._indexes) > limits.INDEXES:
            raise StatementError(f"it has more than {limits.INDEXES} indexes")
        by_name: dict[str, Index] = {}
        for index in sorted(self._indexes, key=lambda index: not index.name):
            parts = tuple(replace(p, column=self._column(p.column).name) for p in index.parts)
            name = index.name or _free_name(parts[0].column, by_name)
            if name.lower() in by_name:
                raise StatementError(f"two indexes are called {named(name)}")
            by_name[name.lower()] = replace(index, name=name, parts=parts)
        key = by_name.pop(PRIMARY.lower(), None)
        for name in key.columns if key else ():
            self._columns[name.lower()] = replace(self._column(name), nullable=False)
        return replace(
            self.table,
            columns=tuple(self._columns.values()),
            primary_key=key,
            indexes=tuple(by_name.values()),
            left_out=tuple(dict.fromkeys(self.left_out)),
        )


def _free_name(column: str, taken: dict[str, Index]) -> str:
    """The name that MySQL gives an index that has none."""
    names = (f"{column}_{number}" if number > 1 else column for number in range(1, len(taken) + 3))
    return next(name for name in names if name.lower() not in (*taken, PRIMARY.lower()))
