"""What tables and databases are, apart from any file format or server."""
