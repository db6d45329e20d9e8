"""Seeded random crowds on seeded random levels, judged by an independent oracle."""
