"""The steps of `apply --into` that are the same in every database."""
