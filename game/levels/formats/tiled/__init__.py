"""Tiled maps, in XML or JSON."""
