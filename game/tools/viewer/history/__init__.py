"""Going back through a live run, by simulating it again. None of this needs a display."""
