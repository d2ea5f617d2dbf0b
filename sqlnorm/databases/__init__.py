"""Loading, updating and verifying databases. registry.py lists the supported kinds."""
