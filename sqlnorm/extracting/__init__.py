"""`extract`: finds the chosen articles, renders them and writes them. Start at extraction.py."""
