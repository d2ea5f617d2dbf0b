"""Runs the command line for `python -m sqlnorm`."""

from sqlnorm.cli import main

main()
