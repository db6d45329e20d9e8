"""Walking a route, making progress, and coming to rest."""
