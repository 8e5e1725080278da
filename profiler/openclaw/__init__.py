"""The only code that knows OpenClaw."""
