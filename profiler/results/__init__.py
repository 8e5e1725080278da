"""The metrics file: its types, how it is read, and where it is kept."""
