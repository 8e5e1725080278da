"""Read OpenClaw's config and credentials, and build settings for gateways of our own."""
