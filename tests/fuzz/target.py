"""One fuzzing input through the scanner, and its rows on through the other compiled loops.

An input is four bytes that choose the table, the settings, a chunk boundary and a batch size, and
then the text after VALUES. Besides the sanitizer's checks, the rows must not depend on the chunks
or the batches, escaped text must be UTF-8 that gives its bytes back, and sorting must sort.
"""

import numpy as np
import pyarrow as pa

from sqlnorm.dialects.mysql import ESCAPES
from sqlnorm.native import text, times
from sqlnorm.native.encode import RowEncoder
from sqlnorm.native.order import Keyed
from sqlnorm.native.scan import BadRow, Layout, Scanner, Stop
from sqlnorm.sources.sql.ddl import create_table
from sqlnorm.sources.sql.slots import Slot
from sqlnorm.sources.sql.tokens import tokenize
from sqlnorm.sources.sql.variables import SessionSettings, byte_classes

HEADER = b"INSERT INTO t VALUES"

# The columns, which of them a row gives, and some rows to start from.
_TABLES = [
    ("", [], b'(1,\'a)\',(2)) , ("\\"");'),
    ("a blob", [0], b"('a\\0\\'''b\\%'),(0x41),(X'4a'),(b'101'),(_binary \"\xc3\"),(NULL);"),
    ("a text not null", [0], b"(N'\xc3\xa9'),(_latin1 0xe9),(UNHEX('41')),(-1.50),(TRUE);"),
    ("a json", [0], b"(CONVERT(\"{}\" USING UTF8MB4)),('\xf4\x8f\xb8\x80 long enough\r\n');"),
    ("a bigint, b bigint unsigned", [0, 1], b"(-9223372036854775808,18446744073709551615),(1,2);"),
    ("a tinyint, b smallint, c int", [2, 1, 0], b"(1,'2',+3) /* c */,# d\n(4,5,6)-- e\n;"),
    ("a bit(9), b enum('x')", [0, 1], b"(CONV('101', 2, 10) + 0,'x'),('\\0\1',''),(0b1,NULL);"),
    ("a decimal(9,2), b double", [0, 1], b"(1.50,-1e-20);\n" + HEADER + b" ('.5',2E+3);"),
    ("a datetime(1)", [0], b"('2016-02-29 23:59:59.5'),(20150601120000),('-838:59:59'),('');"),
    ("a int default 7, b text default 'x', c int as (a), d text", [3, 0], b"('d',DEFAULT);"),
    ("a year", [0], b"('2155'),(0),('0000');"),
    ("a int, b text", [], b"(),( );"),
    ("a float(9,2), b time(1)", [0, 1], b"(1.255,'1 2:3:4.04'),(/*!50503 -0e1,*/'01:02:03.4');"),
    ("a geometry, b date", [0, 1], b"(GeomFromText('POINT(1 2)',1),150601),(NULL,'2015-06-01');"),
]
_SETTINGS = [
    SessionSettings(),
    SessionSettings(crlf=True),
    SessionSettings(charset="sjis"),
    SessionSettings(sql_mode="NO_BACKSLASH_ESCAPES"),
]
_TIMES = [pa.date32(), pa.timestamp("us"), pa.timestamp("us", "UTC"), pa.duration("us")]
_DIALECTS = [
    RowEncoder(null=b"", escapes={b'"': b'""', b",": b","}, hex_prefix=rb"\x", quote=b'"'),
    RowEncoder(
        null=b"N", escapes=ESCAPES, hex_prefix=b"0x", quote=b"'", quote_all=True, bytes_as_text=True
    ),
]


def _slots(columns):
    if not columns:
        return []
    return [Slot.of(column) for column in create_table("t", tokenize(f"({columns})")).columns]


_SLOTS = [_slots(columns) for columns, _, _ in _TABLES]
SEEDS = [
    bytes([table, settings, 9, 2]) + rows
    for table, (_, _, rows) in enumerate(_TABLES)
    for settings in range(len(_SETTINGS))
]


def exact_size(data):
    """A `bytes` object ends in a spare NUL, which would hide an overread by one."""
    return np.frombuffer(data, np.uint8).copy()


def _scan(slots, layout, chunks, most):
    """The batches, and how the text ended."""
    scanner, unread, batches, end = Scanner(slots), b"", [], Stop.NEEDS_TEXT
    try:
        for chunk in chunks:
            window, at = exact_size(unread + chunk), 0
            at, end = scanner.scan(window, at, layout, most)
            while end is Stop.FULL:
                batches.append(scanner.take())
                at, end = scanner.scan(window, at, layout, most)
            unread = window[at:].tobytes()
            if end is Stop.ENDED:
                break
    except BadRow as bad:
        assert 0 <= bad.position < len(window)
        end = bad.fault
    return [*batches, scanner.take()], end


def _rows(batches):
    return [
        row
        for batch in batches
        for row in zip(*(values.to_pylist() for values, _ in batch), strict=True)
    ]


def _other_loops(columns):
    printable = []
    for values in columns:
        values.validate(full=True)
        printable.append(values)
        if values.type != pa.binary():
            continue
        validity, offsets, data = values.buffers()
        buffers = [validity, offsets, pa.py_buffer(exact_size(data))]
        values = pa.Array.from_buffers(values.type, len(values), buffers)
        escaped, _ = text.escape(values)
        escaped.validate(full=True)
        assert text.restore(escaped).equals(values)
        printable += [values, escaped, *(times.parse(values, kind)[0] for kind in _TIMES)]
    batch = pa.RecordBatch.from_arrays(printable, ["c"] * len(printable))
    for dialect in _DIALECTS:
        dialect.encode(batch, [b","] * len(printable), b"\n")
    if key := [values for values in columns if not values.null_count]:
        in_order, repeated = Keyed(pa.record_batch(key, ["c"] * len(key)), range(len(key))).sort()
        rows = list(zip(*(values.to_pylist() for values in key), strict=True))
        assert bool(repeated) == (len(set(rows)) < len(rows))
        if not repeated:
            ordered = key if in_order is None else in_order.columns
            assert sorted(rows) == list(
                zip(*(values.to_pylist() for values in ordered), strict=True)
            )


def exercise(data):
    if len(data) < 5:
        return None
    table, settings, boundary, most, sql = data[0] % len(_TABLES), *data[1:4], data[4:]
    slots, classes = _SLOTS[table], byte_classes(_SETTINGS[settings % len(_SETTINGS)])
    layout = Layout(_TABLES[table][1], len(slots), HEADER, classes)
    whole, end = _scan(slots, layout, [sql], 1 << 30)
    pieces, pieces_end = _scan(slots, layout, [sql[:boundary], sql[boundary:]], most + 1)
    rows, rows_of_pieces = _rows(whole), _rows(pieces)
    if pieces_end is Stop.ENDED:  # At a boundary, a repeated header is left to the caller.
        assert rows_of_pieces == rows[: len(rows_of_pieces)]
    else:
        assert (rows_of_pieces, pieces_end) == (rows, end)
    if rows:
        _other_loops([values for values, _ in whole[0]])
    return rows
