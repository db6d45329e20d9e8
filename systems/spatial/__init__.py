"""Geometry: what blocks what, lines of sight, ray casts, terrain and neighbours."""
