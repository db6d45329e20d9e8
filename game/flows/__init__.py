"""Sources, sinks and counters."""
