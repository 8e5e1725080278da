"""Suites whose tasks are drawn from a seed: the Chinese one, and any folder in its format."""
