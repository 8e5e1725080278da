#!/usr/bin/env python3
"""The `clawprof` command, for a caller that does not have it on its PATH. SKILL.md uses this."""

if __name__ == "__main__":
    from profiler.launch import main

    main()
