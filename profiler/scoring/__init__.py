"""Formula, grades, statistics and comparison. No I/O."""
