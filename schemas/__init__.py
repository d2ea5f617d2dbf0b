"""MediaWiki's table definitions by release, as MySQL DDL."""
