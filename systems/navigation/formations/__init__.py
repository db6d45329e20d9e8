"""Formations: their slots, how each moves as a whole, and how its members keep their places."""
