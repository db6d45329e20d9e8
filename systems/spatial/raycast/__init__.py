"""Rays, swept discs and lidar: questions that are no part of the tick."""
