"""The accuracy suites, and the engine that they share."""
