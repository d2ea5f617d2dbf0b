"""MediaWiki's definitions, and how a dump drifts from them."""
