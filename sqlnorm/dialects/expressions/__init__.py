"""The expressions of checks, generated columns and defaults, which are untrusted MySQL text."""
