"""PinchBench: its checkout, its task format and its grading."""
