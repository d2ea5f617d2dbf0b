"""Change sets: what turns one dump of a table into the next."""
