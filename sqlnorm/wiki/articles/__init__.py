"""Turns an article's wikitext into clean text and HTML. render.py is the way in."""
