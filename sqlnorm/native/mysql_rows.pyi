"""Takes apart the packets in which a MySQL server sends the rows of a result."""

def take_rows(
    received: bytes, columns: int, sequence: int
) -> tuple[int, int, bytearray, bytearray]:
    """Take the rows at the start of `received`, whose first packet should have this number.

    It stops at any packet but a whole row of values under 64 KiB. Returns the bytes that were
    taken, the number of rows, each value's size in 64 bits (-1 for NULL), and the values joined.
    """
