"""The usage index: the figures of past sessions, kept in SQLite and brought up to date with only what is new."""
