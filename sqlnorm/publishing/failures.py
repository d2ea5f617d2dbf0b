"""The text of errors that `publish` and `verify` put in their reports instead of raising."""

from sqlnorm.errors import SqlnormError

# The errors that fail one job or one wiki, and let the others go on.
REPORTED_ERRORS = (SqlnormError, OSError)

# Advice on any other option is meant for another command.
_SHARED_OPTIONS = ("memory", "temp_dir", "threads")


def failure_text(error: Exception) -> str:
    """An error's message, with only the advice that a user of these commands can follow."""
    if not isinstance(error, SqlnormError):
        return str(error)
    advice = [text for option, text in error.advice.items() if option in _SHARED_OPTIONS]
    return " ".join([error.message, *advice])
