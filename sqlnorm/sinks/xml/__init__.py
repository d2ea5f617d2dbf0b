"""Writes the tables of an XML dump as MediaWiki's XML again."""
