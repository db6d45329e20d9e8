"""Path requests: queued, batched and answered within a budget, or answered at once."""
