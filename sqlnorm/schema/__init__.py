"""MediaWiki's table definitions, and how a dump differs from them."""
