"""Threads, memory, files and compression. Nothing here knows about tables."""
