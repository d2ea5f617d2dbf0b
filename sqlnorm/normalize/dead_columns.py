"""Finds out whether MediaWiki's dead columns hold data."""

import pyarrow as pa
import pyarrow.compute as pc

from sqlnorm.model.table import Column
from sqlnorm.native.scan import BadRow
from sqlnorm.sources.sql.rows import default_value


def holds_data(column: Column, exact: pa.Array) -> bool:
    """Whether any of these values is not the column's default."""
    try:
        default = default_value(column)[0]
    except BadRow:  # It has no default.
        return True
    if not default.is_valid:
        return bool(exact.null_count < len(exact))
    return bool(exact.null_count or pc.equal(exact, default).false_count)
