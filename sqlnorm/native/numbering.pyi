"""Numbers the rows that give their AUTO_INCREMENT column no value, as a server does."""

class IdSettings:
    """The variables of a session that bear on new ids. All its tables share them."""

    increment: int
    offset: int
    insert_id: int  # The next new id of any table, or 0.
    keeps_zero: bool
    is_known: bool

class IdCounter:
    """One table's AUTO_INCREMENT counter."""

    settings: IdSettings
    column: int  # Its place in the table, or -1 while there is none.
    highest: int
    leaves_gaps: bool
    is_known: bool
    def start_statement(self) -> None:
        """Take the rows that follow as those of another INSERT."""

    def restart_at(self, next_id: int) -> None:
        """Apply the table option AUTO_INCREMENT, which also forgets any gap."""
