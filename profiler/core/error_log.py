"""Log where an error came from, without what it says."""

import logging
import traceback

from .errors import ClawprofError

_log = logging.getLogger(__name__)


def log_traceback(error: ClawprofError) -> None:
    """Log the frames and classes of `error` and of its causes. Their messages are left out, as they can quote a key."""
    chain: list[BaseException] = [error]
    while (cause := chain[0].__cause__ or chain[0].__context__) and cause not in chain:
        chain.insert(0, cause)
    parts = [f"{''.join(traceback.format_tb(one.__traceback__))}{type(one).__name__}" for one in chain]
    _log.debug("Traceback of %s (most recent call last):\n%s", error.key, "\nThat led to:\n".join(parts))
