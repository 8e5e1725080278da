"""Build turns from gateway events and stored messages, through one adapter for each runtime."""
