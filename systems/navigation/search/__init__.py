"""A*, the queue, and the stages of a request."""
