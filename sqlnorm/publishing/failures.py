"""The text of errors that `publish` and `verify` put in their reports instead of raising."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlnorm.errors import OutputError, SqlnormError

# The errors that fail one job or one wiki, and let the others go on.
REPORTED_ERRORS = (SqlnormError, OSError)

# Advice on any other option is meant for another command.
_SHARED_OPTIONS = ("memory", "temp_dir", "threads")


@contextmanager
def naming_full_disk(path: Path) -> Iterator[None]:
    """Add the path to the error of a full disk, which the system gives without one."""
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise OutputError(
            f"cannot write {path}: {error.strerror}. Make room there, and publish again."
        ) from None


def failure_text(error: Exception) -> str:
    """An error's message, with only the advice that a user of these commands can follow."""
    if not isinstance(error, SqlnormError):
        return str(error)
    advice = [text for option, text in error.advice.items() if option in _SHARED_OPTIONS]
    return " ".join([error.message, *advice])
