"""Splits the long lists in --help into sections."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import click

_OWN_OPTIONS = "Options"
# The shared options in each section, by their keywords. Any other stays under "Options".
_OPTION_SECTIONS = {
    "Choosing what to read": ("table", "exclude_table", "database", "columns", "where", "mirror"),
    "Imperfect dumps": ("allow_incomplete", "bad_dates", "rejects", "now"),
    "Types, names and row order": ("text", "booleans", "lowercase", "sort"),
    "Creating tables in SQL": ("constraints", "indexes", "data_only", "left_out"),
    "Checking against a schema": ("release", "schema", "reference", "extra_columns"),
    "Resources": ("memory", "temp_dir", "threads", "jobs"),
}
_SECTION_OF = {name: title for title, names in _OPTION_SECTIONS.items() for name in names}


class SectionedCommand(click.Command):
    """A command whose --help lists its own options first, and then the shared ones by subject."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections = defaultdict(list)
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (row := parameter.get_help_record(ctx)):
                sections[_SECTION_OF.get(parameter.name or "", _OWN_OPTIONS)].append(row)
        for title in (_OWN_OPTIONS, *_OPTION_SECTIONS):
            if rows := sections[title]:
                with formatter.section(title):
                    formatter.write_dl(rows)


class SectionedGroup(click.Group):
    """A group whose --help lists its commands under headings, in the order given."""

    def __init__(self, *, sections: Mapping[str, Sequence[click.Command]], **settings: Any) -> None:
        commands = [command for section in sections.values() for command in section]
        super().__init__(commands=commands, **settings)
        self._sections = sections

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.commands))
        for title, commands in self._sections.items():
            rows = [
                (f"{command.name:{width}}", command.get_short_help_str(formatter.width))
                for command in commands
            ]
            with formatter.section(title):
                formatter.write_dl(rows)
