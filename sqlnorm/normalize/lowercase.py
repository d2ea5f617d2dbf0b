"""--lowercase: the last step in planning, so that all other options take the source's names."""

from collections.abc import Iterable

from sqlnorm.dialects.postgres_words import needs_quotes
from sqlnorm.errors import UsageError
from sqlnorm.messages import named
from sqlnorm.normalize.renaming import Renaming
from sqlnorm.normalize.table import NormalizedTable

_LOWERCASE = Renaming(str.lower, str.lower, str.lower)


def lowercased(table: NormalizedTable) -> NormalizedTable:
    """The table with all its names in lower case, and a note on those that still need quotes."""
    whole = table.definition.with_valueless()
    indexes = [index.name for index in whole.indexes]
    indexes += [index.name for index in whole.special_indexes]
    indexes += [index.name for index in whole.expression_indexes]
    owner = f"{named(table.name)} in {table.source}"
    require_distinct(indexes, "indexes", owner)
    require_distinct((check.name or "" for check in whole.checks), "checks", owner)
    require_distinct((key.name for key in whole.foreign_keys), "foreign keys", owner)
    table = _LOWERCASE.apply(table)
    names = [table.name, *table.definition.with_valueless().column_names]
    if quoted := [named(name) for name in dict.fromkeys(names) if needs_quotes(name)]:
        table.notes = [*table.notes, note_on_quotes(", ".join(quoted))]
    return table


def note_on_quotes(names: str) -> str:
    """The note on some names that lower case does not free of their quotes."""
    return f"in Postgres, {names} must still be written in double quotes"


def require_distinct(names: Iterable[str], kinds: str, owner: str) -> None:
    """Refuse names that differ only in letter case. `kinds` is a plural, such as "tables"."""
    seen: dict[str, str] = {}
    for name in names:
        if (first := seen.setdefault(name.lower(), name)) != name:
            raise UsageError(
                f"--lowercase would give one name to the {kinds} {named(first)} and {named(name)} "
                f"of {owner}. Rename one of them, or leave out --lowercase."
            )
