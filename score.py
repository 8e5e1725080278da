#!/usr/bin/env python3
# /// script
# requires-python = ">=3.10"
# dependencies = ["click>=8.2", "jinja2", "mpmath", "platformdirs", "pydantic>=2.7", "pyjson5", "python-dotenv", "rich"]
# ///
"""Score a metrics file: the same as `clawprof score`."""

import sys

if __name__ == "__main__":
    sys.dont_write_bytecode = True  # Until `main` has found a place for it.
    from profiler.launch import main

    main("score")
