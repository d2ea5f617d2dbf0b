"""The tables that a site gets from each XML dump."""

from sqlnorm.mirror.xml_dumps import XmlDump
from sqlnorm.model.description import Description
from sqlnorm.sources.xml.tables import LOG_ITEMS, XML_TABLES


def descriptions_of(dump: XmlDump) -> list[Description]:
    """Every table that a dump of this kind may have rows of."""
    if dump.main_table == LOG_ITEMS.table.name:
        return [LOG_ITEMS]
    return [description for description in XML_TABLES.values() if description != LOG_ITEMS]


def column_names_of(dump: XmlDump) -> list[str]:
    """The columns of all those tables, each once."""
    names = [name for each in descriptions_of(dump) for name in each.table.column_names]
    return list(dict.fromkeys(names))
