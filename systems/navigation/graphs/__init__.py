"""Building and repairing each kind of graph."""
