"""The hard set's generated pages, each with its scripts."""
