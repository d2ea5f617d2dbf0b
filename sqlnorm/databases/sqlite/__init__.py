"""SQLite files as targets, through the standard library."""
