"""A* on any kind of graph, from choosing its goals to writing out its route."""
