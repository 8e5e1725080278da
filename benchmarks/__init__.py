"""The scripts behind every figure in benchmarks/RESULTS.md. Run each from the root: python -m benchmarks.NAME"""
