"""The commands `ab` and `tune`."""
