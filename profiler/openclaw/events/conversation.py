"""Convert a session's stored messages to transcript events, in one shape for every release.

That shape is 2026.5.22's: a user's content is a list of blocks, and each call names the tool that did the work.
"""

from datetime import datetime, timezone

from ...core.json_access import Json, get_dict, get_dicts, get_number, get_string
from .tools import NESTED_TOOL, get_wrapped_name

_LOOKUP_TOOLS = ("tool_search", "tool_describe")


def to_transcript_events(messages: list[Json]) -> list[Json]:
    nested_calls = {
        get_string(m, "details", "parentToolCallId"): get_dict(m, "details")
        for m in messages
        if m.get("customType") == NESTED_TOOL
    }
    wrapped_names: dict[str, str] = {}
    converted: list[Json] = []
    for stored in messages:
        message = {key: value for key, value in stored.items() if not key.startswith("__")}
        role, call_id = message.get("role"), get_string(message, "toolCallId")
        if isinstance(message.get("content"), str):
            message["content"] = [{"type": "text", "text": message["content"]}]
        if role == "assistant":
            blocks = [block for block in get_dicts(message, "content") if block.get("name") not in _LOOKUP_TOOLS]
            message["content"] = [_unwrap_tool_call(block, nested_calls, wrapped_names) for block in blocks]
        elif role == "toolResult" and call_id in wrapped_names:
            message["toolName"] = wrapped_names[call_id]
            if result := get_dict(nested_calls, call_id, "result"):
                message["isError"] = bool(nested_calls[call_id].get("isError"))
                message |= {"content": get_dicts(result, "content"), "details": result.get("details")}
        if message.get("customType") == NESTED_TOOL:
            continue
        # Looking a tool up is no use of it: a grader that credits any "search" must not see these as messages.
        is_message = role in ("user", "assistant", "toolResult") and message.get("toolName") not in _LOOKUP_TOOLS
        at = datetime.fromtimestamp((get_number(message, "timestamp") or 0) / 1000, timezone.utc)
        converted.append(
            {
                "type": "message" if is_message else "custom",
                "id": get_string(stored, "__openclaw", "id") or str(len(converted)),
                "parentId": converted[-1]["id"] if converted else None,
                "timestamp": at.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
                "message" if is_message else "data": message,
            }
        )
    return converted


def _unwrap_tool_call(block: Json, nested_calls: dict[str, Json], wrapped_names: dict[str, str]) -> Json:
    if block.get("type") != "toolCall":
        return block
    block = {key: value for key, value in block.items() if key != "partialArgs"} | {
        "arguments": get_dict(block, "arguments")
    }
    if not (requested := get_wrapped_name(get_string(block, "name"), block["arguments"])):
        return block
    nested_call = nested_calls.get(get_string(block, "id"), {})
    name = wrapped_names[get_string(block, "id")] = get_string(nested_call, "toolName") or requested
    return block | {"name": name, "arguments": get_dict(block, "arguments", "args") or get_dict(nested_call, "input")}
