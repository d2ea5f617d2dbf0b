"""From a source's rows to checked, key-sorted, portable ones."""
