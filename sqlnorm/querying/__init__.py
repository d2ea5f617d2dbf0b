"""SQL on sources, through DuckDB."""
