"""Wikimedia's download site and its mirrors."""
