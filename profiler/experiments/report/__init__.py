"""The progress and results of `ab` and `tune`, as people read them."""
