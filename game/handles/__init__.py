"""What users hold: agents, groups, moves, doors and crates."""
