"""Each module here defines one application's files, screens and trajectories."""
