"""The exit statuses of the command line."""

from enum import IntEnum


class ExitStatus(IntEnum):
    """How a command ended. Scripts depend on these numbers, and docs/commands.md lists them."""

    OK = 0
    FAILED = 1
    WRONG_USAGE = 2
    DRIFT_FOUND = 3
    INTERRUPTED = 130
    PIPE_CLOSED = 141
