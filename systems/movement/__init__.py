"""Avoidance, right of way, collision and pushing."""
