"""Records the `cua` dataset from real applications. It runs on Debian's own Python, which has the AT-SPI bindings."""
