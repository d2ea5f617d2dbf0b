"""Names a table's content, whichever file it came in."""

import hashlib
import json

import pyarrow as pa

from sqlnorm.native.digest import sum_of_rows

_VERSION = 1


class Fingerprint:
    """It covers the columns' names and portable types, and every value."""

    def __init__(self, schema: pa.Schema) -> None:
        self._columns = [(field.name, str(field.type)) for field in schema]
        self._sum = 0
        self.rows = 0

    @staticmethod
    def measure(portable: pa.RecordBatch) -> tuple[int, int]:
        """Any thread may do this part."""
        return portable.num_rows, sum_of_rows(portable)

    def add(self, measured: tuple[int, int]) -> None:
        self.rows += measured[0]
        self._sum += measured[1]

    def __str__(self) -> str:
        content = json.dumps([self._columns, self.rows, self._sum]).encode()
        return f"{_VERSION}:{hashlib.sha256(content).hexdigest()[:32]}"
