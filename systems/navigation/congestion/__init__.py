"""Weighing the wait in a jam against another way."""
