"""Pictures of what the systems are doing."""
