"""Finds out whether a dead column, one that MediaWiki no longer uses, holds any data."""

import pyarrow as pa
import pyarrow.compute as pc

from sqlnorm.model.table import Column
from sqlnorm.native.scan import BadRow
from sqlnorm.sources.sql.slots import default_value


def holds_data(column: Column, values: pa.Array) -> bool:
    """Whether any of these values, which are in the MySQL form, is not the column's default."""
    try:
        default = default_value(column)[0]
    except BadRow:  # It has no default.
        return True
    if not default.is_valid:
        return bool(values.null_count < len(values))
    return bool(values.null_count or pc.equal(values, default).false_count)
