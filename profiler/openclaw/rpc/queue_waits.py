"""Read how long turns waited for a free slot. OpenClaw logs each wait of over two seconds, and names no session."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from ...core.json_access import get_dict, get_strings
from ..events.messages import parse_iso_timestamp
from ..events.past_turns import Origin
from .client import Connection

_WAIT = re.compile(r"lane wait exceeded: lane=([\w-]+) waitedMs=(\d{1,9})")
_ORIGINS_BY_LANE: dict[str, tuple[Origin, ...]] = {
    "main": ("chat", "heartbeat", "subagent"),
    "subagent": ("subagent",),
    "cron": ("cron",),
    "cron-nested": ("cron", "heartbeat"),
    "nested": ("cron", "chat"),
}


@dataclass(frozen=True)
class QueueWait:
    start: float
    end: float
    origins: tuple[Origin, ...]  # The sources whose turns use this queue.


async def fetch_queue_waits(connection: Connection) -> list[QueueWait]:
    """Return the waits in the end of today's log. Nothing else from the log is kept."""
    tail = await connection.call_or_empty("logs.tail", {"limit": 5000, "maxBytes": 1_000_000})
    return list(parse_queue_waits(get_strings(tail, "lines")))


def parse_queue_waits(lines: list[str]) -> Iterator[QueueWait]:
    for line in lines:
        if (found := _WAIT.search(line)) and found[1] in _ORIGINS_BY_LANE:
            with suppress(ValueError):
                if end := parse_iso_timestamp(get_dict(json.loads(line)), "time"):
                    yield QueueWait(end - int(found[2]), end, _ORIGINS_BY_LANE[found[1]])
