"""Read the action, point or answer in a vision model's reply."""
