"""A suite run's progress and results, as people read them."""
