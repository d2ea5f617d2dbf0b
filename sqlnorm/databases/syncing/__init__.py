"""The steps of `sync`, which brings loaded tables up to date with a mirror."""
