"""Drives the whole public API at random, and checks what must always hold.

To cover a new feature, add its calls to `calls.py` and any new kind of argument to `values.py`.
"""
