"""Read past sessions, from the gateway's own files or through its RPC."""
