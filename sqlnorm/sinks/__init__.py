"""Writes tables to files. Each format has one module here, and one entry in formats.py."""
