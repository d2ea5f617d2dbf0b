"""A coverage-guided fuzzer for the compiled loops. `make fuzz` runs it."""
