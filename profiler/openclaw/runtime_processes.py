"""End the Claude Code process of a benchmark's session.

OpenClaw keeps one alive for ten minutes after a turn, at 140 MB each, even once the session is deleted.
"""

import logging
from contextlib import suppress
from itertools import pairwise

import psutil

_log = logging.getLogger(__name__)

_GRACE_S = 3


def terminate_for_sessions(gateway: psutil.Process | None, runtime_sessions: set[str]) -> bool:
    """Terminate the gateway's children that were started for these session ids. Return False if some may remain."""
    if not runtime_sessions:
        return True
    if gateway is None:
        return False
    terminated, refused = [], False
    with suppress(psutil.NoSuchProcess):
        for process in gateway.children(recursive=True):
            try:
                arguments = process.cmdline()
                if any(a in ("--session-id", "--resume") and b in runtime_sessions for a, b in pairwise(arguments)):
                    _log.debug("Ending the Claude Code process %d", process.pid)
                    process.terminate()
                    terminated.append(process)
            except psutil.NoSuchProcess:
                continue
            except psutil.AccessDenied:
                refused = True
    return not psutil.wait_procs(terminated, _GRACE_S)[1] and not refused
