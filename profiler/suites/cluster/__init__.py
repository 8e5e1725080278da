"""Attempts on a Dask cluster. The client plans, grades and writes; a worker only makes attempts."""
