"""The scanner and the encoder take several bytes at a time, so every length and place is tried."""

import pyarrow as pa
import pytest

from sqlnorm.native.scan import BadRow, Holds, Layout, Scanner
from sqlnorm.sinks.csv import csv_rows
from sqlnorm.sources.sql.slots import Slot

SIZES = range(1, 70)  # More than two of the encoder's blocks.
INTEGER = Slot(Holds.INTEGER, pa.uint64(), False, False, 0, 2**64 - 1, b"")
STRING = Slot(Holds.STRING, pa.binary(), False, False, 0, 0, b"")


def scanned(slot, literals):
    scanner = Scanner([slot])
    text = b",".join(b"(%b)" % literal for literal in literals) + b";" + b"\n" * 32
    scanner.scan(text, 0, Layout([0], 1, b"", b""), len(literals))
    ((values, _spellings),) = scanner.take()
    return values.to_pylist()


def lines(values):
    return csv_rows(pa.record_batch([values], ["value"])).to_pybytes()


def at_every_place(piece):
    return [b"x" * place + piece + b"y" * (size - place) for size in SIZES for place in range(size)]


def test_integers_of_every_length_are_scanned():
    literals = [b"12345678909876543210"[:size] for size in range(1, 21)] + [b"0", b"000000009"]
    assert scanned(INTEGER, literals) == [int(literal) for literal in literals]


@pytest.mark.parametrize("byte", [b"/", b":", b"u", b"\xb5", b"\xff"])
def test_a_byte_that_is_nearly_a_digit_is_refused(byte):
    for place in range(1, 12):
        with pytest.raises(BadRow):
            scanned(INTEGER, [b"1" * place + byte + b"1"])


@pytest.mark.parametrize(
    ("written", "meant"), [(b"", b""), (b"\\',", b"',"), (b"'')", b"')"), (b"\\\\", b"\\")]
)
def test_an_escape_is_scanned_at_every_place(written, meant):
    literals = [b"'%b'" % text for text in at_every_place(written)]
    assert scanned(STRING, literals) == at_every_place(meant)


@pytest.mark.parametrize("special", [b",", b'"', b"\n", b"\r"])
def test_a_special_byte_at_any_place_quotes_its_value_and_no_other(special):
    values, expected = [], b""
    for text in at_every_place(special):
        plain = b"z" * len(text)
        values += [plain, text]
        expected += b'%b\n"%b"\n' % (plain, text.replace(b'"', b'""'))
    assert lines(pa.array(values, pa.string())) == expected


def test_bytes_of_every_length_are_written_as_hex():
    values = [bytes(range(256))[-size:] for size in SIZES] + [bytes(range(256)), b"", b"\x0a"]
    expected = b"".join(b"\\x%b\n" % value.hex().encode() for value in values)
    assert lines(pa.array(values)) == expected


@pytest.mark.parametrize("bits", [8, 16, 32, 64])
def test_unsigned_integers_with_the_top_bit_set_stay_positive(bits):
    values = [2 ** (bits - 1) - 1, 2 ** (bits - 1), 2**bits - 1]
    assert lines(pa.array(values, f"uint{bits}")) == b"%d\n%d\n%d\n" % tuple(values)
