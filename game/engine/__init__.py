"""The tick, and all that keeps esper and the store in step."""
