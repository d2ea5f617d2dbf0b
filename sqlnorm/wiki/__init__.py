"""Views on MediaWiki's tables, for `query` and for the databases that sqlnorm loads."""
