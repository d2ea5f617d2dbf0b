"""What is particular to Wikimedia: its names, its site, and views on its tables."""
