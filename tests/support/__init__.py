"""Rigs and scripted models, for the tests and for the scripts in benchmarks/."""
