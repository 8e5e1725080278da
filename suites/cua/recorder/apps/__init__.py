"""One module for each application: its files, its screens and its trajectories."""
