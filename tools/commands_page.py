"""Prints docs/commands.md."""

import click

from sqlnorm.cli.group import sqlnorm_command

OPENING = """\
# Commands

Data goes to standard output. Progress, on a terminal only, and the summary go to standard
error. `--json` prints the summary to standard output instead, and `--quiet` prints nothing unless
the command fails.

| Exit status | Meaning |
|---|---|
| 0 | Done. |
| 1 | Failed. |
| 2 | Wrong usage. |
| 3 | `check` found drift in a valid file. |
| 130 | Interrupted. |
| 141 | Standard output was closed by its reader. |

For completion in bash, put this in `~/.bashrc`. Other shells use `zsh_source` or `fish_source`.

    eval "$(_SQLNORM_COMPLETE=bash_source sqlnorm)"

The rest of this page is each command's `--help`; `make docs` writes it.
"""


def page() -> str:
    """The text of the page."""
    top = click.Context(
        sqlnorm_command, None, "sqlnorm", terminal_width=100, **sqlnorm_command.context_settings
    )
    contexts = [top]
    for name in sqlnorm_command.list_commands(top):
        contexts.append(click.Context(sqlnorm_command.commands[name], top, name))
    sections = [
        f"\n## {each.command_path}\n\n```text\n{each.get_help()}\n```\n" for each in contexts
    ]
    return OPENING + "".join(sections)


if __name__ == "__main__":
    print(page(), end="")
