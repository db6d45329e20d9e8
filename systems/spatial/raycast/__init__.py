"""Rays, swept discs and lidar. No tick needs them, so they are compiled when first used."""
