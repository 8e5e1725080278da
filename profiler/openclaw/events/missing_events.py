"""Tell from a turn's transcript that some of its events never came."""

import math

from ...core.turn import UNTIMED
from .messages import Message
from .runtime import RuntimeCall
from .trace import ToolUse, Trace

_MIN_PREP_MS = 20


def find_final_reply_time(trace: Trace, messages: list[Message]) -> float | None:
    """Return the time of the final reply, if the transcript ends in one. OpenClaw retries after an empty reply."""
    if not messages or trace.is_compacting:
        return None
    last, latest_attempt = messages[-1], max(trace.attempt_starts, default=trace.since)
    final = last.kind == "model" and last.stop_reason == "stop" and last.text.strip()
    return last.at if final and (last.at or 0) >= latest_attempt else None


def _lacks_tool_events(tools: list[ToolUse], replies: list[Message]) -> bool:
    requested = sum(len(reply.requests) for reply in replies if reply.stop_reason in ("toolUse", "tool_use"))
    if sum(not tool.nested for tool in tools) < requested:
        return True
    if any(tool.started is None or tool.ended is None for tool in tools):
        return True
    return sum(tool.nested for tool in tools) < sum(tool.name == "tool_call" and tool.ok for tool in tools)


def find_marks(trace: Trace, task: Message | None, replies: list[Message], calls: list[RuntimeCall]) -> list[str]:
    """Return the marks that an answered turn gets for its missing events."""
    started = min([*trace.attempt_starts, *(call.start for call in calls)], default=0)
    spawn_lost = not (trace.created or trace.since)
    # Some releases store the task only once they have prepared its turn.
    can_infer_spawn = trace.spawned_at or ((task and task.at) or math.inf) < started - _MIN_PREP_MS
    if not trace.end_event or _lacks_tool_events(trace.tools, replies) or (spawn_lost and not can_infer_spawn):
        return [UNTIMED]
    return ["spawn_inferred"] if spawn_lost else []
