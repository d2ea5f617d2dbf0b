"""An external merge sort of Arrow batches."""
