"""Compiling, caching, linking and threads: all that touches numba's internals."""
