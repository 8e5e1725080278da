"""The turns that are running now."""
