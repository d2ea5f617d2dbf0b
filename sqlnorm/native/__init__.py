"""The per-byte loops, in Cython. They hold no policy and release the GIL.

Where a branch would be mispredicted for every value, a loop adds a comparison's result instead.
"""
