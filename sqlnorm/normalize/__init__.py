"""Turns a source's rows into validated, key-sorted rows in the portable form."""
