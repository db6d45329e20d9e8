"""What is built on the simulation: the viewer, the editor, the command line, sweeps, learning."""
