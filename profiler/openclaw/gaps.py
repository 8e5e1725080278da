"""Tell from a turn's transcript that some of its events never came."""

import math

from ..base.shapes import Json, number, rows
from ..results.turn import UNTIMED
from .messages import is_model_call, stamped_at_end
from .trace import ToolUse, Trace, text_of

_LEAST_PREP_MS = 20


def answered_at(trace: Trace, messages: list[Json]) -> float | None:
    """The stamp of the final reply, where the transcript ends in one. After an empty one, OpenClaw asks again."""
    last = messages[-1] if messages else {}
    at, latest_try = number(last, "timestamp") or 0, max((at for at, _ in trace.moments("start")), default=trace.since)
    final = is_model_call(last) and last.get("stopReason") == "stop" and text_of(last).strip()
    return at if final and at >= latest_try and not trace.is_compacting else None


def _lacks_tools(tools: list[ToolUse], calls: list[Json]) -> bool:
    parts = (part for call in calls if call.get("stopReason") == "toolUse" for part in rows(call, "content"))
    if sum(not tool.nested for tool in tools) < sum(part.get("type") == "toolCall" for part in parts):
        return True
    if any(tool.started is None or tool.ended is None for tool in tools):
        return True
    return sum(tool.nested for tool in tools) < sum(tool.name == "tool_call" and tool.ok for tool in tools)


def marks(trace: Trace, task: Json, calls: list[Json]) -> list[str]:
    """For a turn that was answered. `calls` are its model calls, as stored."""
    started = min((at for at, _ in trace.moments("start")), default=None)
    spawn_lost = not (trace.created or trace.since)
    # Some releases store the task only once they have prepared its turn.
    stands_in = trace.spawned or (number(task, "timestamp") or math.inf) < (started or 0) - _LEAST_PREP_MS
    request_lost = started is None and any(map(stamped_at_end, calls))
    if not trace.ending or _lacks_tools(trace.tools, calls) or request_lost or (spawn_lost and not stands_in):
        return [UNTIMED]
    return ["spawn_inferred"] * spawn_lost
