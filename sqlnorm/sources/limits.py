"""Limits on input, all above real use. docs/reading.md lists them."""

ROW_BYTES = 256 << 20
STATEMENT_BYTES = 4 << 20  # Any statement but an INSERT, and any comment.
TITLE_BYTES = 1 << 10  # Of a page in XML. MediaWiki allows 255, after the namespace.
COLUMNS = 4096  # MySQL's own limit.
NESTING = 64
INDEXES = 256  # MySQL allows 64, and can be built for 255.
