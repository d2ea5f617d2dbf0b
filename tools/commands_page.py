"""Prints docs/commands.md."""

import click

from sqlnorm.cli.group import sqlnorm_command

OPENING = """\
# Commands

This page has the `--help` of every command. `make docs` generates it.

A command prints its summary, and its progress bars if it runs in a terminal, to standard error.
That leaves standard output for data, so you can use it in a pipe. The listings of commands such as
`check` and `show` count as data. `--json` prints the summary to standard output as JSON, and
`--quiet` prints nothing unless the command fails.

| Exit status | Meaning |
|---|---|
| 0 | The command succeeded. |
| 1 | The command failed, or `verify` found a problem. |
| 2 | An argument or an option was wrong. |
| 3 | `check` found that the dump is valid, but that a conversion would change something. |
| 130 | The command was interrupted, as by Ctrl-C. |
| 141 | The program that was reading standard output closed it, as `head` does. |

For tab completion in bash, add this line to `~/.bashrc`. In zsh, add it to `~/.zshrc`, with
`zsh_source` in the place of `bash_source`.

    eval "$(_SQLNORM_COMPLETE=bash_source sqlnorm)"

In fish, add `_SQLNORM_COMPLETE=fish_source sqlnorm | source` to your configuration.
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
