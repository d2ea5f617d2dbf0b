"""The per-byte loops, in Cython. They hold no policy and release the GIL."""
