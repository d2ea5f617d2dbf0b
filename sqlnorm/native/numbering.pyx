"""Numbers the rows that give their AUTO_INCREMENT column no value, as a server does.

Every server gives such a row the next id above the highest so far. But InnoDB reserves an id for
each row of an INSERT, and drops those that were not needed, unless its lock mode is 0:

    INSERT ... (NULL), (1), (NULL)    with 100 as the highest id: stores 101, 1, 102
    INSERT ... (NULL)                 stores 103 or 104, so it is refused

So the counter keeps the highest id, and a bound on the ids that a server may have used up.
"""

cimport cython
from libc.stdint cimport UINT64_MAX, uint64_t


cdef inline uint64_t capped_sum(uint64_t first, uint64_t second) noexcept nogil:
    return UINT64_MAX if first > UINT64_MAX - second else first + second


@cython.final
cdef class IdSettings:
    """The variables of a session that bear on new ids. All its tables share them."""

    def __cinit__(self):
        self.increment = self.offset = 1
        self.is_known = True

    cdef uint64_t after(self, uint64_t value) noexcept nogil:
        """The first id above `value` that the increment and the offset allow."""
        if self.increment == 1:
            return capped_sum(value, 1)
        if value < self.offset:
            return self.offset
        return capped_sum(value - (value - self.offset) % self.increment, self.increment)


@cython.final
cdef class IdCounter:
    """One table's AUTO_INCREMENT counter."""

    def __cinit__(self):
        self.settings = IdSettings()
        self.column = -1
        self.leaves_gaps = self.is_known = True

    def start_statement(self):
        """Take the rows that follow as those of another INSERT."""
        self.end_statement()

    def restart_at(self, uint64_t next_id):
        """Apply the table option AUTO_INCREMENT, which also forgets any gap."""
        self.end_statement()
        self.floor = next_id - 1 if next_id else 0
        self.used_up = 0

    cdef void see(self, uint64_t value) noexcept nogil:
        """Count a row that has an id of its own. A negative one counts as 0."""
        self.rows += 1
        if self.last:
            self.rows_since_first += 1
            self.last = max(self.last, value)
        if value > self.highest:
            self.highest = value
            if self.settings.increment > 1:  # InnoDB steps on at once, which shows if it changes.
                self.used_up = max(self.used_up, self.settings.after(value) - 1)

    cdef Numbered generate(self, uint64_t largest, uint64_t* value) noexcept nogil:
        """Count a row that has no id, and give it one."""
        cdef uint64_t taken = max(self.highest, self.floor), step = self.settings.increment
        if not (self.is_known and self.settings.is_known) or self.settings.offset > step:
            return UNDETERMINED
        if self.last:
            value[0] = self.settings.after(self.last)
        elif self.settings.insert_id:
            value[0], self.settings.insert_id = self.settings.insert_id, 0
        else:
            value[0] = self.settings.after(taken)
            if self.leaves_gaps and value[0] <= self.used_up:
                return AFTER_GAP
        if value[0] > largest or value[0] == UINT64_MAX:
            return EXHAUSTED
        # After a higher id of a row's own, InnoDB reserves again, for the rows that remain.
        if value[0] > self.rows_since_first * step:
            self.reach = max(self.reach, value[0] - self.rows_since_first * step)
        self.last, self.step = value[0], step
        self.see(value[0])
        return NUMBERED

    cdef void end_statement(self) noexcept nogil:
        if self.last:
            self.used_up = max(self.used_up, capped_sum(self.reach, self.rows * self.step - 1))
        self.rows = self.rows_since_first = self.last = self.reach = 0
