"""Tools for maintainers. `python -m scripts.generate` rewrites every file that is made from the source."""
