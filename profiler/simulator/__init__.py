"""A model and a search provider with known timings, for the demo, the tests and the benchmarks."""
