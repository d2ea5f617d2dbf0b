"""Walks two batches that are sorted by one key, and finds the rows that differ."""

from libc.stdint cimport int32_t, uint64_t
from libc.stdlib cimport calloc, free
from libc.string cimport memcmp

from .arrays cimport View, address_of, bytes_at, is_null, size_at, view_of
from .keys cimport is_last_word, word_at
from .words cimport load_word

import pyarrow as pa

from .booleans import unpacked

cdef struct Pair:  # One column of both batches.
    View old
    View new
    Py_ssize_t changes


cdef inline int key_order(
    const Pair* keys, int count, Py_ssize_t old, Py_ssize_t new
) noexcept nogil:
    cdef uint64_t old_word, new_word
    cdef Py_ssize_t depth
    for column in range(count):
        depth = 0
        while True:
            old_word = word_at(&keys[column].old, old, depth)
            new_word = word_at(&keys[column].new, new, depth)
            if old_word != new_word:
                return -1 if old_word < new_word else 1
            if is_last_word(&keys[column].old, depth, old_word):
                break
            depth += 1
    return 0


cdef inline bint differs(const Pair* pair, Py_ssize_t old, Py_ssize_t new) noexcept nogil:
    cdef Py_ssize_t size = pair.old.width
    if is_null(&pair.old, old) or is_null(&pair.new, new):
        return is_null(&pair.old, old) != is_null(&pair.new, new)
    if size == 8:
        return load_word(pair.old.data + 8 * old) != load_word(pair.new.data + 8 * new)
    if size:
        return memcmp(pair.old.data + size * old, pair.new.data + size * new, size) != 0
    size = size_at(&pair.old, old)
    if size != size_at(&pair.new, new):
        return True
    return size and memcmp(bytes_at(&pair.old, old), bytes_at(&pair.new, new), size) != 0


def differences(old_batch, new_batch, key, compared):
    """Take the names of the key's columns and of those to compare. Return each differing row's
    number in the old and in the new batch, or -1, in key order; and each column's changes."""
    cdef Py_ssize_t old_count = old_batch.num_rows, new_count = new_batch.num_rows
    cdef Py_ssize_t old = 0, new = 0, found = 0
    cdef int key_count = len(key), width = len(key) + len(compared), column, order
    cdef bint changed
    cdef list held = []
    old_buffer = pa.allocate_buffer(4 * (old_count + new_count + 1))
    new_buffer = pa.allocate_buffer(4 * (old_count + new_count + 1))
    cdef int32_t* old_rows = <int32_t*>address_of(old_buffer)
    cdef int32_t* new_rows = <int32_t*>address_of(new_buffer)
    cdef Pair* pairs = <Pair*>calloc(width + 1, sizeof(Pair))
    if pairs == NULL:
        raise MemoryError
    try:
        for column, name in enumerate([*key, *compared]):
            if old_batch[name].type != new_batch[name].type:
                raise TypeError(f"{name} has two types")
            old_array, new_array = unpacked(old_batch[name]), unpacked(new_batch[name])
            held += [old_array, new_array]
            pairs[column].old, pairs[column].new = view_of(old_array), view_of(new_array)
        with nogil:
            while old < old_count or new < new_count:
                if old < old_count and new < new_count:
                    order = key_order(pairs, key_count, old, new)
                else:
                    order = -1 if old < old_count else 1
                changed = order != 0
                for column in range(key_count, width if order == 0 else 0):
                    if differs(&pairs[column], old, new):
                        pairs[column].changes += 1
                        changed = True
                old_rows[found] = <int32_t>old if order <= 0 else -1
                new_rows[found] = <int32_t>new if order >= 0 else -1
                found += changed
                old += order <= 0
                new += order >= 0
        changes = [pairs[column].changes for column in range(key_count, width)]
    finally:
        free(pairs)
    return (
        pa.Array.from_buffers(pa.int32(), found, [None, old_buffer]),
        pa.Array.from_buffers(pa.int32(), found, [None, new_buffer]),
        changes,
    )
