"""A private copy of the user's set-up, which cannot reach the user's state or chat channels."""
