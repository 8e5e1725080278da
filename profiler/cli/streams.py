"""Standard output and error that outlast their reader, so that `clawprof run | head -1` loses no result."""

import errno
import io
import sys
from typing import Any


class _BrokenPipeTolerantWriter(io.FileIO):
    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            if error.errno not in (errno.EPIPE, errno.EIO):  # The second is a terminal that was closed.
                raise
            return len(data)


def prepare() -> None:
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is not None and stream is getattr(sys, f"__{name}__"):
            raw = io.BufferedWriter(_BrokenPipeTolerantWriter(stream.fileno(), "w", closefd=False))
            setattr(sys, name, io.TextIOWrapper(raw, stream.encoding, "replace", line_buffering=True))
