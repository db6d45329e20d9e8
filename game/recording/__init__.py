"""Recordings: written as a run goes, and read back without its script."""
