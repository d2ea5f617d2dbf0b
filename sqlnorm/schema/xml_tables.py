"""Recognizes the tables of an XML dump where they have no description: in CSV, or in MySQL."""

from collections.abc import Collection
from dataclasses import replace

from sqlnorm.model.description import Description
from sqlnorm.model.table import Table
from sqlnorm.sources.xml.tables import XML_TABLES


def essential_columns(known: Description) -> list[str]:
    """The columns that tell one of these tables from any other, and that its XML needs.

    They are those that cannot be NULL, or all if that is only the key.
    """
    table = known.table
    required = [column.name for column in table.columns if not column.nullable]
    return table.column_names if set(required) == set(table.key) else required


def xml_table_like(columns: Collection[str]) -> Description | None:
    """The table of an XML dump that a table with these columns is, whatever its name."""
    for known in XML_TABLES.values():
        if all(name in columns for name in essential_columns(known)):
            return known
    return None


def columns_of_other_tables(columns: Collection[str]) -> set[str]:
    """If a table with these columns is an XML dump's, the columns that only its others have."""
    known = xml_table_like(columns)
    if not known:
        return set()
    in_any = {name for other in XML_TABLES.values() for name in other.table.column_names}
    return in_any - set(known.table.column_names)


def with_xml_types(description: Description, declared: Table) -> Description:
    """If a table is an XML dump's, its description with the times and flags marked as such."""
    known = xml_table_like(declared.column_names)
    if not known:
        return description
    unchanged = {
        column.name
        for column in known.table.columns
        if (found := declared.find(column.name))
        and (found.type.name, found.type.size) == (column.type.name, column.type.size)
    }
    return replace(
        description,
        packed_times=description.packed_times | (known.packed_times & unchanged),
        booleans=description.booleans | (known.booleans & unchanged),
    )
