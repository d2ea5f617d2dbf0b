"""MySQL's SQL for foreign keys."""

import hashlib

from sqlnorm.dialects.foreign_keys import Link, referenced_columns
from sqlnorm.dialects.mysql import quote_name
from sqlnorm.model.table import ForeignKey, Table

SUBSTITUTE_PREFIX = "sqlnorm_fk_"
_LONGEST_NAME = 64


def link_for(key: ForeignKey, child: Table, parent: Table | None, quoted: tuple[str, str]) -> Link:
    """A key in MySQL's terms. `quoted` has the names of the child and of the parent."""
    is_too_long = len(key.name) > _LONGEST_NAME
    return Link(
        table=child.name,
        name=substitute_name(child.name, key.name) if is_too_long else key.name,
        child=quoted[0],
        columns=tuple(map(quote_name, key.columns)),
        parent=quoted[1],
        parent_columns=tuple(map(quote_name, referenced_columns(key, parent))),
        on_delete=key.on_delete,
        on_update=key.on_update,
    )


def substitute_name(table: str, name: str) -> str:
    """The name for a key that cannot have its own, which must be unique in its database."""
    return SUBSTITUTE_PREFIX + hashlib.sha256(f"{table}/{name}".encode()).hexdigest()[:16]


def add_key(link: Link) -> str:
    """The statement that adds a key. With foreign_key_checks off, it does not copy the table."""
    definition = link.definition("RESTRICT")
    return f"ALTER TABLE {link.child} ADD CONSTRAINT {quote_name(link.name)} {definition}"
