"""Detached work, and the state files through which an agent follows it."""
