"""Defining, finding and running a scenario."""
