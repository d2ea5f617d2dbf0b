"""Wikimedia's runs as a normalized, static mirror."""
