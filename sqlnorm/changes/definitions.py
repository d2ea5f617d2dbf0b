"""Compares two tables' definitions, to see whether a change set can turn one into the other."""

import pyarrow as pa

from sqlnorm.changes.header import ChangeSetHeader
from sqlnorm.errors import Advice, DumpError
from sqlnorm.messages import listed, named, printable
from sqlnorm.normalize.table import NormalizedTable


class NotComparable(DumpError):
    """Two tables lack a key, or differ in their columns or key."""

    def __init__(self, message: str, advice: Advice, reason: str) -> None:
        super().__init__(message, advice)
        self.reason = reason  # A clause that does not name the sources.


def require_comparable(old: NormalizedTable, new: NormalizedTable) -> None:
    """Raise NotComparable unless two tables have the same columns, portable types and key."""
    _require_key(old)
    _require_key(new)
    if set(old.schema.names).isdisjoint(new.schema.names):
        reason = "the old and the new table have no column in common"
        raise NotComparable(
            f"cannot compare {old.source} with {new.source}: {reason}. "
            "Pass two dumps of the same table.",
            {},
            reason,
        )
    found = _column_differences(old, new)
    shared = [field.name for field in new.schema if _type_in(old, field.name) == field.type]
    advice = {}
    if found and shared:
        columns = printable(",".join(shared))
        advice["columns"] = f"To compare the columns that they share, pass --columns {columns}."
    old_key, new_key = old.definition.key, new.definition.key
    if old_key != new_key:
        if not found:
            advice["key"] = "To match the rows of both by the same columns, pass --key."
        found.append(f"the key was {listed(old_key)} and is {listed(new_key)}")
    if found:
        reason = "; ".join(found)
        raise NotComparable(
            f"{old.source} and {new.source} have different definitions: {reason}. "
            "No change set can turn one into the other, so load the new one in full.",
            advice,
            reason,
        )


def header_between(old: NormalizedTable, new: NormalizedTable, source: str) -> ChangeSetHeader:
    """The header that a comparison of two tables starts with. Raises NotComparable."""
    require_comparable(old, new)
    origin = new.database.origin
    return ChangeSetHeader(
        description=new.description,
        source=source,
        wiki=origin.wiki,
        date=origin.date,
        site=origin.site,
        zero_date_columns=_zero_date_columns(old, new),
        widened_columns=_widened_columns(old, new),
        has_blank_enum=old.stats.has_blank_enum or new.stats.has_blank_enum,
        is_complete=new.is_complete,
    )


def definition_notes(old: NormalizedTable, new: NormalizedTable) -> list[str]:
    """A note if the definitions differ in a way that a change set does not carry."""
    before, after = old.description.table, new.description.table
    if before.columns == after.columns and before.indexes == after.indexes:
        return []
    return ["MySQL types, defaults or indexes differ too; applying the changes does not alter them"]


def _require_key(table: NormalizedTable) -> None:
    if table.definition.key:
        return
    reason = "--columns leaves out its key" if table.plan.sort_key else "it has no key"
    raise NotComparable(
        f"the rows of {named(table.name)} in {table.source} cannot be matched: {reason}.",
        {"key": "Name columns that are unique together with --key."},
        reason,
    )


def _type_in(table: NormalizedTable, column: str) -> pa.DataType | None:
    return table.schema.field(column).type if column in table.schema.names else None


def _column_differences(old: NormalizedTable, new: NormalizedTable) -> list[str]:
    before, after = old.schema.names, new.schema.names
    found = []
    if removed := [named(name) for name in before if name not in after]:
        found.append(f"only the old table has {', '.join(removed)}")
    if added := [named(name) for name in after if name not in before]:
        found.append(f"only the new table has {', '.join(added)}")
    if not found and before != after:
        found.append(f"the columns were in the order {listed(before)} and are in {listed(after)}")
    for name in before:
        if name in after and _type_in(old, name) != _type_in(new, name):
            old_type, new_type = old.definition[name].type, new.definition[name].type
            if old_type.same_as(new_type):  # As when only one was written with --booleans.
                old_type, new_type = old.schema.field(name).type, new.schema.field(name).type
            found.append(f"{named(name)} was {old_type} and is {new_type}")
    return found


def _zero_date_columns(old: NormalizedTable, new: NormalizedTable) -> tuple[str, ...]:
    """The columns in which a NULL may be a real NULL or a zero date."""
    with_zero_dates = old.description.had_zero_dates | new.description.had_zero_dates
    columns = (*old.definition.columns, *new.definition.columns)
    nullable = {column.name for column in columns if column.nullable}
    return tuple(sorted(with_zero_dates & nullable))


def _widened_columns(old: NormalizedTable, new: NormalizedTable) -> tuple[str, ...]:
    """The columns whose old MySQL type cannot hold every value of the new type."""
    widened = []
    for before, after in zip(old.definition.columns, new.definition.columns, strict=True):
        if not after.type.same_as(before.type) and not after.type.widened_to(before.type):
            widened.append(after.name)
    return tuple(widened)
