"""Key order within one batch.

The rows are sorted by their key's first word (see keys.pxd); then each group of rows that tie is
sorted by its next word, and so on. A word is stored as its distance from the group's smallest,
packed with its row number, so the radix sort passes only over bits that differ: ids near 2^40 cost
what ids near zero do.
"""

from libc.stdint cimport UINT64_MAX, uint32_t, uint64_t
from libc.stdlib cimport calloc, free
from libc.string cimport memcpy, memset

from .arrays cimport View, address_of, bytes_at, size_at, view_of
from .gather cimport Piece, gathered, joined
from .keys cimport is_last_word, word_at
from .words cimport bit_length, prefetch

import pyarrow as pa

from .booleans import packed, unpacked

cdef enum:
    FEW = 40  # Up to here an insertion sort beats clearing and summing the counts.
    WIDEST_DIGIT = 12  # Its counts, and a cache line for each, still fit the L2 cache.
    AHEAD = 32  # Passing so many rows takes about as long as a cache miss.

cdef struct Sorter:
    const View* keys
    int key_count
    int row_bits
    uint32_t* order
    uint64_t* words
    uint64_t* spare
    uint32_t counts[1 << WIDEST_DIGIT]
    bint moved
    Py_ssize_t tie  # A place in `order` whose key the next place repeats, or -1.


