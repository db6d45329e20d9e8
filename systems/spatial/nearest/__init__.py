"""Finding the nearest of many points: their tree, and the search by line."""
