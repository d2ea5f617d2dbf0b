"""The steps of `verify --against` that are the same in every database."""
