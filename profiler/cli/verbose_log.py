"""The log that `--verbose` prints on standard error.

Users paste this log into bug reports, so a log line may hold names, paths, addresses, counts and times, but never a
key, a prompt, a reply or another program's output. Other libraries' loggers are left off, since they print those.
"""

import logging
import sys

# The package is `profiler` in a clone, and `clawprof.profiler` once it is installed.
_PACKAGE = __name__.rsplit(".", 2)[0]


class _StderrHandler(logging.StreamHandler):  # type: ignore[type-arg]  # Python 3.10 cannot subscript it.
    def emit(self, record: logging.LogRecord) -> None:
        # `sys.stderr` is looked up for each line, because a progress bar replaces it to keep lines above the bar.
        self.stream = sys.stderr
        super().emit(record)


_HANDLER = _StderrHandler()
_HANDLER.setFormatter(logging.Formatter("%(asctime)s.%(msecs)03d %(module)s: %(message)s", "%H:%M:%S"))


def start() -> None:
    logger = logging.getLogger(_PACKAGE)
    logger.addHandler(_HANDLER)
    logger.setLevel(logging.DEBUG)
    logger.propagate = False


def stop() -> None:
    logger = logging.getLogger(_PACKAGE)
    logger.removeHandler(_HANDLER)
    logger.setLevel(logging.NOTSET)
    logger.propagate = True
