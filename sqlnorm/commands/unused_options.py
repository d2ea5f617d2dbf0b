"""Refuses options that a command would otherwise accept and ignore."""

from collections.abc import Collection
from dataclasses import fields

from sqlnorm.errors import UsageError
from sqlnorm.options import Options


def given_options(options: Options) -> set[str]:
    """The names of the options that are not at their defaults, apart from `progress`."""
    defaults = Options(progress=options.progress)
    return {
        field.name
        for field in fields(Options)
        if getattr(options, field.name) not in (getattr(defaults, field.name), [])
    }


def refuse_unused(names: Collection[str], circumstance: str) -> None:
    """Raise a UsageError if there are any names. `circumstance` is as in "with --into"."""
    if not names:
        return
    flags = ", ".join(sorted(map(_flag, names)))
    if len(names) == 1:
        raise UsageError(f"{flags} has no effect {circumstance}. Leave it out.")
    raise UsageError(f"{flags} have no effect {circumstance}. Leave them out.")


def _flag(name: str) -> str:
    is_on_by_default = getattr(Options, name, None) is True
    return ("--no-" if is_on_by_default else "--") + name.replace("_", "-")
