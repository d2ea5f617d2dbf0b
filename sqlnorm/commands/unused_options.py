"""Refuses options that would have no effect in one of a command's modes."""

from collections.abc import Mapping

from sqlnorm.errors import UsageError


def refuse_unused(given: Mapping[str, object], circumstance: str) -> None:
    """Raise UsageError if any of these options has a true value.

    `circumstance` says when they have no effect, as in "with --into".
    """
    options = sorted(option for option, value in given.items() if value)
    if len(options) == 1:
        raise UsageError(f"{options[0]} has no effect {circumstance}. Leave it out.")
    if options:
        raise UsageError(f"{', '.join(options)} have no effect {circumstance}. Leave them out.")
