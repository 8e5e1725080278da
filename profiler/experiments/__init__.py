"""Measure a change on private copies of the user's set-up, before it is made."""
