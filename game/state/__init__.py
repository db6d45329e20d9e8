"""Taking the state of a simulation: in memory, into a twin, or into a file."""
