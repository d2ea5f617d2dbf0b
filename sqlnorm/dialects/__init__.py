"""SQL text for each kind of database. Nothing here connects to one."""
