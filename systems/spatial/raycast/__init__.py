"""Rays, swept discs, lidar and visible areas. They are compiled when first used."""
