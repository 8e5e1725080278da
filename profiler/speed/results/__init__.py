"""The metrics file: its types, how it is read, and where results and baselines are kept."""
