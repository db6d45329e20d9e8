"""Every kind of graph that lists its nodes and edges."""