cdef inline void insertion_sort(uint64_t* words, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t index, place
    cdef uint64_t word
    for index in range(1, count):
        word, place = words[index], index
        while place and words[place - 1] > word:
            words[place] = words[place - 1]
            place -= 1
        words[place] = word


cdef void radix_sort(Sorter* sorter, uint64_t* words, Py_ssize_t count, int bits) noexcept nogil:
    cdef int widest = min(<int>WIDEST_DIGIT, bit_length(count))
    cdef int passes = (bits + widest - 1) // widest
    cdef int width = (bits + passes - 1) // passes, shift = sorter.row_bits
    cdef uint64_t mask = (1 << width) - 1, word
    cdef uint64_t* source = words
    cdef uint64_t* target = sorter.spare
    cdef uint32_t* counts = sorter.counts
    cdef uint32_t total, here
    cdef Py_ssize_t index
    while shift < sorter.row_bits + bits:
        memset(counts, 0, sizeof(uint32_t) << width)
        for index in range(count):
            counts[source[index] >> shift & mask] += 1
        total = 0
        for index in range(1 << width):
            here = counts[index]
            counts[index] = total
            total += here
        for index in range(count):
            word = source[index]
            here = counts[word >> shift & mask]
            counts[word >> shift & mask] = here + 1
            target[here] = word
        source, target = target, source
        shift += width
    if source != words:
        memcpy(words, source, count * sizeof(uint64_t))


cdef void sort_group(
    Sorter* sorter, Py_ssize_t start, Py_ssize_t count, int column, Py_ssize_t depth
) noexcept nogil:
    """Sort rows that tie on every word before word `depth` of `column`."""
    cdef uint32_t* order = sorter.order + start
    cdef uint64_t* words = sorter.words + start
    cdef uint64_t lowest, highest, word
    cdef Py_ssize_t index, stop, repeats, falls
    cdef View key
    while True:
        if column == sorter.key_count:
            sorter.tie = start if sorter.tie < 0 else sorter.tie
            return
        key = sorter.keys[column]
        lowest = highest = words[0] = word_at(&key, order[0], depth)
        repeats = falls = 0
        for index in range(1, count):
            word = word_at(&key, order[index], depth)
            repeats += word == words[index - 1]
            falls += word < words[index - 1]
            lowest, highest = min(lowest, word), max(highest, word)
            words[index] = word
        if lowest != highest:
            break
        if is_last_word(&key, depth, lowest):
            column, depth = column + 1, 0
        else:
            depth += 1
    if not falls and not repeats:
        return

    # Low bits that do not fit beside the row number wait for another round on the same word.
    cdef int row_bits = sorter.row_bits, bits = bit_length(highest - lowest)
    cdef int deferred = max(0, bits + row_bits - 64)
    for index in range(count):
        words[index] = (words[index] - lowest) >> deferred << row_bits | order[index]
    if falls:
        sorter.moved = True
        if count <= FEW:
            insertion_sort(words, count)
        else:
            radix_sort(sorter, words, count, bits - deferred)
        for index in range(count):
            order[index] = <uint32_t>(words[index] & ~(UINT64_MAX << row_bits))

    # Tied rows lie anywhere in the batch, so the next column's values are fetched early, if they
    # have a fixed width. Strings would gain nothing.
    cdef View following = sorter.keys[min(column + 1, sorter.key_count - 1)]
    index = 0
    while index < count:
        word, stop = words[index] >> row_bits, index
        while stop < count and words[stop] >> row_bits == word:
            if stop + AHEAD < count:
                prefetch(following.data + following.width * <Py_ssize_t>order[stop + AHEAD])
            stop += 1
        if stop - index == 1:
            pass
        elif deferred:
            sort_group(sorter, start + index, stop - index, column, depth)
        elif is_last_word(&key, depth, word + lowest):
            sort_group(sorter, start + index, stop - index, column + 1, 0)
        else:
            sort_group(sorter, start + index, stop - index, column, depth + 1)
        index = stop


cdef class Keyed:
    """A record batch, and which of its columns are the key. They must hold no NULL."""

    cdef readonly object batch
    cdef readonly Py_ssize_t rows
    cdef list columns  # The arrays that the views point into.
    cdef View* views  # The key's columns, then all columns.
    cdef int key_count
    cdef int view_count

    def __cinit__(self, batch, key=()):
        self.columns = [unpacked(array) for array in batch.columns]
        arrays = [*[self.columns[index] for index in key], *self.columns]
        self.views = <View*>calloc(len(arrays) + 1, sizeof(View))
        if self.views == NULL:
            raise MemoryError
        for index, array in enumerate(arrays):
            self.views[<int>index] = view_of(array)
        self.batch, self.rows = batch, batch.num_rows
        self.key_count, self.view_count = len(key), len(arrays)

    def __dealloc__(self):
        free(self.views)

    def key_at(self, Py_ssize_t row):
        """A tuple that compares with other rows' as the keys do."""
        if not 0 <= row < self.rows:
            raise IndexError(row)
        cdef const View* key
        cdef list parts = []
        for column in range(self.key_count):
            key = &self.views[column]
            if key.width == 0:
                parts.append((<const char*>bytes_at(key, row))[: size_at(key, row)])
            else:
                for depth in range((key.width + 7) // 8):
                    parts.append(word_at(key, row, depth))
        return tuple(parts)

    def size(self, Py_ssize_t start, Py_ssize_t stop):
        """The bytes in these rows' values and offsets."""
        if not 0 <= start <= stop <= self.rows:
            raise IndexError(stop)
        return self.size_between(start, stop)

    cdef Py_ssize_t size_between(self, Py_ssize_t start, Py_ssize_t stop) noexcept:
        cdef Py_ssize_t total = 0
        cdef const View* view
        for column in range(self.key_count, self.view_count):
            view = &self.views[column]
            if view.width:
                total += view.width * (stop - start)
            elif stop > start:
                total += 4 * (stop - start) + view.offsets[stop] - view.offsets[start]
        return total

    def reach(self, Py_ssize_t start, Py_ssize_t size):
        """Where rows from `start` first amount to `size` bytes, or the end. At least one row on."""
        if not 0 <= start < self.rows:
            raise IndexError(start)
        cdef Py_ssize_t low = start + 1, high = self.rows, middle
        while low < high:
            middle = (low + high) // 2
            if self.size_between(start, middle) < size:
                low = middle + 1
            else:
                high = middle
        return low

    def sort(self):
        """Return the batch in key order, or None if it is in that order; and the numbers of two
        rows with one key, or None."""
        if self.rows < 2 or self.key_count == 0:
            return None, None
        if self.rows >> 32:
            raise OverflowError("too many rows for one batch")
        order_buffer = pa.allocate_buffer(self.rows * sizeof(uint32_t))
        words_buffer = pa.allocate_buffer(self.rows * sizeof(uint64_t) * 2)
        cdef Sorter sorter
        cdef Py_ssize_t row
        sorter.keys, sorter.key_count = self.views, self.key_count
        sorter.row_bits, sorter.moved, sorter.tie = bit_length(self.rows), False, -1
        sorter.order = <uint32_t*>address_of(order_buffer)
        sorter.words = <uint64_t*>address_of(words_buffer)
        sorter.spare = sorter.words + self.rows
        with nogil:
            for row in range(self.rows):
                sorter.order[row] = <uint32_t>row
            sort_group(&sorter, 0, self.rows, 0, 0)
        tie = (sorter.order[sorter.tie], sorter.order[sorter.tie + 1]) if sorter.tie >= 0 else None
        if not sorter.moved:
            return None, tie
        arrays = [
            gathered(&self.views[self.key_count + <int>column], array.type, sorter.order, self.rows)
            for column, array in enumerate(self.columns)
        ]
        return batch_of(arrays, self.batch.schema), tie


cdef object batch_of(list arrays, object schema):
    """A batch from arrays whose booleans are unpacked."""
    return pa.RecordBatch.from_arrays(list(map(packed, arrays, schema.types)), schema=schema)


def join(pieces):
    """One batch from (Keyed, start, stop) triples of one schema. A merge has very many small
    pieces, and slicing each with Arrow would cost more than copying it."""
    cdef Py_ssize_t count = len(pieces), index
    cdef Keyed rows, first = pieces[0][0]
    cdef Piece* parts = <Piece*>calloc(count, sizeof(Piece))
    if parts == NULL:
        raise MemoryError
    try:
        for index, (rows, start, stop) in enumerate(pieces):
            if not 0 <= start <= stop <= rows.rows or rows.view_count != first.view_count:
                raise IndexError(stop)
            parts[index] = Piece(rows.views + rows.key_count, start, stop)
        arrays = [
            joined(parts, count, column, array.type) for column, array in enumerate(first.columns)
        ]
    finally:
        free(parts)
    return batch_of(arrays, first.batch.schema)
