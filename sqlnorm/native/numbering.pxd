# What scan.pyx uses of numbering.pyx, which explains how ids are chosen.

cimport cython
from libc.stdint cimport uint64_t


cdef enum Numbered:
    NUMBERED
    EXHAUSTED  # The column's type has no more ids.
    AFTER_GAP  # Servers differ in how many ids an earlier INSERT used up.
    UNDETERMINED


@cython.final
cdef class IdSettings:
    cdef public uint64_t increment, offset, insert_id
    cdef public bint keeps_zero, is_known

    cdef uint64_t after(self, uint64_t value) noexcept nogil


@cython.final
cdef class IdCounter:
    cdef public IdSettings settings
    cdef public int column
    cdef public uint64_t highest
    cdef public bint leaves_gaps, is_known
    cdef uint64_t floor  # The table option allows only ids above this.
    cdef uint64_t used_up  # Some server may skip the ids up to this.
    # Of the current INSERT, once it has made an id: its highest since, the id that its
    # reservation is counted from, and the increment.
    cdef uint64_t last, reach, step
    cdef Py_ssize_t rows, rows_since_first

    cdef void see(self, uint64_t value) noexcept nogil
    cdef Numbered generate(self, uint64_t largest, uint64_t* value) noexcept nogil
    cdef void end_statement(self) noexcept nogil
