"""The one truth about what blocks what: spatial hashes, rays and swept discs."""
