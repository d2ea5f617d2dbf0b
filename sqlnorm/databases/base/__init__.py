"""The base classes. Each database's package subclasses them, in modules of the same names."""
