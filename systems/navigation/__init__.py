"""Graphs, area IDs, A*, the request queue and path following."""
