"""The commands that profile real use."""
