"""The only package that knows OpenClaw's RPC methods, events and config keys."""
