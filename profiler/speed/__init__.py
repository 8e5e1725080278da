"""The speed benchmark: its tests, its two drivers, and how samples become metrics."""
