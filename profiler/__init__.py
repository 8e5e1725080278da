"""The profiler behind clawprof. Every module here is private: use the commands and the files they write."""

VERSION = "2.0.0"
