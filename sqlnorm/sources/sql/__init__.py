"""Reads SQL dumps: statements, table definitions and rows. Nothing in a dump is executed."""
