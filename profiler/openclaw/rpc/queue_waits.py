"""Read how long turns waited for a free slot. OpenClaw logs each wait of over two seconds, and names no session."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from ...core.json_access import get_dict
from ..events.messages import parse_iso_timestamp
from ..events.past_turns import Origin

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


def parse_queue_waits(lines: list[str]) -> Iterator[QueueWait]:
    for line in lines:
        if (found := _WAIT.search(line)) and found[1] in _ORIGINS_BY_LANE:
            with suppress(ValueError):
                if end := parse_iso_timestamp(get_dict(json.loads(line)), "time"):
                    yield QueueWait(end - int(found[2]), end, _ORIGINS_BY_LANE[found[1]])
