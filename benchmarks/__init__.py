"""The scripts behind every figure in docs/accuracy.md. Run each from the root: python -m benchmarks.NAME"""
