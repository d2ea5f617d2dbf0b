"""fetch, publish and verify."""

import click

COMMANDS: tuple[click.Command, ...] = ()
