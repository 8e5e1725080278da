#!/usr/bin/env python3
"""The `clawprof` command, for a caller that does not have it on its PATH. SKILL.md uses this."""

import sys

if __name__ == "__main__":
    sys.dont_write_bytecode = True  # Until `main` has found a place for it.
    from profiler.launch import main

    main()
