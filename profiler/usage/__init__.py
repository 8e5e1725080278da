"""Real use: what past sessions took, in time and in tokens."""
