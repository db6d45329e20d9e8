"""The graph of square cells."""
