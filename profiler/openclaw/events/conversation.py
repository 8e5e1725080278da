"""A session's stored messages as transcript events, in one shape for every release.

That shape is 2026.5.22's: a user's content is a list of blocks, and each call names the tool that did the work.
"""

from datetime import datetime, timezone

from ...core.json_access import Json, get_dict, get_dicts, get_number, get_string
from .tools import NESTED_TOOL, wrapped_name

_LOOKUPS = ("tool_search", "tool_describe")


def events(messages: list[Json]) -> list[Json]:
    inner = {
        get_string(m, "details", "parentToolCallId"): get_dict(m, "details")
        for m in messages
        if m.get("customType") == NESTED_TOOL
    }
    wrapped: dict[str, str] = {}
    made: list[Json] = []
    for stored in messages:
        message = {key: value for key, value in stored.items() if not key.startswith("__")}
        role, call_id = message.get("role"), get_string(message, "toolCallId")
        if isinstance(message.get("content"), str):
            message["content"] = [{"type": "text", "text": message["content"]}]
        if role == "assistant":
            blocks = [block for block in get_dicts(message, "content") if block.get("name") not in _LOOKUPS]
            message["content"] = [_unwrapped(block, inner, wrapped) for block in blocks]
        elif role == "toolResult" and call_id in wrapped:
            message["toolName"] = wrapped[call_id]
            if result := get_dict(inner, call_id, "result"):
                message["isError"] = bool(inner[call_id].get("isError"))
                message |= {"content": get_dicts(result, "content"), "details": result.get("details")}
        if message.get("customType") == NESTED_TOOL:
            continue
        # Looking a tool up is no use of it: a grader that credits any "search" must not see these as messages.
        spoken = role in ("user", "assistant", "toolResult") and message.get("toolName") not in _LOOKUPS
        at = datetime.fromtimestamp((get_number(message, "timestamp") or 0) / 1000, timezone.utc)
        made.append(
            {
                "type": "message" if spoken else "custom",
                "id": get_string(stored, "__openclaw", "id") or str(len(made)),
                "parentId": made[-1]["id"] if made else None,
                "timestamp": at.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
                "message" if spoken else "data": message,
            }
        )
    return made


def _unwrapped(block: Json, inner: dict[str, Json], wrapped: dict[str, str]) -> Json:
    if block.get("type") != "toolCall":
        return block
    block = {key: value for key, value in block.items() if key != "partialArgs"} | {
        "arguments": get_dict(block, "arguments")
    }
    if not (asked := wrapped_name(get_string(block, "name"), block["arguments"])):
        return block
    done = inner.get(get_string(block, "id"), {})
    name = wrapped[get_string(block, "id")] = get_string(done, "toolName") or asked
    return block | {"name": name, "arguments": get_dict(block, "arguments", "args") or get_dict(done, "input")}
