"""Long runs that count faults rather than time."""
