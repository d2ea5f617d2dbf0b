"""Invented tables of any size.

Every row is a pure function of its number. So a table streams in bounded memory, and holds the
same rows in whichever order they are asked for.
"""
