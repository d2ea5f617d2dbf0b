"""SQL that treats text in SQLite as MySQL does, for both checks and indexes."""

from sqlnorm.model.collations import Collation


def ignores_ascii_case(collation: Collation) -> bool:
    """Whether a collation holds a to z equal to A to Z. In Turkish, the capital of i is not I."""
    return bool(collation.fold and collation.fold("i") == collation.fold("I"))


def folded(sql: str, collation: Collation) -> str:
    """SQL for text that SQLite compares as the collation does, as far as ASCII goes."""
    if collation.ignores_trailing_spaces:
        sql = f"rtrim({sql})"
    return f"{sql} COLLATE NOCASE" if ignores_ascii_case(collation) else sql


def json_valid(sql: str) -> str:
    """The condition that text is JSON. Older SQLite's own function is false for NULL."""
    return f"CASE WHEN {sql} IS NOT NULL THEN json_valid({sql}) END"
