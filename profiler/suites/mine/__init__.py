"""The suite that replays the user's own past turns on another model."""
