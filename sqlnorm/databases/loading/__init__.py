"""The steps of `load` that are the same in every database. They start in sources.py."""
