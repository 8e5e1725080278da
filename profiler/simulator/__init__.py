"""A model and a search server with known timings: for the demo, a gateway's free first turn, and the tests."""
