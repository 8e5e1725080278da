"""Suites that ask a model directly, without OpenClaw."""
