"""Measure a copy of the set-up against an instant mock model, which costs no tokens."""
