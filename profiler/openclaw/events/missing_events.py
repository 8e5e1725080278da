"""Tell from a turn's transcript that some of its events never came."""

import math

from ...core.turn import UNTIMED
from .messages import Message
from .runtime import RuntimeCall
from .trace import ToolUse, Trace

_LEAST_PREP_MS = 20


def answered_at(trace: Trace, messages: list[Message]) -> float | None:
    """The stamp of the final reply, where the transcript ends in one. After an empty one, OpenClaw asks again."""
    if not messages or trace.is_compacting:
        return None
    last, latest_try = messages[-1], max(trace.attempt_starts, default=trace.since)
    final = last.kind == "model" and last.stop_reason == "stop" and last.text.strip()
    return last.at if final and (last.at or 0) >= latest_try else None


def _lacks_tools(tools: list[ToolUse], replies: list[Message]) -> bool:
    asked = sum(len(reply.requests) for reply in replies if reply.stop_reason in ("toolUse", "tool_use"))
    if sum(not tool.nested for tool in tools) < asked:
        return True
    if any(tool.started is None or tool.ended is None for tool in tools):
        return True
    return sum(tool.nested for tool in tools) < sum(tool.name == "tool_call" and tool.ok for tool in tools)


def marks(trace: Trace, task: Message | None, replies: list[Message], calls: list[RuntimeCall]) -> list[str]:
    """For a turn that was answered."""
    started = min([*trace.attempt_starts, *(call.start for call in calls)], default=0)
    spawn_lost = not (trace.created or trace.since)
    # Some releases store the task only once they have prepared its turn.
    stands_in = trace.spawned or ((task and task.at) or math.inf) < started - _LEAST_PREP_MS
    if not trace.ending or _lacks_tools(trace.tools, replies) or (spawn_lost and not stands_in):
        return [UNTIMED]
    return ["spawn_inferred"] * spawn_lost
