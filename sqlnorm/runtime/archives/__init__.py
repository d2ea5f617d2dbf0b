"""Reads zip, tar and 7z archives as folders, without unpacking them."""
