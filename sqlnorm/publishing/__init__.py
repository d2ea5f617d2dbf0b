"""Publishing dump runs as a static site of normalized tables, and verifying such a site."""
