"""A hash of rows that does not depend on their order, their batches or their integers' widths.

Fingerprints made with it are stored in databases and in change sets, so it must never change.
"""

from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcpy, memset

from .arrays cimport *
from .words cimport load_word

import pyarrow as pa

from .booleans import unpacked

cdef uint64_t GOLDEN = 0x9E3779B97F4A7C15ULL


cdef inline uint64_t mix(uint64_t state, uint64_t word) noexcept nogil:
    """For any state, each word gives another result. The constants are SplitMix64's."""
    state = (state ^ word) + GOLDEN
    state = (state ^ state >> 30) * 0xBF58476D1CE4E5B9ULL
    state = (state ^ state >> 27) * 0x94D049BB133111EBULL
    return state ^ state >> 31


cdef inline uint64_t mix_bytes(uint64_t state, const uint8_t* at, Py_ssize_t size) noexcept nogil:
    cdef uint64_t tail = 0
    state = mix(state, size)
    while size >= 8:
        state = mix(state, load_word(at))
        at, size = at + 8, size - 8
    if size:
        memcpy(&tail, at, size)
    return mix(state, tail)


def row_hashes(batch):
    """Each row's 64-bit hash."""
    cdef Py_ssize_t rows = batch.num_rows, row
    buffer = pa.allocate_buffer(8 * rows + 8)
    cdef uint64_t* states = <uint64_t*>address_of(buffer)
    cdef View view
    memset(states, 0, 8 * rows)
    for array in map(unpacked, batch.columns):
        view = view_of(array)
        with nogil:
            for row in range(rows):
                if is_null(&view, row):
                    states[row] = mix(mix(~states[row], GOLDEN), 0)
                elif view.width == 0:
                    states[row] = mix_bytes(states[row], bytes_at(&view, row), size_at(&view, row))
                elif view.width > 8:
                    states[row] = mix_bytes(states[row], view.data + row * view.width, view.width)
                elif view.kind == UNSIGNED:
                    states[row] = mix(states[row], unsigned_at(&view, row))
                else:
                    states[row] = mix(states[row], signed_at(&view, row))
    return pa.Array.from_buffers(pa.uint64(), rows, [None, buffer])


def sum_of_rows(batch):
    """The rows' hashes, added up."""
    hashes = row_hashes(batch)
    cdef const uint64_t* states = <uint64_t*>address_of(hashes.buffers()[1])
    cdef uint64_t low = 0, high = 0
    cdef Py_ssize_t row
    for row in range(len(hashes)):
        low += states[row]
        high += low < states[row]
    return int(high) << 64 | low
